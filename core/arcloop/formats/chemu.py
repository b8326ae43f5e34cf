"""ChEMU-Ref as it is downloaded: the shared task's BRAT spelling and the authors' token files."""

from collections.abc import Iterable
from typing import Any

from arcloop.document import Document, Mention, Relation, Span
from arcloop.problems.records import Record

ENTITY = "ENTITY"
RELATIONS = ("COREFERENCE", "TRANSFORMED", "REACTION_ASSOCIATED", "WORK_UP", "CONTAINED")


def relation_label(name: str) -> str:
    """One of ChEMU's relations in the starter's spelling. Any other name stays as it is."""
    spelled = name.upper().replace("-", "_").replace(" ", "_")
    return spelled if spelled in RELATIONS else name


def mention_label(name: str) -> str:
    """The shared task types an anaphor by its relation's name."""
    return ENTITY if name.upper() == ENTITY or relation_label(name) in RELATIONS else name


def is_shared_task_spelling(mention_labels: Iterable[str], relation_labels: Iterable[str]) -> bool:
    """Another corpus may have a relation called Coreference, so every label must be ChEMU's."""
    mentions, relations = set(mention_labels), set(relation_labels)
    if not all(mention_label(name) == ENTITY for name in mentions):
        return False
    spelled = {relation_label(name) for name in relations}
    if not spelled or not spelled <= set(RELATIONS):
        return False
    typed_anaphors = any(name.upper() != ENTITY for name in mentions)
    return typed_anaphors or (spelled != {"COREFERENCE"} and (spelled != relations or mentions != {ENTITY}))


def read_record(record: dict[str, Any]) -> tuple[Document, int]:
    """Read one line of a .jsonlines file; also count the relations left out for an empty end."""
    try:
        tokens = [token for sentence in record["sentences"] for token in sentence]
        text, spans = _join(tokens)
        relations, n_dropped = [], 0
        for key, pairs in record.items():
            if (label := relation_label(key)) not in RELATIONS:
                continue
            for ends in pairs:
                if not all(ends):
                    n_dropped += 1
                    continue
                source, target = (
                    Mention(label=ENTITY, fragments=tuple(Span(spans[a].start, spans[b].end) for a, b in ranges))
                    for ranges in ends
                )
                relations.append(Relation(label=label, source=source, target=target))
    except (TypeError, ValueError, IndexError) as error:
        raise Record.MALFORMED_CHEMU.error() from error
    mentions = {mention for arc in relations for mention in (arc.source, arc.target)}
    return Document(name=str(record.get("doc_key", "")), text=text).annotated(mentions, set(relations)), n_dropped


def _join(tokens: list[str]) -> tuple[str, list[Span]]:
    """The files hold no text, so rebuild one with ordinary spacing."""
    text, spans = "", []
    for token in tokens:
        if text and token not in {",", ".", ";", ":", ")", "]", "%"} and text[-1] not in "([":
            text += " "
        spans.append(Span(len(text), len(text) + len(token)))
        text += token
    return text, spans
