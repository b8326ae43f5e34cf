"""A run's decisions: what it learns from, and whether the result is served."""
