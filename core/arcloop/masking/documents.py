"""One document with its identifiers masked, in its text and in all that its annotations say."""

from collections.abc import Container, Sequence
from dataclasses import replace
from functools import lru_cache

from arcloop.document import Document, Mention, Span
from arcloop.formats.brat.masking import with_lines_moved
from arcloop.masking.placeholders import placeholder_word, placeholders
from arcloop.masking.replacement import Replacement
from arcloop.packs.identifiers import Identifiers
from arcloop.predicting.identifiers import Repeats, with_repeats


class Mask:
    """The identifiers of one text, and their repeats. It masks any annotated version of that text."""

    def __init__(self, rules: Identifiers, text: str, found: Sequence[Mention], spared: Container[Span] = ()) -> None:
        self._rules = rules
        self.identifiers = with_repeats(rules, text, found, spared)
        self._repeats = Repeats(rules, [(text[m.start : m.end], m) for m in self.identifiers])
        spans = (mention.fragments[0] for mention in self.identifiers)
        self.replacement = Replacement(text, zip(spans, placeholders(rules, text, self.identifiers), strict=True))
        self._masked_words = lru_cache(maxsize=None)(self._mask_words)

    def _mask_words(self, words: str) -> str:
        """A note or a value, less the text's identifiers and any that a pattern finds. Digits alone may be a code."""
        rules = self._rules
        found = [*self._repeats.within(words), *(() if words.isdigit() else rules.matches(words))]
        stretches = ((Span(m.start, m.end), m.label) for m in with_repeats(rules, words, found)) if found else ()
        placed = ((span, f"[{placeholder_word(rules, label, words[slice(*span)])}]") for span, label in stretches)
        return Replacement(words, placed).text

    def applied(self, document: Document, *, keeps_notes: bool = False) -> Document:
        """A mention inside an identifier is left out with its arcs, and so is a value that holds an identifier."""
        blank = replace(document, text=self.replacement.text, mentions=(), relations=(), remainder=None)
        if document.remainder:
            return with_lines_moved(
                document, blank, self.replacement.moved, self._masked_words, keeps_notes=keeps_notes
            )
        if not document.is_labelled:
            return blank
        moved = {(m.id, m): self._moved(m) for m in document.mentions}
        ends = ((arc, moved[arc.source.id, arc.source], moved[arc.target.id, arc.target]) for arc in document.relations)
        arcs = [replace(arc, source=source, target=target) for arc, source, target in ends if source and target]
        return blank.annotated(filter(None, moved.values()), (arc for arc in arcs if arc.source != arc.target))

    def _moved(self, mention: Mention) -> Mention | None:
        if not (fragments := self.replacement.moved(mention.fragments)):
            return None
        values = {name: value for name, value in mention.all_attributes.items() if self._masked_words(value) == value}
        return replace(mention, fragments=fragments).with_attributes(values)
