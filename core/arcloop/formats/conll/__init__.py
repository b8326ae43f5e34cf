"""CoNLL columns: a word and its tags on each line."""
