"""The domain packs: all that is particular to a language or a field, a folder for each. See `arcloop.packs`."""
