"""A reviewed task as something to learn from: what the annotator left, beside what they began from."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from arcloop.document import Document
from arcloop_labelstudio.config.reader import LabelConfig
from arcloop_labelstudio.gold import GoldTask

MAX_RECONSTRUCTED = 50  # of the latest tasks whose suggestion was not recorded; each costs a prediction
Annotate = Callable[[Sequence[Document]], list[Document]]


@dataclass(frozen=True, kw_only=True)
class Correction:
    """A reviewed task that may be learnt from."""

    task: int
    revision: int  # the store's, so a later correction has a higher one
    gold: Document
    shown: Document | None = None  # None if the annotator began from a bare text, or we do not know
    unaided: Document | None = None  # what the suggester gave without its memory, if that is known
    annotator: int = 0
    annotations: Sequence[int] = ()  # the ids of those that made the gold
    is_vouched_for: bool = False  # by the lead, so it is never taken for scrambled


def latest_first(corrections: Iterable[Correction]) -> list[Correction]:
    """In an order that does not depend on the given one."""
    return sorted(corrections, key=lambda correction: (-correction.revision, -correction.task))


def _without_bad_codes(document: Document, config: LabelConfig) -> Document:
    """A code that is malformed or outside the terminology is reported in the export, and not learnt."""
    bad = [m for m in document.mentions if m.code and config.codebook and config.codebook.fault(m.code)]
    return document.with_mentions({m: m.with_attributes(m.attributes) for m in bad}) if bad else document


def correction_of(task: GoldTask, revision: int) -> Correction | None:
    """None if every annotation of the task is hasty, unfit or doubted."""
    if not (evidence := task.as_evidence()):
        return None
    submission = evidence.used[-1]
    shown = submission.shown if submission.had_suggestion else None
    return Correction(
        task=task.id,
        revision=revision,
        gold=_without_bad_codes(evidence.document, submission.config),
        shown=shown,
        unaided=submission.unaided or shown,
        annotator=submission.annotation.annotator,
        annotations=[used.annotation.id for used in evidence.used],
        # Ground truth is no voucher: Label Studio's importer marks all that it imports as that.
        is_vouched_for=submission.annotation.doubted is False,
    )


def with_suggestions(corrections: Iterable[Correction], annotate: Annotate) -> list[Correction]:
    """The latest first. A task that was annotated bare corrects what would be suggested for it, by `annotate`."""
    ordered = latest_first(corrections)
    lacking = [correction for correction in ordered if not correction.unaided][:MAX_RECONSTRUCTED]
    made = {c.task: found for c, found in zip(lacking, annotate([c.gold for c in lacking]), strict=True)}
    return [replace(c, unaided=made[c.task]) if c.task in made else c for c in ordered]
