"""The public Python API.

>>> from arcloop.api import load
>>> document = load("oncology-es").annotate("La biopsia confirma un melanoma.")
>>> [(document.text_of(mention), mention.code) for mention in document.mentions]
[('melanoma', '8720/3')]
"""

import warnings
from collections.abc import Iterable
from pathlib import Path

from pydantic import ValidationError

from arcloop.codes.reader import read_terminology
from arcloop.document import Document, Mention, Relation, Span
from arcloop.errors import ArcloopError, FormatError
from arcloop.formats.brat.remainder import ann_of
from arcloop.models.catalogue import find_model
from arcloop.models.config import Thresholds
from arcloop.neural.sources import load_suggester
from arcloop.predicting.suggester import Suggester
from arcloop.system.json_input import first_fault
from arcloop.text.decoding import checked_encoding

__all__ = ["Annotator", "ArcloopError", "Document", "Mention", "Relation", "Span", "load", "to_brat"]


class Annotator:
    """A loaded model. Make one with `load`."""

    def __init__(self, suggester: Suggester) -> None:
        self.suggester = suggester

    def annotate(self, text: str) -> Document:
        """The text, of any length, with the mentions and arcs that the model finds in it."""
        return self.annotate_all([text])[0]

    def annotate_all(self, texts: Iterable[str]) -> list[Document]:
        """In order. The texts are batched by length, which is faster than one by one."""
        listed = [None] if isinstance(texts, str) else list(texts)
        documents = [Document(text=text) for text in listed if isinstance(text, str)]
        if len(documents) != len(listed):
            raise TypeError("annotate takes one str, and annotate_all an iterable of them.")
        return self.suggester.annotate(documents)


def load(
    model: str | Path,
    *,
    device: str = "auto",
    mention_threshold: float | None = None,
    relation_threshold: float | None = None,
    terminology: str | Path | None = None,
    encoding: str | None = None,
) -> Annotator:
    """Load a starter by name, or a model folder. A threshold is the least score that is suggested.

    `terminology` is a table of the codes that may be given. Each of its rows that is left out gives a warning.
    `encoding` is the table's, if that is not UTF-8. What is given replaces an exported model's own.
    """
    try:
        thresholds = Thresholds(mention=mention_threshold, relation=relation_threshold)
    except ValidationError as error:
        raise FormatError(f"The threshold for a {first_fault(error)}") from None
    terms = (
        None if terminology is None else read_terminology(Path(terminology), encoding and checked_encoding(encoding))
    )
    for problem in terms.problems if terms is not None else ():
        warnings.warn(str(problem), stacklevel=2)
    return Annotator(load_suggester(find_model(model), device, thresholds, terms))


def to_brat(document: Document) -> str:
    """The content of the document's .ann file."""
    return ann_of(document)
