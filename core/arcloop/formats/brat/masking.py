"""A document's BRAT lines for its masked text. A line is kept only if all that it says is understood."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from arcloop.document import Document, Span
from arcloop.formats.brat.reader import read_standoff
from arcloop.formats.brat.remainder import ann_of, read_ann
from arcloop.formats.brat.writer import drop_dependants, text_bound
from arcloop.formats.offsets import Counting


def with_lines_moved(
    document: Document,
    masked: Document,
    moved: Callable[[Iterable[Span]], tuple[Span, ...]],
    mask: Callable[[str], str],
    *,
    keeps_notes: bool,
) -> Document:
    """`masked` with the document's lines under their ids: events, equivalences and normalisations too.

    `moved` gives a mention's new place, if it has one, and `mask` takes the identifiers out of a note or a value.
    """
    standoff = read_standoff(document.text, ann_of(document))
    ids = {line.id for line in standoff.lines if line.kind}
    kept: dict[int, str] = {}
    for line in standoff.lines:
        fields, _, words = line.raw.strip("\ufeff\r ").removeprefix(line.id or "*").strip().partition("\t")
        if mention := standoff.mentions.get(line.number):
            if fragments := moved(mention.fragments):
                own = replace(mention, label=line.label, fragments=fragments)
                kept[line.number] = text_bound(line.id, own, masked.text, Counting())
        elif line.kind in ("", "T") or not line.references or not ids.issuperset(line.references):
            continue  # such as prose that has strayed into the file
        elif line.kind == "#" and line.number not in standoff.values:
            if keeps_notes:
                kept[line.number] = f"{line.id}\t{line.label} {line.references[0]}\t{mask(line.value)}"
        elif line.kind in "RE*":
            kept[line.number] = f"{line.id or '*'}\t{fields}"
        elif mask(value := " ".join(fields.split()[2:]) if line.kind == "N" else line.value) == value:
            kept[line.number] = f"{line.id}\t{fields}" + (f"\t{mask(words)}" if words else "")
    drop_dependants(standoff, kept)
    return read_ann(masked, "".join(f"{line}\n" for line in kept.values()))[0]
