"""Tasks that carry a document's name and its original BRAT lines, so that export can restore both."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from arcloop.document import Document
from arcloop.errors import FormatError, Problem
from arcloop.formats.brat.conf import read_annotation_conf
from arcloop.formats.brat.reader import read_standoff
from arcloop.formats.brat.writer import write_ann
from arcloop.formats.entry import Entry
from arcloop_labelstudio.config.reader import FRAGMENT_LABEL, PART_ARC, LabelConfig
from arcloop_labelstudio.config.writer import write_config
from arcloop_labelstudio.results.writer import write_result

NAME, BRAT, IMPORTED_AS = "name", "brat", "imported_as"
IMPORTED_VERSION = "imported"


def config_for(documents: Iterable[Document], annotation_confs: Iterable[str] = ()) -> str | None:
    """A config with every label that the corpus uses or declares, if there is any."""
    mention_labels: set[str] = set()
    relation_labels: set[str] = set()
    fragments = codes = False
    for declared_mentions, declared_relations in map(read_annotation_conf, annotation_confs):
        mention_labels.update(declared_mentions)
        relation_labels.update(declared_relations)
    for document in documents:
        mention_labels.update(mention.label for mention in document.mentions)
        relation_labels.update(arc.label for arc in document.relations)
        fragments |= any(len(mention.fragments) > 1 for mention in document.mentions)
        codes |= any(mention.code for mention in document.mentions)
    if not mention_labels:
        return None
    return write_config(sorted(mention_labels), sorted(relation_labels), fragments=fragments, codes=codes)


def require_shown(documents: Sequence[Document], config: LabelConfig) -> None:
    """Refuse annotations that the editor could not show: on export they would look deleted."""
    mentions = [mention for document in documents for mention in document.mentions]
    missing = {mention.label for mention in mentions} - set(config.mention_labels.values())
    missing |= {arc.label for document in documents for arc in document.relations} - set(
        config.relation_labels.values()
    )
    if not config.shows_fragments and any(len(mention.fragments) > 1 for mention in mentions):
        missing |= {FRAGMENT_LABEL, PART_ARC}
    if missing:
        raise FormatError(
            f"The labelling config lacks {', '.join(sorted(missing))}, which these annotations use. "
            "Add them (`arcloop config PATH` prints a config that fits), or import into a new project."
        )


def write_task(entry: Entry, document: Document, config: LabelConfig, *, gold: bool) -> dict[str, Any]:
    data = {NAME: entry.name, config.field: entry.text}
    if entry.ann is None:
        return {"data": data}
    data |= {BRAT: entry.ann, IMPORTED_AS: "gold" if gold else "suggestions"}
    result = write_result(document, config)
    if gold:
        # Label Studio's importer would otherwise mark it as ground truth, which outranks later corrections.
        return {"data": data, "annotations": [{"result": result, "ground_truth": False}]}
    return {"data": data, "predictions": [{"result": result, "score": 0.5, "model_version": IMPORTED_VERSION}]}


def name_of(data: object, task_id: object) -> str:
    name = data.get(NAME) if isinstance(data, dict) else None
    return str(name) if isinstance(name, str | int) and name != "" else f"task-{task_id}"


def _original(data: object) -> str | None:
    ann = data.get(BRAT) if isinstance(data, dict) else None
    return ann if isinstance(ann, str) else None


def imported_suggestion(data: object, text: str) -> Document | None:
    """What the user asked annotators to start from. It takes the place of a model's suggestion."""
    ann = _original(data)
    if ann is None or not isinstance(data, dict) or data.get(IMPORTED_AS) != "suggestions":
        return None
    return read_standoff(text, ann).document


def entry_of(document: Document, data: object, config: LabelConfig) -> tuple[Entry, list[Problem]]:
    """The annotated document as BRAT, with all of its original lines that still hold."""
    original = _original(data)
    if original and not config.code_tag:  # the editor never showed the codes, so nobody deleted them
        codes = {mention.id: mention.code for mention in read_standoff(document.text, original).document.mentions}
        document = replace(document, mentions=tuple(replace(m, code=codes.get(m.id)) for m in document.mentions))
    ann, problems = write_ann(document, original)
    return Entry(name=document.name, text=document.text, ann=ann), problems
