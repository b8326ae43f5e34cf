"""The `arcloop` command."""
