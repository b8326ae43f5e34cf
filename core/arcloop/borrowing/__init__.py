"""Borrowed labels: a project takes the labels of starters under its own names. Nothing here imports torch."""
