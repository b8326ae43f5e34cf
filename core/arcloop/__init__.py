"""Documents, formats, metrics and models. The public functions are in `arcloop.api`."""
