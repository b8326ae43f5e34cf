"""Labelling configs: reading a project's, writing a legible one, and guessing that of an exported file."""
