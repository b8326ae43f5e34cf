"""What can be wrong with users' input. `problem.py` has the types; every other file words the kinds of one subject."""
