"""One self-contained web page that shows mentions, arcs and codes, as the editor does. It fetches nothing.

Its one script draws the tags and the lanes. Without scripts, the tags stand in the text and the tables say all.
"""

import hashlib
import json
from base64 import b64encode
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from arcloop.document import FLAG, Document, Mention
from arcloop.drawing.bundle import STYLE, bundle
from arcloop.drawing.doubt import doubtful, doubtful_arcs, is_code_a_guess
from arcloop.drawing.looks import COLOURS, looks_of, values_on_screen
from arcloop.formats.options import WriteOptions
from arcloop.packs.known import all_palettes, code_system_of


class _Tag(NamedTuple):
    number: int
    colour: int
    mention: Mention
    code_name: str
    doubt: str

    @property
    def looks(self) -> list[str]:
        return looks_of(self.mention) + ["doubt"] * bool(self.doubt)

    @property
    def caption(self) -> str:
        values = [name if value == FLAG else f"{name}: {value}" for name, value in self.mention.attributes.items()]
        return " · ".join([f"{self.number} {self.mention.label}", *filter(None, [self.mention.code]), *values])

    @property
    def title(self) -> str:
        score = self.mention.score is not None and f"score {self.mention.score:.2f}"
        return "\n".join(
            filter(None, [self.caption, self.code_name, score or "", self.doubt and f"Doubtful: {self.doubt}"])
        )


class _Piece(NamedTuple):
    """A stretch of text inside `depth` mentions, and the tags of those that have a fragment ending with it."""

    text: str
    start: int
    end: int
    depth: int
    innermost: _Tag | None
    looks: str
    ended: list[_Tag]


def _usual_name(code: str) -> str | None:
    system = code_system_of([code])
    names = (system.names().get(wider) for wider in system.broader(code))
    return next((own[0] for own in names if own), None)


def write_page(documents: Iterable[Document], path: Path, options: WriteOptions) -> None:
    """Each document's own columns, its text with its mentions and arcs, and tables of its arcs and codes."""
    from jinja2 import Template

    colours: dict[str, int] = defaultdict(lambda: len(colours) % len(COLOURS))
    arc_numbers: dict[str, int] = defaultdict(lambda: len(arc_numbers))
    name_of = options.code_name or _usual_name

    def articles() -> Iterator[tuple[object, ...]]:
        for document in documents:
            options.report_unshown(document, "the page")
            doubts = doubtful(document)
            tags = {
                (m.id, m): _Tag(number, colours[m.label], m, (m.code and name_of(m.code)) or "", doubts.get(m, ""))
                for number, m in enumerate(document.mentions, 1)
            }
            drawn = _to_draw(document, tags, arc_numbers.__getitem__)
            yield document, _pieces(document.text, list(tags.values())), tags, json.dumps(drawn, ensure_ascii=False)

    script = bundle(Path(__file__).with_suffix(".js"), None)
    page = {
        "title": path.stem,
        "colours": COLOURS,
        "style": STYLE.read_text(encoding="utf-8"),
        "script": script,
        "digest": b64encode(hashlib.sha256(script.encode()).digest()).decode(),  # no other script may run
    }
    template = Template(Path(__file__).with_suffix(".html").read_text("utf-8"), autoescape=True, trim_blocks=True)
    with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
        file.writelines(template.generate(page, articles=articles()))


def _to_draw(
    document: Document, tags: dict[tuple[str | None, Mention], _Tag], arc_number: Callable[[str], int]
) -> dict[str, object]:
    """As page.js reads it. Arcs have the names and the colours that a starter's editor gives them."""
    labels, used = {mention.label for mention in document.mentions}, {arc.label for arc in document.relations}
    palette = next((p for p in all_palettes() if p.marks & labels and used <= set(p.arcs.values())), None)
    short = {full: name for name, full in palette.arcs.items()} if palette else {}
    doubts = doubtful_arcs(document)
    mentions = [
        {
            "id": str(tag.number),
            "fragments": mention.fragments,
            "colour": COLOURS[tag.colour],
            "label": "" if palette and len(labels | palette.marks) == 1 else mention.label,
            "values": values_on_screen(mention),
            "code": mention.code and {"code": mention.code, "name": tag.code_name, "isGuess": is_code_a_guess(mention)},
            "title": tag.title,
            "isDoubtful": bool(tag.doubt),
        }
        for (_, mention), tag in tags.items()
    ]
    arcs = [
        {
            "from": str(tags[arc.source.id, arc.source].number),
            "to": str(tags[arc.target.id, arc.target].number),
            "name": short.get(arc.label, arc.label),
            "number": list(short).index(arc.label) if short else arc_number(arc.label),
            "title": f"{arc.label}\nDoubtful: {doubts[arc]}" if arc in doubts else arc.label,
            "isDoubtful": arc in doubts,
        }
        for arc in document.relations
    ]
    return {"mentions": mentions, "arcs": arcs}


def _pieces(text: str, tags: list[_Tag]) -> Iterator[_Piece]:
    """The text is cut at every fragment's ends, so that mentions may nest or cross."""
    opening: dict[int, list[_Tag]] = defaultdict(list)
    closing: dict[int, list[_Tag]] = defaultdict(list)
    for tag in tags:
        for start, end in tag.mention.fragments:
            opening[start].append(tag)
            closing[end].append(tag)
    covering: dict[int, _Tag] = {}
    looks: Counter[str] = Counter()
    for start, end in pairwise(sorted({0, len(text), *opening, *closing})):
        covering |= {tag.number: tag for tag in opening[start]}
        looks.update(look for tag in opening[start] for look in tag.looks)
        innermost = next(reversed(covering.values()), None)
        yield _Piece(text[start:end], start, end, len(covering), innermost, " ".join(+looks), closing[end][::-1])
        looks.subtract(look for tag in closing[end] for look in tag.looks)
        for tag in closing[end]:
            covering.pop(tag.number, None)
