"""`arcloop evaluate`: a model or a corpus, scored against gold."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from arcloop.document import Document
from arcloop.errors import ArcloopError
from arcloop.formats.options import ReadOptions
from arcloop.scoring.metrics import ALL, evaluate
from arcloop_cli.options import AsJson, Device, Strict, TerminologyFile, reads_documents
from arcloop_cli.terminal import note, print_json, say, score, table, warn


def show_scores(pairs: Sequence[tuple[Document, Document]]) -> None:
    """Print a table of scores for each kind of annotation in these (gold, predicted) pairs."""
    report = evaluate(pairs)
    for kind in ("mentions", "relations", "codes", "attributes"):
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
    model: Annotated[str | None, Option(help="Score this starter or model folder on the gold texts.")] = None,
    gold_mentions: Annotated[
        bool, Option("--gold-mentions", help="With --model: score its relations between the gold mentions.")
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
    from arcloop_cli.corpora import labelled_documents

    if bool(predicted) == bool(model) or (gold_mentions and not model):
        raise ArcloopError("Give either PREDICTED or --model. --gold-mentions goes with --model.")
    if terminology and (gold_mentions or not model):
        raise ArcloopError("--terminology goes with --model, and not with --gold-mentions.")
    terms = read_terminology(terminology) if terminology else None
    warn(list(terms.problems) if terms is not None else [], strict=strict)
    documents = labelled_documents([gold], reading, strict=strict)
    if predicted:
        found = _matched(documents, predicted, reading, strict=strict)
    else:
        from arcloop.models.catalogue import find_model
        from arcloop.neural.folder import load_model
        from arcloop.predicting.suggester import Suggester

        network = load_model(find_model(model or ""), device)
        found = (network.relate if gold_mentions else Suggester(network, terminology=terms).annotate)(documents)
    pairs = list(zip(documents, found, strict=True))
    if as_json:
        print_json(evaluate(pairs))
    else:
        show_scores(pairs)
