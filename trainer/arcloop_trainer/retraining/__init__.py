"""What a run decides: what it learns from, what it rehearses, and whether its model is served."""
