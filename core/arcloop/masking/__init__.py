"""Replacing the identifiers in documents by placeholders, while their annotations keep their places."""
