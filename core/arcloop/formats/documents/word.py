"""A Word file as one document, as Word shows it: headers, body, tables, forms, text boxes, notes and footers."""

import email
import re
from collections.abc import Iterator
from contextlib import suppress

from arcloop.document import Document
from arcloop.formats.documents.blocks import page_text
from arcloop.formats.documents.formulas import office_formula
from arcloop.formats.sources import limits
from arcloop.formats.sources.markup import Element, declared_encoding, local_name, parse_html
from arcloop.formats.sources.office import OFFICE_STARTS, Package, is_on, setting
from arcloop.formats.sources.source import Source
from arcloop.formats.sources.typography import UNKNOWN, fraction, in_font, lowered, raised, resolved
from arcloop.problems.documents import Markup, Office
from arcloop.text.decoding import decode

_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "nobreakhyphen": "-"}
# Deletions under Track Changes, the second copy of a text box, and formatting, where "tab" is a tab stop.
_UNSEEN = frozenset({"del", "movefrom", "fallback", "ppr", "rpr", "sdtpr", "rt"})
_PARTS = ("header", "body", "footnotes", "endnotes", "footer")
_Formatting = dict[str, Element]


def read_word(source: Source) -> Iterator[Document]:
    """A line per paragraph and per row of a table. Tracked changes are read as if they had been accepted."""
    text = _Word(source, source.whole()).whole_text()
    if n_unknown := text.count(UNKNOWN):
        source.warn(Markup.UNKNOWN_SIGNS.at(count=n_unknown))
    if not text:
        raise Office.NO_TEXT.error()
    yield source.document(text)


class _Word:
    def __init__(self, source: Source, data: bytes, inside: "_Word | None" = None) -> None:
        self.source = source
        self.depth: int = inside.depth + 1 if inside else 0
        outer = inside.package if inside else None
        self.package: Package = Package(data, source.file.packed_size, "a Word file", limits.MAX_MARKUP, outer)
        self.styles: dict[str, Element] = {}
        self.formattings: dict[str, _Formatting] = {}
        self.instructions: list[list[str]] = []  # of the fields that are open
        self.n_embedded, self.has_struck = 0, False

    def whole_text(self) -> str:
        package = self.package
        with package.refusing_damage():
            self.links = package.links(package.main)
            roots = {"body": [package.xml(package.main)]}
            for kind, part in dict.fromkeys(self.links.values()):
                if kind in (*_PARTS, "styles", "comments"):
                    roots.setdefault(kind, []).append(package.xml(part))
            if local_name(roots["body"][0]) != "document":
                raise ValueError
            self.styles = {setting(style, "styleId"): style for root in roots.get("styles", ()) for style in root}
            texts = [resolved(self.text(root, {})).strip() for kind in _PARTS for root in roots.get(kind, ())]
        if n_comments := sum(map(len, roots.get("comments", ()))):
            self.source.warn(Office.COMMENTS.at(count=n_comments))
        if self.has_struck:
            self.source.warn(Markup.STRUCK_OUT.at())
        if self.n_embedded:
            self.source.warn(Office.EMBEDDED.at(count=self.n_embedded))
        return "\n".join(dict.fromkeys(filter(None, texts)))

    def text(self, element: Element, formatting: _Formatting) -> str:
        """`formatting` is what the element's paragraph gives to its runs."""
        match tag := local_name(element):
            case _ if tag in _UNSEEN:
                return ""
            case "r":
                return self.run(element, formatting)
            case "omath":
                return office_formula(element)
            case "altchunk":
                return self.embedded(element)
            case "oleobject":
                self.n_embedded += 1
            case "sdt" if is_on(element.find("{*}sdtPr/{*}showingPlcHdr")):  # an empty control shows its prompt
                return "\n" if element.find("{*}sdtContent/{*}p") is not None else "\t" * _is_cell(element)
            case "p" if len(element):
                formatting = self.of_style(setting(element.find("{*}pPr/{*}pStyle")))
            case "fldsimple" if sign := _computed(setting(element, "instr")):
                return sign
        inner = "".join([self.text(child, formatting) for child in element])
        if tag == "tc":
            return inner.strip() + "\t"
        if tag in ("p", "tr"):
            return inner.rstrip("\t") + "\n"
        return "\n" + inner if tag == "txbxcontent" else _CHARACTERS.get(tag, inner)

    def of_style(self, name: str) -> _Formatting:
        """What a style says of its runs, over what the styles that it is based on say."""
        if name not in self.formattings:
            self.formattings[name] = {}  # which ends a circle of styles
            if name and (style := self.styles.get(name)) is not None:
                self.formattings[name] = self.of_style(setting(style.find("{*}basedOn"))) | _own_formatting(style)
        return self.formattings[name]

    def run(self, run: Element, formatting: _Formatting) -> str:
        """A stretch in one formatting, which may hide it, raise it, or draw other signs for its letters."""
        if own := _own_formatting(run):
            formatting = formatting | self.of_style(setting(own.get("rstyle"))) | own
        if is_on(formatting.get("vanish")):
            return ""
        font = setting(formatting.get("rfonts"), "ascii") or setting(formatting.get("rfonts"), "hAnsi")
        text = "".join([self.content(child, font) for child in run])
        if text.strip() and (is_on(formatting.get("strike")) or is_on(formatting.get("dstrike"))):
            self.has_struck = True
            return ""
        alignment, position = setting(formatting.get("vertalign")), setting(formatting.get("position"))
        if alignment == "superscript" or re.match(r"\+?[1-9]", position):
            return raised(text)
        return lowered(text) if alignment == "subscript" or position.startswith("-") else text

    def content(self, element: Element, font: str) -> str:
        match local_name(element):
            case "t":
                return in_font(element.text or "", font)
            case "sym":  # what Insert > Symbol makes: a font, and a character's number in it
                return _sign(f"0x{setting(element, 'char')}", setting(element, "font"))
            case "instrtext" if self.instructions:
                self.instructions[-1].append(element.text or "")
            case "fldchar" if setting(element, "fldCharType") == "begin":
                self.instructions.append([])
                return _form_field(element)
            case "fldchar" if setting(element, "fldCharType") == "separate" and self.instructions:
                self.instructions[-1].clear()  # its result was saved, and follows
            case "fldchar" if self.instructions:
                return _computed("".join(self.instructions.pop()))
        return self.text(element, {})

    def embedded(self, element: Element) -> str:
        """A web page, a text or another Word file, which Word takes in when it opens this one."""
        link = self.links.get(setting(element, "id"))
        data = self.package.read(link.part) if link else b""
        if data.startswith(OFFICE_STARTS) and self.depth < limits.MAX_ARCHIVE_DEPTH:
            return _Word(self.source, data, self).whole_text() + "\n"
        if not link or data.startswith((b"{\\rtf", *OFFICE_STARTS)):
            self.n_embedded += 1
            return ""
        encoding = None
        if re.match(rb"(?i)\s*(?:mime-version|content-type|from):", data):  # a web archive
            for part in email.message_from_bytes(data).walk():
                if part.get_content_type() == "text/html" and isinstance(page := part.get_payload(decode=True), bytes):
                    data, encoding = page, part.get_content_charset()
                    break
        encoding = encoding or declared_encoding(data[:2000].decode("latin-1")) or self.source.options.encoding
        text = decode(data, encoding=encoding)
        if link.part.lower().endswith(".txt"):
            return "\n".join(text.splitlines()) + "\n"
        text, has_struck = page_text(parse_html(text))
        self.has_struck |= has_struck
        return text + "\n"


