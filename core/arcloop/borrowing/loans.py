"""Which labels a project borrows: as the lead writes them, and as a renaming of each lender's."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from difflib import get_close_matches
from typing import NamedTuple

from arcloop.attributes import split_value
from arcloop.errors import ModelError
from arcloop.models.config import Schema
from arcloop.models.renaming import Renaming
from arcloop.text.labels import LabelKind, LabelName, brat_name

AUTO = "auto"  # in the setting `labels`: borrow whatever is found to match
_IN_WORDS = {
    LabelKind.MENTION: "a mention label",
    LabelKind.ARC: "an arc",
    LabelKind.ATTRIBUTE: "an attribute",
    LabelKind.VALUE: "an attribute's value",
}


class Loan(NamedTuple):
    """A name is a mention label, an arc, an attribute, or a value: "Assertion.Negated", or only "Negated"."""

    label: str  # the project's
    lender: str  # a starter or a model folder
    source: str  # the lender's

    def __str__(self) -> str:
        return f"{self.label}={self.lender}:{self.source}"


def loans_for(label: str, sources: str) -> list[Loan]:
    """From "STARTER:LABEL+OTHER". The lender may be repeated, and a comma or a bar may stand for the plus."""
    loans, lender = [], ""
    for part in filter(str.strip, re.split(r"[+|,;]", sources)):
        first, colon, rest = (piece.strip() for piece in part.partition(":"))
        lender, source = (first, rest) if colon else (lender, first)
        loans.append(Loan(label.strip(), lender, source))
    if not loans or not all(map(all, loans)):
        raise ModelError(
            f"{label.strip()}={sources.strip()} does not say what to borrow. Name your label, a starter and its label, "
            "as in YOURS=STARTER:LABEL."
        )
    return loans


def read_loans(setting: str | None) -> tuple[list[Loan], bool]:
    """The loans that the setting `labels` names, and whether it has AUTO."""
    parts = [part.strip() for part in re.split(r"[,;]", setting or "") if part.strip()]
    named = ",".join(part for part in parts if part.lower() != AUTO)
    pairs = (part.partition("=") for part in re.split(r",(?=[^,]*=)", named) if part)
    return [loan for label, _, sources in pairs for loan in loans_for(label, sources)], AUTO in map(str.lower, parts)


def names_in(schema: Schema) -> Iterator[LabelName]:
    """In the order in which a spelling is looked for."""
    yield from (LabelName(LabelKind.MENTION, label) for label in schema.mention_labels)
    yield from (LabelName(LabelKind.ARC, label) for label in schema.relation_labels)
    yield from (LabelName(LabelKind.ATTRIBUTE, attribute.name) for attribute in schema.attributes)
    for attribute in schema.attributes:
        singles = dict.fromkeys(single for value in attribute.values for single in split_value(value))
        yield from (LabelName(LabelKind.VALUE, single, attribute.name) for single in singles)


def _values(attribute: str, schema: Schema) -> list[LabelName]:
    return [name for name in names_in(schema) if name.attribute == attribute]


def spelt(spelling: str, schema: Schema) -> list[LabelName]:
    """All that it may mean, in any letter case, the exact ones first. An attribute with one value means that too."""
    found = []
    for name in names_in(schema):
        spellings = [name.name]
        if name.attribute:
            spellings += [f"{name.attribute}{mark}{name.name}" for mark in ".:/"]
            if len(_values(name.attribute, schema)) == 1:
                spellings.append(name.attribute)
        if brat_name(spelling).casefold() in (brat_name(each).casefold() for each in spellings):
            found.append(name)
    return sorted(found, key=lambda name: spelling not in (name.name, name.attribute))


def _same_values(theirs: Iterable[LabelName], ours: Sequence[LabelName]) -> dict[LabelName, LabelName]:
    return {source: own for source in theirs for own in ours if own.name.casefold() == source.name.casefold()}


def _lacking(owner: str, spelling: str, schema: Schema) -> ModelError:
    names = list(map(str, names_in(schema)))
    near = get_close_matches(spelling, names, n=1)
    return ModelError(
        f"{owner} has no {spelling}. " + (f"Is {near[0]} meant?" if near else f"It has: {', '.join(names)}.")
    )


def pairs_of(loan: Loan, ours: Schema, theirs: Schema) -> dict[LabelName, LabelName]:
    """From the lender's names to the project's: one pair, or for an attribute one for each value that both have."""
    if not (sources := spelt(loan.source, theirs)):
        raise _lacking(loan.lender, loan.source, theirs)
    if not (targets := spelt(loan.label, ours)):
        raise _lacking("The labelling config", loan.label, ours)
    alike = [(source, own) for own in targets for source in sources if own.kind is source.kind]
    for source, own in alike:
        if own.kind is not LabelKind.ATTRIBUTE:
            return {source: own}
        if shared := _same_values(_values(source.name, theirs), _values(own.name, ours)):
            return shared
    if alike:
        example = Loan(str(_values(alike[0][1].name, ours)[0]), loan.lender, str(_values(alike[0][0].name, theirs)[0]))
        raise ModelError(f"{loan}: the two attributes share no value. Borrow each value, as in {example}.")
    own_kind, their_kind = _IN_WORDS[targets[0].kind], _IN_WORDS[sources[0].kind]
    raise ModelError(f"{loan}: {loan.label} is {own_kind}, and {loan.source} is {their_kind}.")


def _namesakes(ours: Schema, theirs: Schema) -> dict[LabelName, LabelName]:
    own = {(name.kind, str(name).casefold()): name for name in names_in(ours) if name.kind is not LabelKind.ATTRIBUTE}
    return {name: own[key] for name in names_in(theirs) if (key := (name.kind, str(name).casefold())) in own}


def renamings(
    loans: Iterable[Loan], ours: Schema, lenders: Mapping[str, Schema], whole: str | None = None
) -> dict[str, Renaming]:
    """By lender, what it gives. Raises ModelError if the loans cannot all hold.

    Arcs and values that have the same name on both sides come unasked, and so do the mention labels of `whole`.
    """
    lent: dict[str, dict[LabelName, LabelName]] = {lender: {} for lender in lenders}
    lender_of: dict[LabelName, str] = {}
    for loan in loans:
        for source, own in pairs_of(loan, ours, lenders[loan.lender]).items():
            if (earlier := lent[loan.lender].setdefault(source, own)) != own:
                raise ModelError(f"{loan.lender}:{source} is borrowed as both {earlier} and {own}. Choose one.")
            if (other := lender_of.setdefault(own, loan.lender)) != loan.lender and own.kind is not LabelKind.VALUE:
                raise ModelError(f"{own} is borrowed from both {other} and {loan.lender}. Choose one.")
    found = {}
    for lender, pairs in lent.items():
        asked = bool(pairs)
        for source, own in _namesakes(ours, lenders[lender]).items():
            is_free = own not in lender_of or own.kind is LabelKind.VALUE
            if source not in pairs and is_free and (lender == whole or own.kind is not LabelKind.MENTION):
                pairs[source], lender_of[own] = own, lender
        if (renaming := _renaming(pairs)).mentions:
            found[lender] = renaming
        elif asked:
            raise ModelError(
                f"Arcs and attributes come with their mentions, so borrow a mention label of {lender} too."
            )
    return found


def _renaming(pairs: Mapping[LabelName, LabelName]) -> Renaming:
    values: dict[str, dict[str, tuple[str, str]]] = {}
    for source, own in pairs.items():
        if source.kind is LabelKind.VALUE:
            values.setdefault(source.attribute, {})[source.name] = own.attribute, own.name
    return Renaming(
        mentions={source.name: own.name for source, own in pairs.items() if source.kind is LabelKind.MENTION},
        arcs={source.name: own.name for source, own in pairs.items() if source.kind is LabelKind.ARC},
        values=values,
    )
