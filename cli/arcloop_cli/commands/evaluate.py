"""`arcloop evaluate`: a model or a corpus, scored against gold."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from arcloop.document import Document
from arcloop.errors import ArcloopError
from arcloop.formats.options import ReadOptions
from arcloop.problems.models import ModelProblem
from arcloop.scoring.metrics import ALL, evaluate
from arcloop_cli.options import AsJson, Device, Strict, TerminologyFile, reads_documents
from arcloop_cli.terminal import note, print_json, say, score, table, warn


def _report(pairs: Sequence[tuple[Document, Document]], *, with_events: bool) -> dict[str, Any]:
    """Events are scored by their arguments, apart from the arcs."""
    from arcloop.formats.brat.events import only_event_arcs, with_event_arcs

    report = evaluate(pairs)
    events = [(only_event_arcs(gold), only_event_arcs(found)) for gold, found in pairs] if with_events else []
    if any(document.relations for pair in events for document in pair):
        whole = evaluate([(with_event_arcs(gold), with_event_arcs(found)) for gold, found in pairs])
        report |= {"events": evaluate(events)["relations"], "edits_per_document": whole["edits_per_document"]}
    return report


def show_scores(pairs: Sequence[tuple[Document, Document]], *, with_events: bool = False) -> None:
    """Print a table of scores for each kind of annotation in these (gold, predicted) pairs."""
    report = _report(pairs, with_events=with_events)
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


def _unseen(gold: Sequence[Document], model: Path, place: Path, *, strict: bool = False) -> list[Document]:
    """The documents that the model did not learn from, with a warning if that is not all of them."""
    from arcloop.models.lineage import read_lineage

    lineage = read_lineage(model)
    is_seen = [document.text in lineage for document in gold]
    if any(is_seen) and not all(is_seen):
        first = gold[is_seen.index(True)].name
        warn([ModelProblem.SEEN.at(str(place), n_seen=sum(is_seen), n_documents=len(gold), first=first)], strict=strict)
    return [document for document, seen in zip(gold, is_seen, strict=True) if not seen]


def without_copies(valid: Sequence[Document], train: Sequence[Document]) -> list[Document]:
    """The validation documents whose texts are not trained on, with a note if that is not all of them."""
    from arcloop.text.words import text_digest

    trained = {text_digest(document.text) for document in train}
    kept = [document for document in valid if text_digest(document.text) not in trained]
    if len(kept) < len(valid):
        note(f"{len(valid) - len(kept)} text(s) of --valid are trained on too, so they validate nothing.", "yellow")
    return kept


def show_validation(model: Path, gold: Sequence[Document], place: Path, device: str) -> None:
    """Print the scores of a model that has just been trained, as `evaluate` would."""
    from arcloop.neural.sources import load_predictor
    from arcloop.predicting.suggester import Suggester

    if unseen := _unseen(gold, model, place):
        show_scores(list(zip(unseen, Suggester(load_predictor(model, device)).annotate(unseen), strict=True)))
    else:
        warn([ModelProblem.ALL_SEEN.at(str(place))])


def _matched(gold: Sequence[Document], path: Path, reading: ReadOptions, *, strict: bool) -> list[Document]:
    from arcloop_cli.corpora import labelled_documents

    predicted = {document.name: document for document in labelled_documents([path], reading, strict=strict)}
    missing = [document.name for document in gold if document.name not in predicted]
    if len(missing) == len(gold) or (missing and strict):
        raise ArcloopError(
            f"{path} has no document called {missing[0]}. Documents are matched by name, sub-folders included."
        )
    if missing:
        note(
            f"{len(missing)} gold document(s), such as {missing[0]}, have no prediction and count as missed.", "yellow"
        )
    if extra := set(predicted) - {document.name for document in gold}:
        note(f"{len(extra)} predicted document(s), such as {min(extra)}, have no gold and are not scored.", "yellow")
    matched = [predicted.get(document.name, document.annotated(())) for document in gold]
    for wanted, found in zip(gold, matched, strict=True):
        # Texts that differ only in the kind of white space still have the same offsets.
        if wanted.text != found.text and any(
            a != b and not (a + b).isspace() for a, b in zip(wanted.text, found.text, strict=False)
        ):
            raise ArcloopError(
                f"The text of {wanted.name} differs between the two corpora, so offsets cannot be compared."
            )
    return matched


@reads_documents
def command(
    gold: Annotated[Path, Argument(help="The reference corpus.")],
    predicted: Annotated[Path | None, Argument(help="The corpus to score, unless --model is given.")] = None,
    model: Annotated[
        str | None, Option(help="Score this starter or model folder on the gold texts that it did not learn from.")
    ] = None,
    gold_mentions: Annotated[
        bool, Option("--gold-mentions", help="With --model: score its relations between the gold mentions.")
    ] = False,
    include_seen: Annotated[
        bool, Option("--include-seen", help="With --model: score it on the texts that it learnt from too.")
    ] = False,
    terminology: TerminologyFile = None,
    as_json: AsJson = False,
    device: Device = "auto",
    strict: Strict = False,
    *,
    reading: ReadOptions,
) -> None:
    """Strict and relaxed precision, recall and F1, by label and overall."""
    from arcloop.codes.reader import read_terminology
    from arcloop.formats.brat.events import n_unscored_lines, only_event_arcs
    from arcloop.problems.brat import Brat
    from arcloop_cli.corpora import labelled_documents

    if bool(predicted) == bool(model) or ((gold_mentions or include_seen) and not model):
        raise ArcloopError("Give either PREDICTED or --model. --gold-mentions and --include-seen go with --model.")
    if terminology and (gold_mentions or not model):
        raise ArcloopError("--terminology goes with --model, and not with --gold-mentions.")
    terms = read_terminology(terminology, reading.encoding) if terminology else None
    warn(list(terms.problems) if terms is not None else [], strict=strict)
    documents = labelled_documents([gold], reading, strict=strict)
    n_given = len(documents)
    if n_lines := sum(map(n_unscored_lines, documents)):
        note(f"{gold}: {n_lines} normalisation(s) and equivalence(s) are not scored.", "yellow")
    if model and (count := sum(bool(only_event_arcs(document).relations) for document in documents)):
        warn([Brat.EVENTS_NOT_SCORED.at(str(gold), count=count)], strict=strict)
    if predicted:
        found = _matched(documents, predicted, reading, strict=strict)
    else:
        from arcloop.models.catalogue import find_model
        from arcloop.neural.sources import load_suggester, related

        folder = find_model(model or "")
        if not include_seen and not (documents := _unseen(documents, folder, gold, strict=strict)):
            raise ModelProblem.ALL_SEEN.error(str(gold))
        suggester = load_suggester(folder, device, terminology=terms)
        found = related(suggester, documents) if gold_mentions else suggester.annotate(documents)
    pairs = list(zip(documents, found, strict=True))
    if as_json:
        print_json(_report(pairs, with_events=bool(predicted)) | {"seen_documents_left_out": n_given - len(documents)})
    else:
        show_scores(pairs, with_events=bool(predicted))
