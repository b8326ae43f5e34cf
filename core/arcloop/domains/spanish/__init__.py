"""Clinical Spanish."""
