"""For `labelstudio/tasks.py`, until it asks the packs."""

from arcloop.domains.oncology.icdo import parse_morphology

__all__ = ["parse_morphology"]
