"""The identifiers that a team has corrected in a project."""

from sqlalchemy import Connection

from arcloop.masking.checked import Checked
from arcloop.packs.known import all_palettes, identifier_pack
from arcloop.problems.masking import Masking
from arcloop_projects.config import config_of
from arcloop_projects.gold import iter_gold_tasks
from arcloop_projects.store.records import Project


def checked_in(db: Connection, project: Project, *, is_exported: bool) -> Checked:
    """Of the settled tasks alone. Labels that the team has added count too, unless they may be those of its gold."""
    rules, config = identifier_pack()[1], config_of(project)
    labels = set(config.mention_labels.values())
    if labels.isdisjoint(rules.name_labels):
        raise Masking.NO_IDENTIFIER_LABELS.error(project=project.number, starter=rules.starter)
    if is_exported or any(palette.fits(labels) for palette in all_palettes() if palette.name != rules.starter):
        labels &= rules.placeholders.keys()
    documents = (task.document for task in iter_gold_tasks(db, project, config=config) if not task.unsettled)
    return Checked(str(project.number), (d.annotated(m for m in d.mentions if m.label in labels) for d in documents))
