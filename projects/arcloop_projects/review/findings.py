"""An audit's findings as a work list.

A finding's id is a digest of its place and of what is annotated there. So it is the same in the next audit, where a
dismissal still holds, and it stops matching as soon as someone changes that place, which is how a fix is noticed.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any

from sqlalchemy import Connection

from arcloop.document import Document, Mention, Relation, Span, reading_order
from arcloop.errors import ArcloopError
from arcloop.settings import Settings
from arcloop.system.digests import json_digest
from arcloop_labelstudio.gold import GoldTask
from arcloop_projects.gold import iter_gold_tasks
from arcloop_projects.review.concerns import link_to
from arcloop_projects.review.excerpts import Mark, excerpt
from arcloop_projects.store import audits, projects, queries
from arcloop_projects.store.database import Database
from arcloop_projects.store.records import Project

Finding = dict[str, Any]  # as the store keeps it


class Places:
    """One task's annotations by place, so that a finding's id costs no look at all of them."""

    def __init__(self, task: int, document: Document) -> None:
        self.task, self.document = task, document
        self._starts = [mention.start for mention in document.mentions]
        self._reaches = list(accumulate((mention.end for mention in document.mentions), max))
        self._arcs_from: dict[Mention, list[Relation]] = defaultdict(list)
        for arc in document.relations:
            self._arcs_from[arc.source].append(arc)

    def _near(self, span: Span) -> list[Mention]:
        some = self.document.mentions[bisect_right(self._reaches, span.start) : bisect_left(self._starts, span.end)]
        return [mention for mention in some if mention.end > span.start]

    def _annotated_at(self, spans: Sequence[Span]) -> list[object]:
        if len(spans) == 1:
            return [(m.label, m.fragments, sorted(m.all_attributes.items())) for m in self._near(spans[0])]
        ends = {mention for span in spans for mention in self._near(span) if (mention.start, mention.end) in spans}
        between = (arc for end in sorted(ends, key=reading_order) for arc in self._arcs_from[end] if arc.target in ends)
        return [sorted({m.fragments for m in ends}), *((arc.label, arc.source.fragments) for arc in between)]

    def id_of(self, spans: Sequence[Sequence[int]]) -> str:
        """Of a finding at these spans."""
        places = sorted(Span(*span) for span in spans)
        words = [self.document.text[start:end] for start, end in places]
        return json_digest([self.task, places, words, self._annotated_at(places)], 10)

    def placed(self, kind: str, mentions: Sequence[Mention]) -> Finding:
        """The keys that tie a finding to its task: `spans` has its mention, or an arc's source and target."""
        spans = [[mention.start, mention.end] for mention in mentions[: 2 if kind.endswith("arc") else 1]]
        return {"id": self.id_of(spans), "task": self.task, "spans": spans}


def _is_open(finding: Finding, places: Places | None) -> bool:
    return places is not None and finding["id"] == places.id_of(finding["spans"])


def close_fixed(database: Database, key: int) -> None:
    """Take out the findings whose place has changed. It reads only the tasks that changed since the last time."""
    with database.read() as db:
        project, checked = projects.by_key(db, key), audits.checked_until(db, key)
        if checked is None or checked >= project.revision or not (audit := audits.latest(db, key)):
            return
        changed = queries.changed_tasks(db, key, checked).keys() & {finding["task"] for finding in audit.findings}
        tasks = {t.id: Places(t.id, t.document) for t in iter_gold_tasks(db, project, changed)} if changed else {}
    remaining = [f for f in audit.findings if f["task"] not in changed or _is_open(f, tasks.get(f["task"]))]
    with database.write() as db:
        audits.revise(db, key, audit, remaining, project.revision)


def _in_context(finding: Finding, task: GoldTask) -> Finding:
    spans = [Span(*span) for span in finding["spans"]]
    marked = list(zip(spans, (Mark.CHOSEN, Mark.TARGET), strict=False))
    return {**finding, "text": excerpt(task.document.text, spans, marked)}


def work_list(
    db: Connection, settings: Settings, project: Project, *, limit: int | None = None, skip: int = 0
) -> dict[str, Any]:
    """When the project was `audited`, how many findings are `open`, and up to `limit` of them, the likeliest first."""
    if not (audit := audits.latest(db, project.key)):
        return {"audited": None, "open": 0, "listed": []}
    dismissed = audits.dismissed(db, project.key)
    remaining = [finding for finding in audit.findings if finding["id"] not in dismissed]
    shown = remaining[skip:][:limit]
    ids = {finding["task"] for finding in shown}
    tasks: Mapping[int, GoldTask] = {task.id: task for task in iter_gold_tasks(db, project, ids)} if ids else {}
    listed = [
        _in_context(finding, tasks[finding["task"]]) | {"link": link_to(settings, project, finding["task"])}
        for finding in shown
        if finding["task"] in tasks
    ]
    return {"audited": audit.created, "open": len(remaining), "listed": listed}


def dismiss(db: Connection, project: Project, ids: Sequence[str], *, undo: bool = False) -> None:
    """Say that these findings are no mistakes, so that no audit lists them again; or take that back."""
    audit = audits.latest(db, project.key)
    known = audits.dismissed(db, project.key) | {finding["id"] for finding in (audit.findings if audit else ())}
    if unknown := [id_ for id_ in ids if id_ not in known]:
        raise ArcloopError(f"Project {project.number} has no finding {unknown[0][:20]}. Was it fixed meanwhile?")
    audits.set_dismissed(db, project.key, ids, dismissed=not undo)
