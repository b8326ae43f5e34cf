"""One disputed task: its versions side by side, and their differences in words."""

from typing import Any

from sqlalchemy import Connection

from arcloop.codes.codebook import Codebook
from arcloop.document import CODE, Document, Mention, Span
from arcloop.errors import ArcloopError
from arcloop.scoring.differences import Comparison, Difference, DifferenceKind, letter
from arcloop.settings import Settings
from arcloop.system.digests import json_digest
from arcloop_labelstudio.gold import Rule
from arcloop_labelstudio.submission import Submission
from arcloop_projects.config import config_of
from arcloop_projects.gold import iter_gold_tasks
from arcloop_projects.review.concerns import link_to
from arcloop_projects.review.excerpts import Mark, excerpt, marks, pieces, quoted
from arcloop_projects.store import people
from arcloop_projects.store.records import Project


class NoDispute(ArcloopError):
    """The task is gone, or has fewer than two annotators."""


class Dispute:
    """A task that several people have annotated. Their versions are lettered in the order of their user numbers."""

    def __init__(self, db: Connection, settings: Settings, project: Project, task: int) -> None:
        self.config = config_of(project, settings)
        found = next(iter_gold_tasks(db, project, [task] if 0 <= task < 2**63 else [], self.config), None)
        if not found or len(found.submissions) < 2:
            raise NoDispute(f"Project {project.number} has no task {task} that two people have annotated.")
        self.task, self.link, self.names = found, link_to(settings, project, task), people.names(db, project.key)
        ordered = sorted(found.submissions, key=lambda submission: submission.annotation.annotator)
        self.submissions = {letter(index): submission for index, submission in enumerate(ordered)}
        self.comparison = Comparison([submission.document for submission in ordered])

    @property
    def stamp(self) -> str:
        """Changes when the text or a version does, so that nobody decides on what they have not seen."""
        seen = [(r.annotation.id, r.annotation.result, r.annotation.guesses) for r in self.submissions.values()]
        return json_digest([self.task.document.text, seen], 12)

    def as_json(self) -> dict[str, Any]:
        """What the dispute's page shows, and `arcloop disputes TASK --json` prints."""
        differences = self.comparison.differences
        disputed = {mention for d in differences if d.kind != DifferenceKind.ARC for mention in d.about}
        task = self.task
        decided = [None] * len(differences) if task.is_disputed else self.comparison.choices_in(task.document)
        return {
            "task": task.id,
            "name": task.document.name,
            "link": self.link,
            "settled": not task.is_disputed,
            "rule": task.rule,
            "stamp": self.stamp,
            "versions": [self._version(name, submission, disputed) for name, submission in self.submissions.items()],
            "gold": None if task.is_disputed else self._gold(disputed),
            "differences": [
                self._difference(number, difference) | {"decided": choice}
                for number, (difference, choice) in enumerate(zip(differences, decided, strict=True), 1)
            ],
        }

    def _version(self, name: str, submission: Submission, disputed: set[Mention]) -> dict[str, Any]:
        annotation = submission.annotation
        return {
            "letter": name,
            "annotation": annotation.id,
            "annotator": {"id": annotation.annotator, "name": self.names[annotation.annotator]},
            "hasty": submission.is_hasty,
            "warnings": [str(fault) for fault in submission.faults],
            **_shown(submission.document, disputed),
        }

    def _gold(self, disputed: set[Mention]) -> dict[str, Any]:
        """What the task was settled with. A verdict may have been edited since, so it need not be any version."""
        task, used = self.task, {submission.annotation.id for submission in self.task.used}
        letters = [name for name, submission in self.submissions.items() if submission.annotation.id in used]
        if task.verdict:
            how = f"the verdict of {self.names[task.verdict.annotation.annotator]}"
        else:
            how = {
                Rule.GROUND_TRUTH: f"the star on version {letters[0]}",
                Rule.ONE_ANNOTATOR: f"version {letters[0]}, the only one that counts",
                Rule.AGREEMENT: f"the agreement of {' and '.join(letters)}",
            }.get(task.rule, "a majority at every difference")
        return {"how": how, "is_verdict": bool(task.verdict), **_shown(task.document, disputed)}

    def _difference(self, number: int, difference: Difference) -> dict[str, Any]:
        document = self.task.document
        around = [fragment for mention in difference.about for fragment in mention.fragments]
        choices = {}
        for name, chosen in difference.choices.items():
            says, marked = _described(document, difference, chosen, self.config.codebook)
            choices[name] = {"says": says, "text": excerpt(document.text, around, marked)}
        where = {"start": min(span.start for span in around), "end": max(span.end for span in around)}
        return {"number": number, "kind": difference.attribute or difference.kind, **where, "choices": choices}


def _shown(document: Document, disputed: set[Mention]) -> dict[str, Any]:
    marked = marks((mention for mention in document.mentions if mention in disputed), Mark.CHOSEN)
    text = pieces(document.text, marked + marks(document.mentions, Mark.AGREED), [Span(0, len(document.text))])
    return {"mentions": len(document.mentions), "arcs": len(document.relations), "text": text}


def _value_in_words(name: str, value: str, codebook: Codebook | None) -> str:
    return f"{name} {codebook.shown(value) if codebook and name == CODE else value}"


def _mention_in_words(document: Document, mention: Mention, codebook: Codebook | None) -> str:
    values = "".join(
        f", {_value_in_words(name, value, codebook)}" for name, value in sorted(mention.all_attributes.items())
    )
    return f"{quoted(document, mention)} as {mention.label}{values}"


def _described(
    document: Document, difference: Difference, chosen: Any, codebook: Codebook | None
) -> tuple[str, list[tuple[Span, Mark]]]:
    """One choice in words, and what to pick out in its excerpt."""
    if difference.kind == DifferenceKind.MENTION:
        says = "; ".join(_mention_in_words(document, mention, codebook) for mention in chosen)
        return says or "no mention", marks(chosen, Mark.CHOSEN)
    if difference.kind == DifferenceKind.ATTRIBUTE:
        says = _value_in_words(difference.attribute, chosen, codebook) if chosen else f"no {difference.attribute}"
        return says, marks(difference.about, Mark.CHOSEN)
    if not chosen:
        return "no arc", marks(difference.about, Mark.AGREED)
    arcs = [f"{arc.label} from {quoted(document, arc.source)} to {quoted(document, arc.target)}" for arc in chosen]
    return "; ".join(arcs), marks([chosen[0].source], Mark.CHOSEN) + marks([chosen[0].target], Mark.TARGET)
