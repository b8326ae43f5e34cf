"""Codes and attributes for mentions that an annotator has just marked, from the sources that suggestions have."""

from collections.abc import Callable, Sequence

from arcloop.document import Document
from arcloop_projects.suggesting.suggester import Suggester

Qualify = Callable[[Sequence[Document]], list[Document]]  # as `Model.qualify`


def qualified(document: Document, suggester: Suggester, qualify: Qualify | None) -> Document:
    """The document's own mentions and no others, after the model, the terminology and memory in turn."""

    def adopted(before: Document, after: Document) -> Document:
        return before.with_mentions({mention: mention for mention in after.mentions})

    if qualify:
        [document] = qualify([document])
    document = adopted(document, suggester.with_terms(document))
    return adopted(document, suggester.remembered(document, None))
