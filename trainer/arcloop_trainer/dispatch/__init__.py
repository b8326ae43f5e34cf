"""Deciding which jobs there should be, and getting each to a worker."""
