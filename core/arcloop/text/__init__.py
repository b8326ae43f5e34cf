"""Words, lines and places in a text."""
