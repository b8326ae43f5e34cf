"""Names that mean the same in every config, so that an export can be read without the config that made it."""

import hashlib
import re
from collections.abc import Collection

from arcloop.attributes import ASSERTION, NEGATED, SPECULATED
from arcloop.formats import chemu

FRAGMENT_LABEL, PART_ARC = "FRAGMENT", "+part"

# An arc's colour depends on the length of its name (see style.py), so each of these has another.
CHEMISTRY_ARCS = {
    "rxn": "REACTION_ASSOCIATED",
    "same": "COREFERENCE",
    "workup": "WORK_UP",
    "changed": "TRANSFORMED",
    "contains": "CONTAINED",
}
# As release 0.1.0 wrote them. Projects and exports still hold them.
FORMER_CHEMISTRY_ARCS = dict(zip(("coref", "transf", "react", "workup", "in"), chemu.RELATIONS, strict=True))
CLINICAL_ARCS = {
    "has": "Experiences",
    "overlap": "Overlap",
    "site of": "Location_of",
    "before": "Before",
    "after": "After",
    "qual": "Has_Quantifier_or_Qualifier",
    "used for": "Used_for",
    "causes": "Causes",
    "no": "Negation",
    "maybe": "Speculation",
    "lasts": "Has_Duration_or_Interval",
    "value": "Has_Result_or_Value",
    "with": "Combined_with",
    "dose": "Has_Dose_or_Strength",
    "route": "Has_Route_or_Mode",
    "age": "Has_Age",
    "freq": "Has_Frequency",
    "form": "Has_Drug_Form",
}
TUMOUR_LABEL = "MORFOLOGIA_NEOPLASIA"
CLINICAL_ONLY_LABELS = frozenset({"DISO", "PROC", "LIVB", "Neg_cue", "Quantifier_or_Qualifier"})

# The values that change what a mention means, and their attributes. They stand on the span, as extra labels.
SPAN_VALUES = {
    NEGATED: ASSERTION,
    SPECULATED: ASSERTION,
    "Hypothetical": ASSERTION,
    "Contraindicated": ASSERTION,
    "History_of": "Status",
    "Family_history_of": "Status",
    "Future": "Status",
}
# Any other extra label is stored as "name=value", under an alias.
BETWEEN_NAME_AND_VALUE = "="
# Goes before an attribute's name where another tag of the config is called that.
TAG_PREFIX = "attribute-"

# In a tag's name: a word for a code, or what is coded in the systems that hospitals use.
_CODE_TAG = re.compile(r"c[oó]d|^icd|^cie|mor(?:f|ph)o|snomed|sctid|umls|loinc|meddra|^cui$", re.IGNORECASE)

PRESENT_ARCS = {full: short for short, full in (CHEMISTRY_ARCS | CLINICAL_ARCS).items()}
_MAX_ARC_NAME = 6  # longer names cover the text


def short_forms(label: str) -> list[str]:
    """An arc's possible names on screen, best first. They depend on no other label."""
    digest = hashlib.sha256(label.encode()).hexdigest()
    stem = label.lower().removeprefix("+")
    made = [stem[:_MAX_ARC_NAME], stem[: _MAX_ARC_NAME - 2] + digest[:2], stem[:2] + digest[:8]]
    return [PRESENT_ARCS[label], *made] if label in PRESENT_ARCS else made


def former_arcs(full_names: Collection[str]) -> dict[str, str]:
    """From each name on screen that release 0.1.0 gave to one of chemistry's arcs among these, to the full name."""
    return {short: full for short, full in FORMER_CHEMISTRY_ARCS.items() if full in full_names}


def assertion_spelt(label: str) -> tuple[str, str] | None:
    """The attribute and value that an extra label stands for if it is spelt `negated` or `speculated`."""
    return (ASSERTION, label.capitalize()) if label.capitalize() in (NEGATED, SPECULATED) else None


def is_code_tag(name: str) -> bool:
    """Whether a per-region TextArea or Taxonomy of this name holds codes."""
    return bool(_CODE_TAG.search(name))
