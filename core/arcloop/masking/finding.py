"""Finding identifiers where nobody has marked them."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from arcloop.document import Document, Mention, Span
from arcloop.formats.options import column_key
from arcloop.models.catalogue import find_model
from arcloop.packs.identifiers import Identifiers
from arcloop.predicting.identifiers import Repeats
from arcloop.predicting.suggester import Suggester

_MAX_CELL_WORDS = 8


def widened(rules: Identifiers, text: str, found: Sequence[Mention]) -> list[Mention]:
    """Each mention with the rest of its proper name, short of any person's name that stands beside it."""
    names = {p for mention in found if mention.label in rules.name_labels for p in range(mention.start, mention.end)}
    whole = []
    for mention in found:
        start, end = rules.widened(text, mention)
        start = start if names.isdisjoint(range(start, mention.start)) else mention.start
        end = end if names.isdisjoint(range(mention.end, end)) else mention.end
        whole.append(replace(mention, fragments=(Span(start, end),)))
    return whole


def model_finder(rules: Identifiers, model: str | None = None) -> Callable[[str], list[Mention]]:
    """From a text to what the pack's starter and patterns find in it, doubtful ones too."""
    from arcloop.neural.folder import load_model  # masking by a team's marks needs no torch

    loaded = load_model(find_model(model or rules.starter), "cpu")
    loaded.decoding = loaded.decoding.model_copy(update={"word": rules.least_chance})
    suggester = Suggester(loaded)
    return lambda text: widened(rules, text, suggester.annotate([Document(text=text)])[0].mentions)


def from_columns(rules: Identifiers, text: str, columns: Mapping[str, Any]) -> Iterator[Mention]:
    """Where the text repeats a cell of its row that is headed as an identifier, such as the patient's name."""
    cells = [
        (cell, Mention(label=label, fragments=(Span(0, 1),)))
        for name, value in columns.items()
        for label, heading in rules.headings.items()
        if re.fullmatch(heading, " ".join(re.findall(r"[^\W_]+", column_key(name))))
        and isinstance(value, str | int)
        and len((cell := str(value)).split()) <= _MAX_CELL_WORDS
    ]
    return Repeats(rules, cells).within(text)
