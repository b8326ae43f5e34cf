"""Comparing annotations: with the gold, between annotators, and with their own scores."""
