"""Arcloop's own architecture, which finds mentions and arcs in one reading of a text."""
