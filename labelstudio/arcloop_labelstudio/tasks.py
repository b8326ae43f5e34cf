"""Tasks that carry a document's name, own columns and original BRAT lines, so that export can restore them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from arcloop.document import Document
from arcloop.formats.brat.conf import read_annotation_conf
from arcloop.formats.brat.remainder import ann_of, numbered, read_ann, reunited
from arcloop.packs.known import code_system_of
from arcloop.problems.output import Output
from arcloop.problems.problem import Problem
from arcloop_labelstudio.config.reader import LabelConfig
from arcloop_labelstudio.config.texts import BETWEEN_TEXTS, UPLOADED_TEXT, joined, spans_of_texts
from arcloop_labelstudio.config.vocabulary import FRAGMENT_LABEL, PART_ARC
from arcloop_labelstudio.config.writer import write_config
from arcloop_labelstudio.results.faults import is_unfit
from arcloop_labelstudio.results.writer import write_result

NAME, BRAT, IMPORTED_AS = "name", "brat", "imported_as"
IMPORTED_VERSION = "imported"
_OWN = "own_"  # stands before a user's column that is called like one of these keys


@dataclass
class LabelsInUse:
    """What a labelling config must offer for some documents, gathered one document at a time."""

    mentions: set[str] = field(default_factory=set)
    relations: set[str] = field(default_factory=set)
    attributes: dict[str, set[str]] = field(default_factory=dict)
    fragments: bool = False
    codes: set[str] = field(default_factory=set)

    @classmethod
    def of(cls, documents: Iterable[Document]) -> Self:
        """The labels of these documents."""
        labels = cls()
        for document in documents:
            labels.add(document)
        return labels

    def add(self, document: Document) -> None:
        """Take in one more document's labels."""
        self.relations.update(arc.label for arc in document.relations)
        for mention in document.mentions:
            self.mentions.add(mention.label)
            self.fragments |= len(mention.fragments) > 1
            if mention.code:
                self.codes.add(mention.code)
            for name, value in mention.attributes.items():
                self.attributes.setdefault(name, set()).add(value)

    def config(self, annotation_confs: Iterable[str] = ()) -> str | None:
        """A config with every label that is used, or declared in an annotation.conf. None if there is no label."""
        mentions, relations = set(self.mentions), set(self.relations)
        attributes = {name: set(values) for name, values in self.attributes.items()}
        for declared in map(read_annotation_conf, annotation_confs):
            mentions.update(declared.mention_labels)
            relations.update(declared.relation_labels)
            for name, values in declared.attributes.items():
                attributes.setdefault(name, set()).update(values)
        if not mentions:
            return None
        return write_config(
            sorted(mentions),
            sorted(relations),
            fragments=self.fragments,
            codes=bool(self.codes),
            code_system=code_system_of(self.codes).name or None,
            attributes={name: sorted(values) for name, values in sorted(attributes.items())},
        )

    def require_shown(self, config: LabelConfig) -> list[Problem]:
        """Refuse annotations that the editor could not show: on export they would look deleted.

        Codes are carried through even if they are unseen, so a box that may have been meant for them is a warning.
        """
        missing = self.mentions - set(config.mention_labels.values())
        missing |= self.relations - set(config.relation_labels.values())
        if self.fragments and not config.shows_fragments:
            missing |= {FRAGMENT_LABEL, PART_ARC}
        if missing:
            raise Output.LABELS_NOT_IN_CONFIG.error(labels=sorted(missing))
        return config.why_no_codes() if self.codes else []


def config_for(documents: Iterable[Document], annotation_confs: Iterable[str] = ()) -> str | None:
    """A config with every label that the corpus uses or declares, if there is any."""
    return LabelsInUse.of(documents).config(annotation_confs)


def _own_keys(config: LabelConfig) -> set[str]:
    return {NAME, BRAT, IMPORTED_AS, UPLOADED_TEXT, *(text.field for text in config.texts)}


