"""Encoders, which give each word of a text a state."""
