"""Codes: their form, their names, and the user's terminology. Imports without torch."""
