"""The headings, paragraphs and tables of XML or HTML, as plain text."""

import re
from dataclasses import dataclass, field
from enum import Enum, auto

from arcloop.formats.documents.forms import CONTROLS, shown_in
from arcloop.formats.documents.formulas import mathml
from arcloop.formats.documents.styles import Style, Styles
from arcloop.formats.sources.markup import Element, local_name
from arcloop.formats.sources.typography import as_typed, fraction, in_font, lowered, raised


class BlockKind(Enum):
    """What a block is in its document."""

    HEADING = auto()
    PARAGRAPH = auto()
    TABLE = auto()
    FRONT = auto()  # a patent's title or abstract
    CLAIM = auto()


@dataclass(frozen=True)
class Block:
    """`number` is a patent's paragraph number, if it has one."""

    kind: BlockKind
    text: str
    number: str = ""


def _tags(names: str) -> frozenset[str]:
    return frozenset(names.split())


# HTML's tags and those of the patent offices do not clash, so one list of each serves all.
_HEADINGS = _tags("h1 h2 h3 h4 h5 h6 heading h")
_PARAGRAPHS = _tags("p paragraph para claim")
_LINES = _tags(
    "div li dt dd ul ol dl br hr pre blockquote section article header footer nav aside main address figure figcaption "
    "caption fieldset legend form center claim-text clmstep lists list-item"
)
_TABLES = _tags("table tables table-cwu table-us")
_ROWS, _CELLS = _tags("tr row"), _tags("td th entry")
_SUBSCRIPTS, _SUPERSCRIPTS = _tags("sub subscript sb"), _tags("sup superscript sp")
_FRACTIONS = _tags("frac fra fraction")
_STYLED = _tags("span font small a b i em strong")  # any other element is moved for the layout's sake
_UNSEEN = _tags("head script style template noscript svg img del datalist chemistry chemistry-cwu number para-num")
_STRUCK = _tags("s strike")
_PARAGRAPH_CLASSES = _tags("description-line description-paragraph claim")  # of Google Patents
_NEW_LINE, _NEW_CELL = "\x00", "\x01"  # in place of characters that count as mere spacing in markup


def blocks_of(root: Element) -> list[Block]:
    """In reading order. A list inside a paragraph becomes lines of it. A table parts it, and has a line per row."""
    return _Walk(is_page=False, styles=Styles(None)).through(root)


def page_text(root: Element) -> tuple[str, bool]:
    """A web page's text, by its style sheets, and whether struck-out words were left out of it.

    A whole page may be laid out by tables, so each row is a paragraph.
    """
    walk = _Walk(is_page=True, styles=Styles(root))
    return text_of(walk.through(root)), walk.has_struck


