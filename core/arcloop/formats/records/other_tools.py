"""Other tools' JSON, unfolded into plain records: a `text` with a list of spans, as doccano and Prodigy write it."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from arcloop.formats.tag_schemes import read_tags, tag_of
from arcloop.problems.problem import Problem
from arcloop.problems.records import Record

PROBLEMS: Any = object()  # the key, which no file can hold, under which a record carries what unfolding it left out
_TAG_KEYS = ("ner_tags", "tags", "ner", "labels")
_MEDCAT_LABEL = "Concept"  # its mentions have codes, but no labels


def unfolded(item: Any) -> Iterator[Any]:
    """The records that an item of a file stands for: itself, unless it is of one of the forms below."""
    try:
        match item:
            case [str(text), dict(annotations)]:  # spaCy's training pairs
                yield {"text": text, **annotations}
            case {"annotations": [*pairs], "classes": _} if "text" not in item:  # those, from its NER Annotator
                yield from (record for pair in pairs if pair for record in unfolded(pair))
            case {"paragraphs": [{"sentences": _}, *_] as paragraphs}:  # spaCy 2's training file
                yield from (_spacy_paragraph(paragraph, item, len(paragraphs)) for paragraph in paragraphs)
            case {"projects": [{"documents": _}, *_] as projects}:
                yield from (record for own in projects for document in own["documents"] for record in _medcat(document))
            case {"text": str(), "spans": dict(groups)}:  # spaCy's Doc.to_json
                yield {**item, "spans": [span for group in groups.values() for span in group]}
            case {"tokens": [str(), *_] as words} if "text" not in item:
                yield _of_tokens(item, words)
            case _:
                yield item
    except (TypeError, KeyError, AttributeError) as error:
        raise Record.ODD_EXPORT.error() from error


def _tagged(words: list[str], tags: list[Any], text: str | None = None) -> dict[str, Any]:
    """Without the text, one is made with a space between the words."""
    text, offsets, end = text or " ".join(words), [], 0
    for word in words:
        start = text.find(word, end)
        end = start + len(word) if start >= 0 else end
        offsets.append((start, end))
    spelled = [tag_of(tag) if isinstance(tag, str) else None for tag in tags]
    if len(tags) != len(words) or None in spelled:
        return {"text": text, PROBLEMS: [Record.PARTLY_TAGGED.at()] if any(spelled) else []}
    chunks = read_tags(list(filter(None, spelled)))
    return {"text": text, "spans": [[offsets[first][0], offsets[last - 1][1], label] for first, last, label in chunks]}


def _of_tokens(item: dict[str, Any], words: list[str]) -> dict[str, Any]:
    """Words with a tag each, as on the Hugging Face Hub."""
    key = next((key for key in _TAG_KEYS if isinstance(item.get(key), list)), "")
    if any(type(tag) is int for tag in item.get(key, ())):
        raise Record.NUMBERED_TAGS.error()
    # Other lists with an item for each word, such as parts of speech, would not fit the text that is made.
    columns = {name: value for name, value in item.items() if not isinstance(value, list) or len(value) != len(words)}
    return columns | _tagged(words, item.get(key, []))


def _spacy_paragraph(paragraph: dict[str, Any], document: dict[str, Any], n_paragraphs: int) -> dict[str, Any]:
    own = {"id": document["id"]} if "id" in document and n_paragraphs == 1 else {}
    if paragraph.get("raw") and paragraph.get("entities"):
        return own | {"text": paragraph["raw"], "entities": paragraph["entities"]}
    tokens = [token for sentence in paragraph["sentences"] for token in sentence["tokens"]]
    return own | _tagged([t["orth"] for t in tokens], [t.get("ner") for t in tokens], paragraph.get("raw"))


def _medcat(document: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """A record for each of a MedCATtrainer document's annotators. What they marked as wrong is no mention."""
    by_user: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for concept in document["annotations"]:
        by_user[str(concept.get("user") or "")].append(concept)
    for user, concepts in by_user.items() or [("", [])]:
        record = {"id": document.get("name") or document.get("id"), "annotator": user, "text": document.get("text")}
        judged = [concept for concept in concepts if concept.get("validated", True)]
        problems: list[Problem] = []
        if len(judged) < len(concepts):
            problems.append(Record.UNVALIDATED.at(count=len(concepts) - len(judged)))
        if judged or not concepts:
            kept = [own for own in judged if not any(map(own.get, ("deleted", "killed", "irrelevant")))]
            record["entities"] = list(map(_medcat_span, kept))
            record["relations"] = [
                {"from_id": arc["start_entity"], "to_id": arc["end_entity"], "type": arc["relation"]}
                for arc in document.get("relations") or ()
                if arc.get("user", user) == user
            ]
        yield record | {PROBLEMS: problems, "_is_finished": True}


def _medcat_span(concept: dict[str, Any]) -> dict[str, Any]:
    meta = concept.get("meta_anns") or {}
    tasks = meta.items() if isinstance(meta, dict) else [(task["name"], task) for task in meta]
    return {
        **{key: concept[key] for key in ("id", "start", "end", "cui") if key in concept},
        "label": _MEDCAT_LABEL,
        "text": concept.get("value"),
        "attributes": {name: task["value"] for name, task in tasks},
    }
