"""The user's terminology: the codes that may be given, and the terms that name them."""

from collections.abc import Iterable, Mapping, Sequence

from arcloop.codes.icdo import broader_codes
from arcloop.document import CODE, Document, Mention
from arcloop.errors import Problem
from arcloop.models.config import Schema


class Terminology:
    """Codes, each with its name and then its synonyms. A code may have no term at all."""

    def __init__(
        self,
        terms: Mapping[str, Sequence[str]],
        labels: Mapping[str, str] | None = None,
        problems: Iterable[Problem] = (),
    ) -> None:
        self.labels = dict(labels or {})  # the mention label of a code's terms, where the user gave one
        self.terms = {code: tuple(own) for code, own in terms.items()}
        self.problems = tuple(problems)  # what was wrong in its file

    def __contains__(self, code: object) -> bool:
        return code in self.terms

    def __len__(self) -> int:
        return len(self.terms)

    def applied(self, document: Document, schema: Schema) -> Document:
        """A model's suggestions, with no code from outside the terminology."""
        return document.with_mentions({m: self._within(m) for m in document.mentions if m.code})

    def _within(self, mention: Mention) -> Mention:
        listed = next((code for code in broader_codes(mention.code or "") if code in self), None)
        return mention.with_attributes({**mention.attributes, CODE: listed} if listed else mention.attributes)
