"""The people of a project: what each has done, how fast, and how far they agree with the others."""

from typing import Any

from sqlalchemy import Connection

from arcloop_projects.store import people
from arcloop_projects.store.ledger import Tally, add_to


def _agreement(counts: Tally) -> dict[str, Any]:
    def f1(own: Tally | None) -> float | None:
        return 2 * own.get("shared", 0) / own["marked"] if own else None

    documents = counts.get("documents", 0)
    return {"documents": documents, "mentions": f1(counts.get("mentions")), "relations": f1(counts.get("relations"))}


def _person(own: Tally, shared: Tally) -> dict[str, Any]:
    seconds = own.get("milliseconds", 0) / 1000
    return {
        "tasks": own.get("tasks", 0),
        "skipped": own.get("skipped", 0),
        "seconds_per_task": seconds / own["paced"] if seconds else None,
        "words_per_minute": 60 * own.get("words", 0) / seconds if seconds else None,
        "hasty": own.get("hasty", 0),
        "hasty_share": own.get("hasty", 0) / own["timed"] if "timed" in own else None,
        "agreement": _agreement(shared) | {"documents": own.get("shared", 0)},  # and not once for each colleague
    }


def team_of(db: Connection, project: int, totals: Tally) -> dict[str, Any]:
    """The `people`, the busiest first, and the `pairs` of them who have done the same tasks. Agreement is F1."""
    names = people.names(db, project)
    shared: dict[int, Tally] = {int(number): {} for number in totals.get("people", {})}
    pairs = []
    for pair, counts in sorted(totals.get("pairs", {}).items()):
        numbers = [int(number) for number in pair.split()]
        pairs.append({"annotators": [{"id": n, "name": names[n]} for n in numbers], **_agreement(counts)})
        for number in numbers:
            add_to(shared[number], counts)
    found = [{"id": n, "name": names[n], **_person(totals["people"][str(n)], shared[n])} for n in sorted(shared)]
    return {"people": sorted(found, key=lambda person: -person["tasks"]), "pairs": pairs}
