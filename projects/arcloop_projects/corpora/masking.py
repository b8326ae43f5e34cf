"""The identifiers that a team has corrected in a project."""

from sqlalchemy import Connection

from arcloop.masking.checked import Checked, Review
from arcloop.packs.known import all_palettes, identifier_pack
from arcloop.problems.masking import Masking
from arcloop_labelstudio.gold import GoldTask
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
    tasks = (task for task in iter_gold_tasks(db, project, config=config) if not task.unsettled)
    return Checked(str(project.number), ((task.document.text, _review(task, labels)) for task in tasks))


def _review(task: GoldTask, labels: set[str]) -> Review:
    shown = (own.shown for own in task.used if own.had_suggestion and own.shown)
    suggested = {span for document in shown for mention in document.mentions for span in mention.fragments}
    kept = {span for mention in task.document.mentions for span in mention.fragments}
    return Review([mention for mention in task.document.mentions if mention.label in labels], suggested - kept)
