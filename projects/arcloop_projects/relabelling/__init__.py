"""Renaming and merging a project's labels. `steps.py` has the order in which that can be stopped and taken up again."""
