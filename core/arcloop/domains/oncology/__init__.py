"""Tumours, and their ICD-O codes."""
