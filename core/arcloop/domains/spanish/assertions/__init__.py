"""The classifier of assertions that ships with the pack, and the words that it is told of."""
