"""The script that runs in Label Studio's editor, the ways to load it, and the backend's answers to it."""
