"""`arcloop evaluate`: a model or a corpus, scored against gold."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from arcloop.document import Document
from arcloop.errors import ArcloopError
from arcloop.formats.options import ReadOptions
from arcloop.problems.models import ModelProblem
from arcloop_cli.options import AsJson, Device, Strict, TerminologyFile, reads_documents
from arcloop_cli.terminal import note, print_json, warn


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
    from arcloop_cli.scores import score_report, show_scores, unseen_by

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
        if not include_seen and not (documents := unseen_by(folder, documents, gold, strict=strict)):
            raise ModelProblem.ALL_SEEN.error(str(gold))
        suggester = load_suggester(folder, device, terminology=terms)
        found = related(suggester, documents) if gold_mentions else suggester.annotate(documents)
    pairs = list(zip(documents, found, strict=True))
    if as_json:
        print_json(
            score_report(pairs, with_events=bool(predicted)) | {"seen_documents_left_out": n_given - len(documents)}
        )
    else:
        show_scores(pairs, with_events=bool(predicted))
