"""Corpora into a project, and its gold out."""
