"""Synthesis procedures in English patents."""
