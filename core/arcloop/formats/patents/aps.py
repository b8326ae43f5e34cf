"""The USPTO's APS text ("Green Book"), in which its weekly files came from 1976 to 2001.

A line starts with a section's name or a field's, or else goes on with the field before. Signs are spelt in ASCII.
"""

import re
import unicodedata
from collections.abc import Iterator

from arcloop.document import Document
from arcloop.formats.documents.blocks import Block, BlockKind
from arcloop.formats.patents.patent import Patent, patent_documents
from arcloop.formats.sources import limits
from arcloop.formats.sources.source import Source
from arcloop.formats.sources.typography import as_typed, lowered, raised

_SECTIONS = {
    "ABST": BlockKind.FRONT,
    **dict.fromkeys(("GOVT", "PARN", "BSUM", "DRWD", "DETD"), BlockKind.PARAGRAPH),
    **dict.fromkeys(("CLMS", "DCLM"), BlockKind.CLAIM),
}
_GREEK = {unicodedata.name(letter).split()[-1].lower(): letter for letter in "αβγδεζηθικλμνξοπρστυφχψω"} | {
    "lambda": "λ",  # which Unicode spells without its b
    "mu": "µ",
}
_SIGNS = {
    **_GREEK,
    **{name.upper(): letter.upper() for name, letter in _GREEK.items()},
    **dict(
        pair.split("=")
        for pair in re.findall(
            r"\S+",
            "degree=° times=× div=÷ +-=± -+=∓ ltoreq=≤ gtoreq=≥ about=~ apprxeq=≈ congruent=≅ noteq=≠ ident=≡ infin=∞ "
            "multidot=· cndot=• circle-solid=● smallcircle=○ quadrature=□ fwdarw=→ rarw=← uparw=↑ dwnarw=↓ tbd=≡ "
            "revreaction=⇌ sym=⊕ crclbar=⊖ sqroot=√ increment=Δ ANG=Å permill=‰ prime=′ vertline=| sctn=§ RTM=® TM=™ "
            "COPYRGT=© [=[ ]=]",
        )
    ),
    "dbd": "=",
}
_SIGN = re.compile(rf"\.({'|'.join(map(re.escape, _SIGNS))})\.")
# A script ends at a space, which is then no space of the text's unless a word or a number follows.
_SCRIPT = re.compile(
    r"\.(sub|sup|s[bp]s[bp])\.([^\s.,;)]+(?:\.\d+)*)( (?=[A-Z]\w{0,8}\.su[bp]\.|[-),.;\]]|[A-Z][a-z]?(?:[A-Z]|\b)))?"
)
_DRAWING = re.compile(r"##\w+##")


def is_aps(head: str) -> bool:
    """Whether a text starts like such a file."""
    return bool(re.match(r"\s*(?:HHHHHT[^\r\n]*\s+)?PATN\s+WKU\s", head))


def read_aps(source: Source) -> Iterator[Document]:
    """Holds one patent in memory at a time."""
    return patent_documents(map(_patent, _fields_by_patent(source)), source)


def _fields_by_patent(source: Source) -> Iterator[list[tuple[str, list[str]]]]:
    fields: list[tuple[str, list[str]]] = []
    n_lines = 0
    for _, line in source.lines():
        name = line[:4].strip()
        if name == "PATN" and fields:
            yield fields
            fields, n_lines = [], 0
        if name == "PATN" or (name and fields):
            fields.append((name, []))
        if fields:
            fields[-1][1].append(line[5:].rstrip())
            n_lines += 1
            limits.require_sparse(n_lines, source.file.packed_size)
    yield from filter(None, [fields])


def _patent(fields: list[tuple[str, list[str]]]) -> Patent:
    number, section, blocks = "", "", list[Block]()
    for name, lines in fields:
        kind = _SECTIONS.get(section)
        if len(name) == 4:
            section = name
        elif name == "WKU":  # padded with zeros, and ending in a check digit
            number = "US" + re.sub(r"\A([A-Z]*)0+", r"\1", lines[0].strip()[:-1])
        elif name == "TTL":
            blocks.append(Block(BlockKind.FRONT, _text(lines)))
        elif name == "TBL" and kind:
            blocks.append(Block(BlockKind.TABLE, "\n".join(filter(None, (_text([line]) for line in lines)))))
        elif kind is BlockKind.CLAIM and name[:2] == "PA" and name != "PAR" and blocks and blocks[-1].kind is kind:
            blocks[-1] = Block(kind, f"{blocks[-1].text}\n{_text(lines)}")  # a clause of the claim
        elif kind and name[:2] in ("PA", "EQ", "FN"):
            blocks.append(
                Block(BlockKind.HEADING if name == "PAC" and kind is BlockKind.PARAGRAPH else kind, _text(lines))
            )
    return Patent(re.sub(r"\W", "", number)[:40], [block for block in blocks if block.text])


def _text(lines: list[str]) -> str:
    """A line of 80 columns may end in the middle of a chemical name, which is too long for any line."""
    words = [line.strip() for line in lines]
    is_cut = [len(line) >= 72 and len(line.split()) == 1 for line in words]
    text = "".join(line + ("" if cut or line.endswith("-") else " ") for line, cut in zip(words, is_cut, strict=True))
    text = _SIGN.sub(lambda match: _SIGNS[match[1]], _DRAWING.sub("", text))
    return as_typed(_SCRIPT.sub(_script, text))


def _script(match: re.Match[str]) -> str:
    if match[1] != "sup":
        return lowered(match[2])
    before, after = match.string[match.start() - 1 : match.start()], match.string[match.end() : match.end() + 1]
    has_unit = before.isdigit() and after.isalpha()  # as in 10^-3 M, where the space is the text's own
    return raised(match[2]) + (match[3] or "") * has_unit
