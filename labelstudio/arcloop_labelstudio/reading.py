"""Moved to submission.py."""

from arcloop_labelstudio.submission import labels_in

__all__ = ["labels_in"]
