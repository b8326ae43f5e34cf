"""More training text from the same documents, by swapping mentions that play the same role."""

import random
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace

from arcloop.document import Document, Mention, Span


def _roles(document: Document) -> dict[Mention, Hashable]:
    """For each continuous mention that touches no other: its label, attributes, arcs' labels and case."""
    arcs: dict[Mention, set[tuple[str, bool]]] = defaultdict(set)
    for arc in document.relations:
        arcs[arc.source].add((arc.label, True))
        arcs[arc.target].add((arc.label, False))
    cover = Counter(place for mention in document.mentions for place in range(mention.start, mention.end))
    return {
        mention: (
            mention.label,
            frozenset(mention.attributes.items()),
            frozenset(arcs[mention]),
            document.text[mention.start : mention.start + 2].istitle(),
        )
        for mention in document.mentions
        if mention.label not in document.unchecked
        and len(mention.fragments) == 1
        and all(cover[place] == 1 for place in range(mention.start, mention.end))
    }


class Swapper:
    """Holds the documents' mentions by role, to draw from."""

    def __init__(self, documents: Sequence[Document], share: float) -> None:
        self.share = share
        self.stock: dict[Hashable, list[tuple[str, str | None]]] = defaultdict(list)
        self.roles = {id(document): _roles(document) if share else {} for document in documents}
        for document in documents:
            for mention, role in self.roles[id(document)].items():
                self.stock[role].append((document.text_of(mention), mention.code))

    def varied(self, document: Document, rng: random.Random) -> Document:
        """One of the documents given at the start, with about `share` of its mentions swapped."""
        roles = self.roles[id(document)]
        swaps = {m: rng.choice(self.stock[role]) for m, role in roles.items() if rng.random() < self.share}
        if not swaps:
            return document
        parts, ends, shifts = [], [0], [0]
        for mention in sorted(swaps, key=lambda mention: mention.start):
            parts += [document.text[ends[-1] : mention.start], swaps[mention][0]]
            ends.append(mention.end)
            shifts.append(shifts[-1] + len(parts[-1]) - (mention.end - mention.start))

        def moved(span: Span) -> Span:
            return Span(*(offset + shifts[bisect_right(ends, offset) - 1] for offset in span))

        mentions = {
            m: replace(m, fragments=tuple(map(moved, m.fragments)), code=swaps[m][1] if m in swaps else m.code)
            for m in document.mentions
        }
        relations = [
            replace(arc, source=mentions[arc.source], target=mentions[arc.target]) for arc in document.relations
        ]
        return replace(document, text="".join(parts) + document.text[ends[-1] :]).annotated(
            mentions.values(), relations
        )