def _is_taken(column: str, config: LabelConfig) -> bool:
    """Whether the column, less any "own_" before it, is called like one of the task's own keys."""
    return re.sub(f"\\A(?:{_OWN})*", "", column) in _own_keys(config)


def metadata_of(data: object, config: LabelConfig) -> dict[str, Any]:
    """The user's own columns in a task's data: everything but the text, its name and its BRAT lines."""
    if not isinstance(data, dict):
        return {}
    others = {key: value for key, value in data.items() if key not in _own_keys(config)}
    return {key.removeprefix(_OWN) if _is_taken(key, config) else key: value for key, value in others.items()}


def with_all_texts(document: Document, config: LabelConfig) -> Document:
    """The document with those of its columns that the config shows as texts, as a task's document has them."""
    fields, columns = [text.field for text in config.texts], document.metadata
    lacking = [field for field in fields if not isinstance(columns.get(field), str)]
    own = fields[0] if document.mentions or not lacking else lacking[0]  # offsets hold only in the first
    taken = {field: columns[field] for field in fields if field != own and field not in lacking}
    if not taken or BETWEEN_TEXTS in document.text:
        return document
    text = joined([document.text if field == own else taken.get(field, "") for field in fields])
    return replace(document, text=text, metadata={key: value for key, value in columns.items() if key not in taken})


def write_task(document: Document, config: LabelConfig, *, gold: bool) -> dict[str, Any]:
    """A task for Label Studio's import. The document's own columns become columns of the task list."""
    document = with_all_texts(document, config)
    spans = spans_of_texts(document.text, len(config.texts))
    texts = {tags.field: document.text[start:end] for tags, (start, end) in zip(config.texts, spans, strict=True)}
    columns = {_OWN + key if _is_taken(key, config) else key: value for key, value in document.metadata.items()}
    data = {NAME: document.name, **texts, **columns}
    if not document.is_labelled:
        return {"data": data}
    data |= {BRAT: ann_of(document), IMPORTED_AS: "gold" if gold else "suggestions"}
    result = write_result(numbered(document), config)
    if gold:
        # Label Studio's importer would otherwise mark it as ground truth, which outranks later corrections.
        return {"data": data, "annotations": [{"result": result, "ground_truth": False}]}
    return {"data": data, "predictions": [{"result": result, "score": 0.5, "model_version": IMPORTED_VERSION}]}


def name_of(data: object, task_id: object) -> str:
    """The name of a task's document: the one that it was imported with, or else one made from the task's id."""
    name = data.get(NAME) if isinstance(data, dict) else None
    return str(name) if isinstance(name, str | int) and name != "" else f"task-{task_id}"


def _original(data: object) -> str | None:
    ann = data.get(BRAT) if isinstance(data, dict) else None
    return ann if isinstance(ann, str) else None


def imported_document(data: object, text: str) -> Document:
    """The annotations that the task was imported with, if any."""
    return read_ann(Document(text=text), _original(data) or "")[0]


def imported_suggestion(data: object, text: str) -> Document | None:
    """What the user asked annotators to start from. It takes the place of a model's suggestion."""
    is_suggestion = isinstance(data, dict) and data.get(IMPORTED_AS) == "suggestions" and _original(data) is not None
    return imported_document(data, text) if is_suggestion else None


def as_imported(
    document: Document, data: object, config: LabelConfig, faults: Sequence[Problem] = ()
) -> tuple[Document, list[Problem]]:
    """The annotated document with its task's own columns, and all of its original BRAT lines that still hold.

    If `faults` say that its regions could not be read, it is unlabelled: an empty .ann would mean "no mentions".
    """
    document = replace(document, metadata=metadata_of(data, config))
    if not document.mentions and is_unfit(faults):
        return document.bare(), []
    if (original := _original(data)) is None:
        return numbered(document), []

    def shown(name: str, value: str) -> bool:
        return config.shows(name, value) and name not in document.unchecked

    return reunited(document, original, shown)
