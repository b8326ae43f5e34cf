"""What can be known about a model without loading it. Nothing here imports torch."""
