"""What the store alone knows, under the present names: what annotators were offered and shown, and the audit.

Memory is made from these and the annotations, so it follows.
"""

import re
from functools import partial
from typing import Any

from arcloop.attributes import SEPARATOR, split_value
from arcloop.models.former_names import FormerNames
from arcloop_labelstudio.config.reader import LabelConfig
from arcloop_labelstudio.results.former import guesses_renamed, with_present_names
from arcloop_projects.gold import iter_gold_tasks
from arcloop_projects.review.findings import Places
from arcloop_projects.store import audits, queries, relabelling
from arcloop_projects.store.database import Database, in_chunks
from arcloop_projects.store.records import Project

_QUOTE_OR_WORD = re.compile(r"“.*?”|[^\s,“]*[^\s,.“]")


def _packed(packed: dict[str, Any], former: FormerNames) -> dict[str, Any]:
    def mention(item: dict[str, Any]) -> dict[str, Any]:
        values = {
            name: SEPARATOR.join(sorted({former.value(name, single) for single in split_value(value)}))
            for name, value in item.get("attributes", {}).items()
        }
        return item | {"label": former.label(item["label"])} | ({"attributes": values} if values else {})

    arcs = [arc | {"label": former.label(arc["label"])} for arc in packed["relations"]]
    return packed | {"mentions": list(map(mention, packed["mentions"])), "relations": arcs}


def _suggestion(suggestion: dict[str, Any], config: LabelConfig) -> dict[str, Any]:
    unaided = {"unaided": _packed(suggestion["unaided"], config.former)} if "unaided" in suggestion else {}
    return suggestion | {"result": with_present_names(suggestion.get("result"), config)} | unaided


def rename_history(database: Database, project: Project, config: LabelConfig) -> None:
    """In short transactions, so that no annotator's Submit waits for long."""
    conversions: relabelling.Conversions = {
        "offered": lambda names: sorted(set(map(config.former.label, names))),
        "suggestion": partial(_suggestion, config=config),
        "guesses": partial(guesses_renamed, config=config),
    }
    with database.read() as db:
        tasks = sorted(queries.live_task_ids(db, project.key))
    for some in in_chunks(tasks):
        with database.write() as db:
            relabelling.convert_context(db, project.key, some, conversions)
            relabelling.convert_shown(db, project.key, some, partial(_packed, former=config.former))


def rename_findings(database: Database, project: Project, config: LabelConfig) -> None:
    """A finding's id depends on the labels at its place, so each gets a new one, and stays dismissed if it was."""
    former = config.former
    words = former.mentions | former.arcs | {old: new for own in former.values.values() for old, new in own.items()}
    with database.read() as db:
        if not (audit := audits.latest(db, project.key)):
            return
        gold = iter_gold_tasks(db, project, {finding["task"] for finding in audit.findings}, config)
        places = {task.id: Places(task.id, task.document) for task in gold}
    renamed, dismissed = [], []
    with database.write() as db:
        were_dismissed = audits.dismissed(db, project.key)
        for finding in (finding for finding in audit.findings if finding["task"] in places):
            id_ = places[finding["task"]].id_of(finding["spans"])
            message = _QUOTE_OR_WORD.sub(lambda match: words.get(match[0], match[0]), finding["message"])
            renamed.append(finding | {"id": id_, "message": message})
            if finding["id"] in were_dismissed:
                dismissed.append(id_)
        audits.set_dismissed(db, project.key, dismissed, dismissed=True)
        audits.revise(db, project.key, audit, renamed, audit.revision)
