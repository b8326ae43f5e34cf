"""Learning attributes from one corpus and mentions from another."""

from collections.abc import Sequence
from dataclasses import replace

from arcloop.attributes import values_in_use
from arcloop.document import Document
from arcloop.errors import ModelError


def with_attribute_examples(gold: Sequence[Document], examples: Sequence[Document]) -> list[Document]:
    """Both as one training set, in which each is silent on what only the other was annotated for.

    The examples teach no mention or arc, and the gold teaches nothing of an attribute that it never uses.
    """
    if not examples:
        return list(gold)
    labels = {mention.label for document in gold for mention in document.mentions}
    if foreign := sorted({mention.label for document in examples for mention in document.mentions} - labels):
        raise ModelError(
            f"--attributes-from has labels that the training corpus lacks: {', '.join(foreign)}. "
            f"Give its mentions one of: {', '.join(sorted(labels))}."
        )
    in_gold, in_examples = set(values_in_use(gold)), set(values_in_use(examples))
    if not in_examples:
        raise ModelError("No mention in --attributes-from has an attribute, so there is nothing to learn from it.")
    untaught = labels | {arc.label for document in gold for arc in document.relations} | (in_gold - in_examples)
    return [
        *(replace(document, unchecked=document.unchecked | (in_examples - in_gold)) for document in gold),
        *(replace(document, relations=(), unchecked=frozenset(untaught)) for document in examples),
    ]
