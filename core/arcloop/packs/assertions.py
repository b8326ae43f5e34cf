"""What a pack knows of assertions: whether a text denies a mention, doubts it, or says it of a relative."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from typing import Protocol

from arcloop.attributes import ASSERTION, EXPERIENCER, FAMILY_MEMBER, HYPOTHETICAL, NEGATED, SPECULATED
from arcloop.document import Mention

CLASSIFIER_FILE = "assertions.safetensors"  # in a pack's folder for them, or in that of a model with its own
REHEARSAL_FILE = "rehearsal.jsonl.gz"
LEARNT_AS = "learnt_as"  # in a relabelled model's `about`: from each label to the name that its classifier knows


class AssertionKind(Enum):
    """What a text may say of a mention, under its usual attribute and value. The first three exclude each other."""

    NEGATED = ASSERTION, NEGATED
    SPECULATED = ASSERTION, SPECULATED
    HYPOTHETICAL = ASSERTION, HYPOTHETICAL
    RELATIVE = EXPERIENCER, FAMILY_MEMBER


CERTAINTIES = (AssertionKind.NEGATED, AssertionKind.SPECULATED, AssertionKind.HYPOTHETICAL)
USUAL_ATTRIBUTES = {ASSERTION: (NEGATED, SPECULATED), EXPERIENCER: (FAMILY_MEMBER,)}
Chances = Mapping[AssertionKind, float]  # one that is left out has none


class Classifier(Protocol):
    """It reads the text round each mention, so the answer for one does not depend on which others are marked."""

    def classify(self, text: str, mentions: Sequence[Mention]) -> list[Chances]:
        """For each mention, in order."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Assertions:
    """Patterns are for whole words or names, in lower case without accents."""

    folder: Path  # with CLASSIFIER_FILE, and REHEARSAL_FILE: labelled texts that keep it from forgetting
    terms_of_use: str  # of the classifier, which pass to one that goes on from it
    classifier: Callable[[], Classifier]  # the pack's own, loaded once
    is_foreign: Callable[[str], bool]  # whether a text is plainly in another language
    # From each kind of cue to its words. A passage without one is not read. The network learns what each kind does.
    cues: Mapping[str, str]
    other_words: Mapping[str, str]  # kinds that it is told of too, which alone call for no reading
    headings: str  # of the sections of a note
    names: Mapping[AssertionKind, str]  # what schemas call a mention of which this is said, such as "negated"
    topics: Mapping[AssertionKind, str]  # what they call the matter itself, such as "negation"
    extra_labels: str  # those of `names` that can be no label of a mention by themselves
    attributes: str  # what they call an attribute whose values are such names
    # What they call a mention that is affirmed, one that is the patient's own, and the answers to a topic.
    affirmed: str
    own: str
    yes: str
    no: str
