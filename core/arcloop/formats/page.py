"""One self-contained web page that shows mentions, arcs and codes. It has no script, and fetches nothing."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from html import escape
from itertools import pairwise
from pathlib import Path

from arcloop.document import FLAG, Document, Mention
from arcloop.formats.brat.conf import COLOURS
from arcloop.formats.entry import Parsed
from arcloop.formats.options import WriteOptions
from arcloop.problems.untyped import untyped

_STYLE = """
body{font:16px/1.5 system-ui,sans-serif;color:#212529;max-width:62rem;margin:2rem auto;padding:0 1rem}
article{border-top:1px solid #ced4da;padding:.5rem 0 1.5rem;content-visibility:auto;contain-intrinsic-size:auto 30rem}
h2{font-size:1.15rem;margin:.5rem 0}
dl{display:flex;flex-wrap:wrap;gap:0 1.2rem;margin:0;font-size:.85rem}
dl div{display:flex;gap:.3rem}dt{color:#666}dd{margin:0}
.text{white-space:pre-wrap;overflow-wrap:anywhere;line-height:2}
mark{color:inherit;background:color-mix(in srgb,var(--c) 16%,white);border-bottom:2px solid var(--c)}
mark.nested{background:color-mix(in srgb,var(--c) 36%,white)}
.tag{font-size:.68rem;color:white;background:var(--c);border-radius:3px;padding:1px 4px;margin-left:2px;
user-select:none;white-space:nowrap;scroll-margin:40vh}
.tag:target{outline:3px solid #fab005}
table{border-collapse:collapse;font-size:.85rem}th{text-align:left;color:#666;font-weight:500}
td,th{padding:.15rem 1.2rem .15rem 0;border-bottom:1px solid #e9ecef;vertical-align:top}a{color:#1864ab}
.none{color:#666;font-style:italic}
""" + "".join(f".c{number}{{--c:{colour}}}" for number, colour in enumerate(COLOURS))
_HEAD = f"""<!DOCTYPE html>
<html><head><meta charset="utf-8"><meta name="generator" content="Arcloop">
<meta name="viewport" content="width=device-width,initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>{_STYLE}</style>"""


def write_page(items: Iterable[Parsed], path: Path, options: WriteOptions) -> None:
    """Each document's own columns, its text with the mentions marked and numbered, and a table of its arcs."""
    colours: dict[str, int] = {}
    with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
        file.write(f"{_HEAD}<title>{escape(path.stem)}</title></head><body><h1>{escape(path.stem)}</h1>\n")
        for number, item in enumerate(items, 1):
            if n_other := item.n_other_lines:
                options.problems.append(
                    untyped(item.entry.name, f"the page cannot show {n_other} line(s) of events or notes.")
                )
            for mention in item.document.mentions:
                colours.setdefault(mention.label, len(colours) % len(COLOURS))
            file.writelines(_Article(item.document, number, colours).parts(is_labelled=item.entry.ann is not None))
        file.write("</body></html>\n")


class _Article:
    def __init__(self, document: Document, number: int, colours: dict[str, int]) -> None:
        self.document, self.number, self.colours = document, number, colours
        self.places = {(mention.id, mention): place for place, mention in enumerate(document.mentions, 1)}

    def parts(self, *, is_labelled: bool) -> Iterator[str]:
        document = self.document
        yield f"<article><h2>{escape(document.name)}</h2><dl>"
        for name, value in document.metadata.items():
            if value not in ("", None):
                yield f"<div><dt>{escape(name)}</dt><dd>{escape(str(value))}</dd></div>"
        yield '</dl><p class="text">'
        yield from self.marked_text()
        yield "</p>"
        if not document.mentions:
            yield f'<p class="none">{"No mentions." if is_labelled else "Not annotated."}</p>'
        if document.relations:
            yield "<table><tr><th>From</th><th>Arc</th><th>To</th></tr>"
            for arc in document.relations:
                cells = self.link(arc.source), f"{escape(arc.label)}&nbsp;→", self.link(arc.target)
                yield f"<tr><td>{'</td><td>'.join(cells)}</td></tr>"
            yield "</table>"
        yield "</article>\n"

    def marked_text(self) -> Iterator[str]:
        """The text is cut at every fragment's ends, so that mentions may nest or cross."""
        text, mentions = self.document.text, self.document.mentions
        opening: dict[int, list[int]] = defaultdict(list)
        closing: dict[int, list[int]] = defaultdict(list)
        for index, mention in enumerate(mentions):
            for start, end in mention.fragments:
                opening[start].append(index)
                closing[end].append(index)
        covering: dict[int, None] = {}
        for start, end in pairwise(sorted({0, len(text), *opening, *closing})):
            covering |= dict.fromkeys(opening[start])
            piece = escape(text[start:end], quote=False)
            if covering:
                innermost = mentions[next(reversed(covering))]
                depth = " nested" if len(covering) > 1 else ""
                piece = f'<mark class="c{self.colours[innermost.label]}{depth}">{piece}</mark>'
            yield piece
            for index in reversed(closing[end]):
                covering.pop(index, None)
                yield self.tag(mentions[index], is_last=end == mentions[index].end)

    def tag(self, mention: Mention, *, is_last: bool) -> str:
        """An earlier fragment shows only the mention's number."""
        place, colour = self.places[mention.id, mention], self.colours[mention.label]
        if not is_last:
            return f'<span class="tag c{colour}">{place}…</span>'
        values = [name if value == FLAG else f"{name}: {value}" for name, value in mention.attributes.items()]
        words = " · ".join([f"{place} {mention.label}", *filter(None, [mention.code]), *values])
        score = "" if mention.score is None else f' title="score {mention.score:.2f}"'
        return f'<span class="tag c{colour}" id="d{self.number}m{place}"{score}>{escape(words)}</span>'

    def link(self, mention: Mention) -> str:
        place = self.places[mention.id, mention]
        return f'<a href="#d{self.number}m{place}">{place}</a> {escape(self.document.text_of(mention))}'
