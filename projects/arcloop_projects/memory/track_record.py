"""How memory's own changes have fared: beside a good model, one correction is more often an exception than a rule."""

from collections import Counter
from collections.abc import Sequence

from arcloop_projects.memory.occurrences import CorrectedText

MIN_UNDONE = 3  # more than were kept. Until then, every correction is repeated at once


class TrackRecord:
    """For each label, the changes that annotators kept less those that they undid."""

    def __init__(self, texts: Sequence[CorrectedText]) -> None:
        self._by_task = {text.correction.task: text for text in texts}
        self._kept, self._n_suggesting = Counter[str](), Counter[str]()
        for text in texts:
            self._kept.update(text.kept_changes)
            self._n_suggesting.update(text.suggested_labels)

    def doubted_labels(self, task: int | None) -> set[str]:
        """The model's labels for which one correction is not enough, by all tasks but this one."""
        kept, n_suggesting = self._kept.copy(), self._n_suggesting.copy()
        if task in self._by_task:
            kept.subtract(self._by_task[task].kept_changes)
            n_suggesting.subtract(self._by_task[task].suggested_labels)
        is_wary = (-kept).total() >= MIN_UNDONE
        return {label for label in +n_suggesting if is_wary and kept[label] <= 0}
