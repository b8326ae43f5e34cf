"""Files, JSON, processes and the clock."""
