"""From texts to suggestions."""
