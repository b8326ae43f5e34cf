"""The answers to the script's questions. Label Studio hands them to /predict, for whoever may open the task."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from arcloop.codes.codebook import Codebook
from arcloop.document import Document, Mention, Relation, Span
from arcloop.errors import FormatError
from arcloop_labelstudio.config.reader import LabelConfig
from arcloop_labelstudio.config.vocabulary import plain_id
from arcloop_labelstudio.results.reader import read_result
from arcloop_labelstudio.results.regions import regions_of

NameArcs = Callable[[Sequence[Document]], list[Document]]  # as `Model.name_arcs`
MAX_QUERY = 200  # characters
_REACH = 2500  # characters on each side of an arc's start that the model reads, so a long text costs no more


def _around(document: Document, source: Mention) -> tuple[Document, dict[Mention, Mention]]:
    """The stretch about a mention, and from each mention in it to the document's own."""
    start, end = max(0, source.start - _REACH), source.end + _REACH
    originals = {
        replace(mention, fragments=tuple(Span(a - start, b - start) for a, b in mention.fragments)): mention
        for mention in document.mentions
        if start <= mention.start and mention.end <= end
    }
    return Document(text=document.text[start:end]).annotated(originals), originals


def _arc_names(document: Document, source_id: str, config: LabelConfig, name_arcs: NameArcs) -> dict[str | None, Any]:
    """From each mention in reach to the likeliest name of an arc to it, if one is drawn."""
    if not (source := next((mention for mention in document.mentions if mention.id == source_id), None)):
        return {}
    excerpt, originals = _around(document, source)
    start = next(mention for mention in excerpt.mentions if originals[mention] == source)
    drawn = [Relation(label="", source=start, target=target) for target in excerpt.mentions if target != start]
    return {
        originals[arc.target].id: {"name": name, "score": round(arc.score or 0, 4)}
        for arc in name_arcs([excerpt.annotated(excerpt.mentions, drawn)])[0].relations
        if (name := config.arc_on_screen(arc.label))
    }


def _described(code: str, codebook: Codebook) -> dict[str, Any]:
    fault = codebook.fault(code)
    return {"code": code, "name": codebook.name(code) or "", "fault": f"This {fault}." if fault else ""}


def _found(words: str, config: LabelConfig) -> list[dict[str, Any]]:
    """The codes that the words may mean, best first. A code that was typed whole is first, even if it has no name."""
    codebook = config.codebook or Codebook()
    typed, matches = codebook.bare(words), dict(codebook.search(words))
    is_meant = not codebook.fault(typed) and (typed in matches or any(map(str.isdigit, typed)))
    listed = dict.fromkeys([typed, *matches] if is_meant or not matches else matches)
    return [
        _described(code, codebook)
        | {
            "synonym": "" if matches.get(code) == codebook.name(code) else matches.get(code, ""),
            "text": codebook.shown(code) if config.names_codes and not codebook.fault(code) else code,
            "isTyped": code == typed,
        }
        for code in listed
    ]


def answer(context: dict[str, Any], task: dict[str, Any], config: LabelConfig, name_arcs: NameArcs) -> dict[str, Any]:
    """`context` has the `question`, and as `result` the annotation as it stands in the editor."""
    result, predictions = context["result"], task.get("predictions")
    latest = predictions[-1] if isinstance(predictions, list) and predictions else None
    suggested = latest.get("result") if isinstance(latest, dict) else []
    document = read_result(result, config.text_of(task.get("data")) or "", config, suggested=lambda: suggested)[0]
    ids: dict[str | None, str] = {plain_id(str(item.get("id"))): str(item.get("id")) for item in regions_of(result)}
    match context["question"]:
        case {"about": "search", "words": str(words)} if 0 < len(words.strip()) <= MAX_QUERY:
            return {"found": _found(words, config) if config.code_tag else []}
        case {"about": "codes"}:
            codebook = config.codebook or Codebook()
            return {
                "codes": {ids[m.id]: _described(m.code, codebook) for m in document.mentions if m.code and m.id in ids}
            }
        case {"about": "arcs", "source": str(source)}:
            names = _arc_names(document, plain_id(source), config, name_arcs)
            return {"names": {ids[id_]: name for id_, name in names.items() if id_ in ids}}
    raise FormatError(
        f"params.context.question: expected one about arcs, about codes, or a search of 1 to {MAX_QUERY} characters."
    )
