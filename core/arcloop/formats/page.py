"""One self-contained web page that shows mentions, arcs and codes. It has no script, and fetches nothing."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from arcloop.document import FLAG, Document, Mention
from arcloop.formats.brat.conf import COLOURS
from arcloop.formats.options import WriteOptions


class _Tag(NamedTuple):
    number: int
    colour: int
    mention: Mention

    @property
    def caption(self) -> str:
        values = [name if value == FLAG else f"{name}: {value}" for name, value in self.mention.attributes.items()]
        return " · ".join([f"{self.number} {self.mention.label}", *filter(None, [self.mention.code]), *values])


class _Piece(NamedTuple):
    """A stretch of text inside `depth` mentions, and the tags of those that have a fragment ending with it."""

    text: str
    end: int
    depth: int
    innermost: _Tag | None
    ended: list[_Tag]


def write_page(documents: Iterable[Document], path: Path, options: WriteOptions) -> None:
    """Each document's own columns, its text with the mentions marked and numbered, and a table of its arcs."""
    from jinja2 import Template

    colours: dict[str, int] = defaultdict(lambda: len(colours) % len(COLOURS))

    def articles() -> Iterator[tuple[object, ...]]:
        for document in documents:
            options.report_unshown(document, "the page")
            tags = [_Tag(number, colours[m.label], m) for number, m in enumerate(document.mentions, 1)]
            yield document, _pieces(document.text, tags), {(tag.mention.id, tag.mention): tag for tag in tags}

    template = Template(Path(__file__).with_suffix(".html").read_text("utf-8"), autoescape=True, trim_blocks=True)
    with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
        file.writelines(template.generate(title=path.stem, colours=COLOURS, articles=articles()))


def _pieces(text: str, tags: list[_Tag]) -> Iterator[_Piece]:
    """The text is cut at every fragment's ends, so that mentions may nest or cross."""
    opening: dict[int, list[_Tag]] = defaultdict(list)
    closing: dict[int, list[_Tag]] = defaultdict(list)
    for tag in tags:
        for start, end in tag.mention.fragments:
            opening[start].append(tag)
            closing[end].append(tag)
    covering: dict[int, _Tag] = {}
    for start, end in pairwise(sorted({0, len(text), *opening, *closing})):
        covering |= {tag.number: tag for tag in opening[start]}
        yield _Piece(text[start:end], end, len(covering), next(reversed(covering.values()), None), closing[end][::-1])
        for tag in closing[end]:
            covering.pop(tag.number, None)
