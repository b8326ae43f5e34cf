"""Names that mean the same in every config, so that an export can be read without the config that made it."""

import hashlib
import re
from collections.abc import Collection

from arcloop.attributes import ASSERTION, NEGATED, SPECULATED
from arcloop.packs.known import all_packs, all_palettes
from arcloop.predicting.assertion_names import is_spelt, kind_named
from arcloop_labelstudio.config.texts import attribute_value

FRAGMENT_LABEL, PART_ARC = "FRAGMENT", "+part"

# Without the script, a region's id is all of it that a style can see. So a doubtful one's begins with the first of
# these, and the second goes before the name of each look that its values call for.
DOUBT_PREFIX, BEFORE_LOOK = "doubt", "--looks-"

# In configs of release 0.2.0, an extra label that is not among `span_values` is stored as "name=value", under an alias.
BETWEEN_NAME_AND_VALUE = "="
# Goes before an attribute's name where another tag of the config is called that.
TAG_PREFIX = "attribute-"

# In a tag's name: a word for a code, or a system that hospitals use. Packs add their own.
_CODE_TAG = "cod|^icd|snomed|sctid|umls|loinc|meddra|^cui$"
_MAX_ARC_NAME = 6  # longer names cover the text


def span_values() -> dict[str, str]:
    """From each value that stands on the span under its own name, as an extra label, to its attribute."""
    found = {NEGATED: ASSERTION, SPECULATED: ASSERTION}
    return found | {value: name for palette in all_palettes() for value, name in palette.span_values.items()}


def present_arc(label: str) -> str | None:
    """The name on screen that a palette has for an arc."""
    return next((short for palette in all_palettes() for short, full in palette.arcs.items() if full == label), None)


def short_forms(label: str) -> list[str]:
    """An arc's possible names on screen, best first. They depend on no other label."""
    digest = hashlib.sha256(label.encode()).hexdigest()
    stem = label.lower().removeprefix("+")
    made = [stem[:_MAX_ARC_NAME], stem[: _MAX_ARC_NAME - 2] + digest[:2], stem[:2] + digest[:8]]
    return [present, *made] if (present := present_arc(label)) else made


def former_arcs(full_names: Collection[str]) -> dict[str, str]:
    """From each name on screen that a palette once gave to one of these arcs, to the full name."""
    return {
        short: full for palette in all_palettes() for short, full in palette.former_arcs.items() if full in full_names
    }


def assertion_spelt(label: str, *, among_values: bool = False) -> tuple[str, str] | None:
    """The attribute and value that an extra label stands for, if it is `negated` or the like in a pack's language.

    `among_values` takes words too that may name a mention elsewhere, such as "family" and "present".
    """
    if label.capitalize() in (NEGATED, SPECULATED):
        return ASSERTION, label.capitalize()
    for own in (pack.assertions for pack in all_packs() if pack.assertions):
        if among_values or is_spelt(label, own.extra_labels):
            if kind := kind_named(label, own, or_topic=False):
                return kind.value[0], attribute_value((label,))
            if is_spelt(label, own.affirmed):
                return ASSERTION, attribute_value((label,))
    return None


def plain_id(id_: str) -> str:
    """A region's id without its looks."""
    return id_.partition(BEFORE_LOOK)[0]


def code_tag_pattern() -> str:
    """Finds, in any letter case, what marks a tag's name as that of one for codes. The script uses it too."""
    return "|".join([_CODE_TAG, *(tag for pack in all_packs() for tag in pack.code_tags)])


def are_assertions(labels: Collection[str]) -> bool:
    """Whether a group holds nothing else, and at least one that can be no mention's label."""
    return any(map(assertion_spelt, labels)) and all(assertion_spelt(label, among_values=True) for label in labels)


def is_code_tag(name: str) -> bool:
    """Whether a per-region TextArea or Taxonomy of this name holds codes."""
    return bool(re.search(code_tag_pattern(), name, re.I))
