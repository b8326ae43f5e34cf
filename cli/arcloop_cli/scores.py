"""Scoring documents against gold and printing that, for `evaluate`, `train` and `distil`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from arcloop.document import Document
from arcloop.formats.brat.events import only_event_arcs, with_event_arcs
from arcloop.models.lineage import read_lineage
from arcloop.problems.models import ModelProblem
from arcloop.scoring.metrics import ALL, evaluate
from arcloop.text.words import text_digest
from arcloop_cli.terminal import note, say, score, table, warn


def score_report(pairs: Sequence[tuple[Document, Document]], *, with_events: bool) -> dict[str, Any]:
    """Events are scored by their arguments, apart from the arcs."""
    report = evaluate(pairs)
    events = [(only_event_arcs(gold), only_event_arcs(found)) for gold, found in pairs] if with_events else []
    if any(document.relations for pair in events for document in pair):
        whole = evaluate([(with_event_arcs(gold), with_event_arcs(found)) for gold, found in pairs])
        report |= {"events": evaluate(events)["relations"], "edits_per_document": whole["edits_per_document"]}
    return report


def show_scores(pairs: Sequence[tuple[Document, Document]], *, with_events: bool = False) -> None:
    """Print a table of scores for each kind of annotation in these (gold, predicted) pairs."""
    report = score_report(pairs, with_events=with_events)
    for kind in filter(report.__contains__, ("mentions", "relations", "events", "codes", "attributes")):
        modes = [{**scores["labels"], ALL: scores[ALL]} for scores in report[kind].values()]
        if modes[0][ALL]["gold"] or modes[0][ALL]["predicted"] or kind == "mentions":
            header = ("Label", "Gold", "P", "R", "F1", "Relaxed P", "Relaxed R", "Relaxed F1")[: 2 + 3 * len(modes)]
            rows = [
                (
                    label,
                    counts["gold"],
                    *(score(mode[label][key]) for mode in modes for key in ("precision", "recall", "f1")),
                )
                for label, counts in modes[0].items()
            ]
            table(kind.capitalize(), header, rows)
    say(
        "Edits per document: {from_predictions:.1f}, against {from_nothing:.1f} from nothing.".format_map(
            report["edits_per_document"]
        )
    )


def unseen_by(model: Path, gold: Sequence[Document], place: Path, *, strict: bool = False) -> list[Document]:
    """The documents that the model did not learn from, with a warning if that is not all of them."""
    lineage = read_lineage(model)
    is_seen = [document.text in lineage for document in gold]
    if any(is_seen) and not all(is_seen):
        first = gold[is_seen.index(True)].name
        warn([ModelProblem.SEEN.at(str(place), n_seen=sum(is_seen), n_documents=len(gold), first=first)], strict=strict)
    return [document for document, seen in zip(gold, is_seen, strict=True) if not seen]


def without_copies(valid: Sequence[Document], train: Sequence[Document]) -> list[Document]:
    """The validation documents whose texts are not trained on, with a note if that is not all of them."""
    trained = {text_digest(document.text) for document in train}
    kept = [document for document in valid if text_digest(document.text) not in trained]
    if len(kept) < len(valid):
        note(f"{len(valid) - len(kept)} text(s) of --valid are trained on too, so they validate nothing.", "yellow")
    return kept


def show_validation(model: Path, gold: Sequence[Document], place: Path, device: str) -> None:
    """Print the scores of a model that has just been trained, as `evaluate` would."""
    from arcloop.neural.sources import load_suggester  # torch is slow to import

    if unseen := unseen_by(model, gold, place):
        show_scores(list(zip(unseen, load_suggester(model, device).annotate(unseen), strict=True)))
    else:
        warn([ModelProblem.ALL_SEEN.at(str(place))])
