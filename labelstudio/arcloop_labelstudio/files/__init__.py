"""Label Studio's own JSON files, as one more format."""
