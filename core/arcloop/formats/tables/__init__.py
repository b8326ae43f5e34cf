"""Spreadsheets: their rows, documents from their rows, and tables of mentions."""
