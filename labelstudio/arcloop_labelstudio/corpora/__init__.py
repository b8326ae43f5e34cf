"""Importing a corpus into a project, and exporting a project's gold."""
