"""The regions and arcs of Label Studio's editor, to and from a Document."""
