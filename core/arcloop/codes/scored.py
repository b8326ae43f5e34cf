"""A suggested code with its own score.

The score is the chance that the code is right if the span is. A taught phrase's rises with each use that agrees. Codes
that share a term divide its score. Where the model and the list disagree, the likelier code wins with a lower score. An
acronym that the text defines scores nearly as its long form.
"""

from typing import NamedTuple

from arcloop.document import CODE, Mention

TAUGHT = 0.95  # the score of a phrase that a coder was taught once


class Coded(NamedTuple):
    """`score` is the chance that the code is right, if the mention's span is."""

    code: str
    score: float


def with_code(mention: Mention, coded: Coded | None) -> Mention:
    """The mention with this code and score, or with neither."""
    if coded is None:
        return mention.with_attributes(mention.attributes)
    return mention.with_attributes({**mention.attributes, CODE: coded.code}, {CODE: coded.score})


def code_of(mention: Mention) -> Coded | None:
    """The mention's code. One without a score counts as a coin toss."""
    return Coded(mention.code, mention.attribute_scores.get(CODE, 0.5)) if mention.code else None