def _is_cell(control: Element) -> bool:
    return control.find("{*}sdtContent/{*}tc") is not None


def _own_formatting(element: Element) -> _Formatting:
    return {local_name(item): item for own in element.iterchildren("{*}rPr") for item in own}


def _form_field(start: Element) -> str:
    """A tick box, or the choice in a drop-down list. Word stores no text for either."""
    if (box := start.find("{*}ffData/{*}checkBox")) is not None:
        checked = box.find("{*}checked")
        return "☒" if is_on(box.find("{*}default") if checked is None else checked) else "☐"
    if (choices := start.find("{*}ffData/{*}ddList")) is not None:
        chosen = setting(choices.find("{*}result")) or setting(choices.find("{*}default")) or "0"
        with suppress(ValueError, IndexError):
            return setting(choices.findall("{*}listEntry")[int(chosen)])
    return ""


def _computed(instruction: str) -> str:
    """The two fields that Word draws without storing a result: a fraction, and a sign."""
    if found := re.fullmatch(r"(?i)\s*EQ\s+\\f\s*\(([^,;]*)[,;](.*)\)\s*", instruction):
        return fraction(found[1], found[2])
    if found := re.match(r'(?i)\s*SYMBOL\s+(\w+)(?:.*?\\f\s*(?:"([^"]*)"|(\w+)))?', instruction):
        return _sign(found[1], found[2] or found[3] or "")
    return ""


def _sign(number: str, font: str) -> str:
    try:
        sign = in_font(chr(int(number, 16 if number.startswith("0x") else 10)), font)
    except (ValueError, OverflowError):
        return UNKNOWN
    return sign if sign.isprintable() else UNKNOWN