@dataclass
class _Walk:
    is_page: bool
    styles: Styles
    blocks: list[Block] = field(default_factory=list)
    parts: list[str] = field(default_factory=list)
    kind: BlockKind | None = None  # of the element that is being read, if it is a block
    number: str = ""
    keeps_lines: bool = False
    font: str = ""
    has_struck: bool = False

    def through(self, root: Element) -> list[Block]:
        self.visit(root)
        self.close()
        return self.blocks

    def close(self) -> None:
        rows = (
            "\t".join(map(as_typed, line.split(_NEW_CELL))).strip() for line in "".join(self.parts).split(_NEW_LINE)
        )
        if text := "\n".join(filter(None, rows)):
            self.blocks.append(Block(self.kind or BlockKind.PARAGRAPH, text, self.number))
        self.parts = []

    def add(self, text: str | None) -> None:
        if text := in_font(text or "", self.font):
            self.parts.append(text.replace("\n", _NEW_LINE) if self.keeps_lines else text)

    def visit(self, element: Element) -> None:
        tag = local_name(element)
        classes = element.get("class", "").split()
        if not tag or tag in _UNSEEN or element.get("hidden") is not None or "google-src-text" in classes:
            return
        if (style := self.styles.of(element, tag)).is_hidden:
            return
        if self.is_page and (style.is_struck or tag in _STRUCK):
            self.has_struck = True
            return
        outer_font, self.font = self.font, style.font or self.font
        if kind := self.kind_of(tag, classes):
            self.block(element, kind)
        else:
            self.inline(element, tag, style)
        self.font = outer_font

    def block(self, element: Element, kind: BlockKind) -> None:
        self.close()
        outer = self.kind, self.number
        self.kind, self.number = kind, _number_of(element) or self.number
        if kind is BlockKind.PARAGRAPH and element.get("num", "").startswith("heading"):
            self.kind = BlockKind.HEADING
        self.children(element)
        self.close()
        self.kind, self.number = outer

    def kind_of(self, tag: str, classes: list[str]) -> BlockKind | None:
        if self.kind is BlockKind.TABLE:
            return None
        if tag in _TABLES and not self.is_page:
            return BlockKind.TABLE
        if tag in _HEADINGS:
            return BlockKind.HEADING
        return BlockKind.PARAGRAPH if tag in _PARAGRAPHS or _PARAGRAPH_CLASSES.intersection(classes) else None

    def inline(self, element: Element, tag: str, style: Style) -> None:
        shift = (tag in _SUPERSCRIPTS) - (tag in _SUBSCRIPTS) or style.shift * (tag in _STYLED)
        if shift:
            self.script(element, is_raised=shift > 0)
        elif tag.rpartition(":")[2] == "math":
            self.parts.append(mathml(element))
        elif tag in CONTROLS:
            self.add(shown_in(element, tag))
        elif tag in _FRACTIONS:  # as the EPO writes them: <frac>1<over/>2</frac>
            above, over, below = self.text_inside(element).partition(_NEW_CELL)
            self.parts.append(fraction(above, below) if over else above)
        else:
            self.plain(element, tag)

    def text_inside(self, element: Element) -> str:
        inner = _Walk(self.is_page, self.styles, kind=BlockKind.TABLE, font=self.font)
        inner.children(element)
        return "".join(inner.parts)

    def plain(self, element: Element, tag: str) -> None:
        self.boundary(tag)
        self.add(_NEW_CELL if tag == "over" else None)
        kept_lines, self.keeps_lines = self.keeps_lines, self.keeps_lines or tag == "pre"
        self.children(element)
        self.keeps_lines = kept_lines
        if tag in _CELLS:
            self.add(_NEW_CELL)
        self.boundary(tag)

    def boundary(self, tag: str) -> None:
        if self.kind is BlockKind.TABLE and tag not in _ROWS:
            self.add(" " if tag in _LINES or tag in _PARAGRAPHS else None)
        elif tag in _LINES or tag in _ROWS:
            if self.kind is None and tag != "br":
                self.close()
            else:
                self.add(_NEW_LINE)

    def children(self, element: Element) -> None:
        self.add(element.text)
        for child in element:
            self.visit(child)
            self.add(child.tail)

    def script(self, element: Element, *, is_raised: bool) -> None:
        """K<sub>2</sub>CO<sub>3</sub> is K2CO3 and <sup>1</sup>H is 1H, but 10<sup>5</sup> is 10^5."""
        text = self.text_inside(element)
        if text.startswith("\n"):  # the page was saved with each tag on a line of its own
            text = text.strip()
            if self.parts and (not is_raised or self.parts[-1].rstrip().endswith(("10", "cm"))):
                self.parts[-1] = self.parts[-1].rstrip()
            if re.match(r"\s+(?:[A-Z),.;:\]/-]|\((?!\d))", element.tail or ""):
                element.tail = (element.tail or "").lstrip()
        self.parts.append(raised(text) if is_raised else lowered(text))


def _number_of(element: Element) -> str:
    """The offices give 0000 to a paragraph that has no number."""
    written = element.get("num") or element.findtext("number") or ""
    digits = re.search(r"\d+", written)
    return digits[0] if digits and digits[0].strip("0") else ""


def text_of(blocks: list[Block]) -> str:
    """A line for each heading, paragraph and row."""
    return "\n".join(block.text for block in blocks)
