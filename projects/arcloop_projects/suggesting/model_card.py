"""The page that goes with an exported model. It is made of names and numbers, and quotes no text."""

from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from importlib.metadata import version

from arcloop.models.encoders import pins_of
from arcloop.models.manifest import read_manifest
from arcloop.models.terms_of_use import terms_of
from arcloop.predicting.suggester import Suggester
from arcloop.scoring.metrics import ENOUGH_DOCUMENTS
from arcloop_labelstudio.config.reader import LabelConfig
from arcloop_projects.markdown import escaped, table
from arcloop_projects.suggesting.choice import Served

CARD = "README.md"
_SCORES = {"f1": "All", "mentions": "Mentions", "relations": "Arcs", "attributes": "Attributes", "codes": "Codes"}
_USE = """\
```sh
arcloop predict texts/ --model THIS-FOLDER --out found/
```

In Python, `arcloop.api.load("THIS-FOLDER")`. In spaCy, `nlp.add_pipe("arcloop", config={"model": "THIS-FOLDER"})`."""


def _labels(config: LabelConfig, suggester: Suggester, sources: Mapping[str, str]) -> Iterator[str]:
    kinds = dict.fromkeys(config.mention_labels.values(), "mention")
    kinds |= dict.fromkeys(config.relation_labels.values(), "arc")
    kinds |= {name: f"attribute: {', '.join(values)}" for name, values in config.attributes.items()}
    yield table(("Label", "Is", "Suggested by"), ((name, kind, sources[name]) for name, kind in kinds.items()))
    for kind, least in suggester.thresholds.model_dump(exclude_none=True).items():
        yield f"It suggests {'mentions' if kind == 'mention' else 'arcs'} that score {least:g} or more."
    if (terminology := suggester.terminology) is not None:
        yield f"Its terminology has {len(terminology)} code(s) and {len(terminology.phrases)} labelled phrase(s)."


def _data(serving: Served, *, with_encoders: bool) -> Iterator[str]:
    if not serving.folder:
        yield "Nothing was trained."
        return
    if serving.is_trained:
        base = ", with a sample of its base corpus among them" if serving.settings.base_corpus else ""
        yield f"It learnt from {serving.report.get('trained_on', 'some')} document(s) of the project{base}."
        if n_taught := serving.report.get("taught_on"):
            yield f"It also learnt from {n_taught} open task(s), as labelled by an adapter on a pretrained encoder."
    else:
        n_documents = read_manifest(serving.folder).about.get("documents", "an unknown number of")
        yield f"It is the project's starting model, from {n_documents} documents, and has learnt no correction."
    if starters := terms_of(serving.folder):
        yield f"It is built on {' and '.join(starters)}. A starter's own README.md credits its corpora."
    for pin in pins_of(serving.folder):
        where = "included" if with_encoders or not pin.revision else "downloaded on first use"
        yield f"It runs on the pretrained encoder {escaped(pin.name.rpartition('/')[2])}, which is {where}."
    yield "It holds no text. `lineage.json` has hashes of the texts that it learnt from, so it is never scored on one."


def _scores(serving: Served) -> Iterator[str]:
    n_documents, scores = serving.report.get("held_out", 0), serving.report.get("scores", {})
    if serving.folder and not serving.is_trained:
        yield "It has not been scored on the project's documents."
        return
    if n_documents < ENOUGH_DOCUMENTS:
        yield f"Too few to tell: {n_documents} document(s) were held out, and a score needs {ENOUGH_DOCUMENTS}."
        return
    yield "Strict F1 on the project's held-out documents, with the labels and settings of when the version was made."
    known = {title: scores[key] for key, title in _SCORES.items() if scores.get(key) is not None}
    yield table(("On", "F1", "Documents"), ((title, f"{f1:.3f}", str(n_documents)) for title, f1 in known.items()))


def _terms(serving: Served, suggester: Suggester) -> Iterator[str]:
    terms = terms_of(serving.folder)
    yield from (f"**It is built on {escaped(name)}, whose terms hold for it.** {own}" for name, own in terms.items())
    others = ["the project's documents and annotations"] * serving.is_trained
    others += ["the terminology"] * (suggester.terminology is not None)
    others += ["the pretrained encoder"] * bool(serving.folder and pins_of(serving.folder))
    if not terms:
        yield "No starter is known to be part of it."
    if others:
        yield f"Any terms of {' and of '.join(others)} hold too."


def model_card(
    title: str,
    serving: Served,
    config: LabelConfig,
    suggester: Suggester,
    sources: Mapping[str, str],
    *,
    with_encoders: bool,
) -> str:
    """In Markdown. `sources` says where each label's suggestions come from."""
    made = f"Exported on {datetime.now(UTC):%Y-%m-%d} by Arcloop {version('arcloop')}"
    sections = {
        "Use": [_USE],
        "Labels": _labels(config, suggester, sources),
        "Data": _data(serving, with_encoders=with_encoders),
        "Scores": _scores(serving),
        "Terms of use": _terms(serving, suggester),
    }
    blocks = [
        f"# {escaped(title)}: {serving.version}",
        f"{made}. It suggests what the project did then, without its memory or any language model.",
    ]
    for heading, paragraphs in sections.items():
        blocks += [f"## {heading}", *paragraphs]
    return "\n\n".join(blocks) + "\n"
