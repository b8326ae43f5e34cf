"""What a task was shown: as the store keeps it, and as the starting point of an annotation."""

import hashlib
from collections.abc import Sequence
from typing import Any

from arcloop.document import Document
from arcloop.formats.jsonl import from_record, to_record
from arcloop_labelstudio.config.reader import LabelConfig
from arcloop_labelstudio.records import AnnotationRecord, Shown
from arcloop_labelstudio.results.regions import regions_of
from arcloop_labelstudio.results.writer import write_result

_FROM_PREDICTION = ("prediction", "prediction-changed")  # values of a region's `origin`; the third is "manual"


def exact_digest(text: str) -> str:
    """Differs if one character does, so offsets made for one text are never used on another."""
    return hashlib.sha256(text.encode("utf-8", "surrogatepass")).hexdigest()[:16]


def pack(document: Document) -> dict[str, Any]:
    """A document's annotations as JSON, without a word of its text."""
    record = to_record(document)
    mentions = [
        {**{key: value for key, value in item.items() if key != "text"}, "fragments": [*map(list, item["fragments"])]}
        for item in record["mentions"]
    ]
    return {"mentions": mentions, "relations": record["relations"]}


def unpack(packed: dict[str, Any], text: str) -> Document:
    """The reverse of `pack`, given the same text."""
    return from_record({**packed, "text": text})


def is_all_predicted(result: object) -> bool:
    """Whether the editor says of every region that it came from a prediction and was not touched."""
    return all(region.get("origin") == "prediction" for region in regions_of(result))


def _likeness(annotation: AnnotationRecord, suggested: object) -> int:
    """How well a suggestion explains an annotation: it has the regions that were kept, and not those that were drawn.

    A kept region also keeps its score, which tells apart two suggestions with the same spans.
    """
    scores = {(r["value"]["start"], r["value"]["end"]): r.get("score") for r in regions_of(suggested)}
    likeness = 0
    for region in regions_of(annotation.result):
        span = region["value"].get("start"), region["value"].get("end")
        if not all(type(offset) is int for offset in span) or span not in scores:
            continue
        if region.get("origin") == "manual":
            likeness -= 2
        elif region.get("origin") in _FROM_PREDICTION:
            likeness += 2 + (region.get("score") == scores[span])
        else:  # a script gives no origin
            likeness += "score" in region and region["score"] == scores[span]
    return likeness


def starting_point(
    annotation: AnnotationRecord, history: Sequence[Shown], text: str, config: LabelConfig
) -> dict[str, Any] | None:
    """The suggestion that an annotator began from, as `AnnotationRecord.suggestion`; None if we sent none.

    A task that is open stays as it was opened while its prediction is updated, so the latest need not be the one.
    """
    digest = exact_digest(text)
    candidates = [
        (shown, write_result(unpack(shown.document, text), config))
        for shown in reversed(history)  # so that the latest wins a tie
        if shown.digest == digest
    ]
    if not candidates:
        return None
    # Deleting or recoding a mention leaves no trace in the origins, so among equals the one in force at opening wins.
    opened = annotation.updated - (annotation.seconds or 0)
    shown, result = max(candidates, key=lambda pair: (_likeness(annotation, pair[1]), pair[0].at <= opened))
    origins = {region.get("origin") for region in regions_of(annotation.result)}
    began_bare = annotation.prediction is None and origins == {"manual"}
    return {
        "model_version": None if began_bare else shown.version,
        "result": [] if began_bare else result,
        "unaided": shown.unaided,
        "digest": digest,
        "blind": shown.blind,
    }
