"""A project's borrowed labels: those of its setting and its config, and the matches that were found in its gold."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from arcloop.attributes import Attribute
from arcloop.borrowing.loans import Loan, loans_for, names_in, read_loans, renamings, spelt
from arcloop.borrowing.matches import Match
from arcloop.errors import ModelError
from arcloop.models.catalogue import find_model, fitting_starter, starters
from arcloop.models.config import Schema
from arcloop.models.former_names import FormerNames
from arcloop.models.manifest import read_manifest
from arcloop.models.renaming import Renaming
from arcloop.settings import ProjectSettings
from arcloop.text.labels import LabelKind, LabelName, Spellings
from arcloop_labelstudio.config.reader import LabelConfig
from arcloop_projects.store.records import Project


def given_model(own: ProjectSettings, config: LabelConfig) -> str | None:
    """The project's `model`, else a starter that fits its labels, or did before they were renamed."""
    former, mentions, arcs = config.former, config.mention_labels.values(), config.relation_labels.values()
    name = own.model or fitting_starter([*mentions, *former.mentions], [*arcs, *former.arcs])
    return None if name == "none" else name


def schema_of(config: LabelConfig) -> Schema:
    """What the config offers."""
    labels = tuple(dict.fromkeys(config.mention_labels.values()))
    return Schema(
        mention_labels=labels,
        relation_labels=tuple(dict.fromkeys(config.relation_labels.values())),
        attributes=tuple(Attribute(name=name, values=own, labels=labels) for name, own in config.attributes.items()),
    )


def _present_names(config: LabelConfig) -> dict[str, str]:
    former = config.former
    values = ((name, old, new) for name, own in former.values.items() for old, new in own.items())
    named = {key: f"{name}.{new}" for name, old, new in values for key in (old, f"{name}.{old}")}
    return named | former.arcs | former.mentions


def _renamed(name: LabelName, former: FormerNames) -> LabelName | None:
    """What `relabel` has made of the project's namesake of a lender's name, if anything."""
    tables = {
        LabelKind.MENTION: former.mentions,
        LabelKind.ARC: former.arcs,
        LabelKind.VALUE: former.values.get(name.attribute, {}),
    }
    table = tables.get(name.kind, {})
    return name._replace(name=table[old]) if (old := Spellings(table).get(name.name)) else None


def _relabelled(loans: Sequence[Loan], config: LabelConfig, given: str | None) -> list[Loan]:
    """The loans, and others for what was given unasked, by its name, until `relabel` changed that."""
    found = list(loans)
    for lender in dict.fromkeys(filter(None, [given, *(loan.lender for loan in loans)])):
        manifest = read_manifest(find_model(lender))
        if any(spec.kind != "joint" for spec in manifest.members):  # it cannot lend, so the suggester renames
            continue
        asked = {name for loan in loans if loan.lender == lender for name in spelt(loan.source, manifest.labels)[:1]}
        unasked = [
            name
            for name in names_in(manifest.labels)
            if name not in asked and (lender == given or name.kind is not LabelKind.MENTION)
        ]
        moved = {name: new for name in unasked if (new := _renamed(name, config.former))}
        targets = {*map(str, moved.values()), *(loan.label for loan in loans)} & {*_present_names(config).values()}
        merged = {name: name for name in unasked if str(name) in targets and name.kind is not LabelKind.ATTRIBUTE}
        others = {loan.label for loan in found if loan.lender != lender}
        found += [Loan(str(new), lender, str(name)) for name, new in (merged | moved).items() if str(new) not in others]
    return found


def set_loans(own: ProjectSettings, config: LabelConfig) -> list[Loan]:
    """Those of the setting `labels`, which may call an arc by its name on screen, and anything by a former name."""
    ours, on_screen = schema_of(config), _present_names(config) | config.mention_labels | config.relation_labels
    return [
        loan if spelt(loan.label, ours) else loan._replace(label=on_screen.get(loan.label, loan.label))
        for loan in read_loans(own.labels)[0]
    ]


def _asked(own: ProjectSettings, config: LabelConfig) -> list[Loan]:
    """The setting outranks the config. What it says of a label that has since left the config is passed over."""
    ours = schema_of(config)
    loans = [loan for loan in set_loans(own, config) if spelt(loan.label, ours)]
    taken = {spelt(loan.label, ours)[0] for loan in loans}
    for label, sources in config.borrowed:
        if taken.isdisjoint(spelt(label, ours)[:1]):
            loans += (named := loans_for(label, sources))
            if unknown := {loan.lender for loan in named} - starters().keys():  # a config may name no folder
                raise ModelError(
                    f"The labelling config borrows {label} from {min(unknown)!r}, which is no starter. "
                    f"The starters are: {', '.join(starters())}."
                )
    return _relabelled(loans, config, given_model(own, config)) if config.former else loans


def _lent(loans: Sequence[Loan], config: LabelConfig, given: str | None) -> dict[str, Renaming]:
    names = dict.fromkeys(filter(None, [given, *(loan.lender for loan in loans)]))
    return renamings(loans, schema_of(config), {name: read_manifest(find_model(name)).labels for name in names}, given)


def _given_names(lent: Iterable[Renaming]) -> set[str]:
    return {
        name
        for own in lent
        for name in (
            *own.mentions.values(),
            *own.arcs.values(),
            *(".".join(pair) for values in own.values.values() for pair in values.values()),
        )
    }


def stored_matches(project: Project | None) -> tuple[Match, ...]:
    """As the backend last found them."""
    found = ((project and project.matches) or {}).get("found", ())
    return tuple(Match(tuple(Loan(*loan) for loan in loans), *counts) for loans, *counts in found)


def open_matches(own: ProjectSettings, config: LabelConfig, matches: Sequence[Match]) -> list[Match]:
    """Those for labels that no model gives yet, and that agree with what the lead has borrowed."""
    if not matches:
        return []
    loans, given, kept = _asked(own, config), given_model(own, config), []
    names = _given_names(_lent(loans, config, given).values())
    for match in matches:
        if match.loans[0].label not in names:
            with suppress(ModelError):
                names = _given_names(_lent([*loans, *match.loans], config, given).values())
                loans += match.loans
                kept.append(match)
    return kept


def lent_to(own: ProjectSettings, config: LabelConfig, matches: Sequence[Match] = ()) -> dict[str, Renaming]:
    """By lender, what the project borrows, with its given model among the lenders. Empty if it borrows nothing."""
    if not own.labels and not config.borrowed and not config.former:
        return {}
    accepted = open_matches(own, config, matches) if read_loans(own.labels)[1] else []
    loans = [*_asked(own, config), *(loan for match in accepted for loan in match.loans)]
    return _lent(loans, config, given_model(own, config)) if loans else {}


def with_loans(setting: str | None, loans: Iterable[Loan]) -> str:
    """The setting `labels` with these too."""
    return ",".join(filter(None, [setting, *map(str, loans)]))


def require_shared_label(own: ProjectSettings, config: LabelConfig) -> None:
    """Raises ModelError if the project's `model` would suggest nothing."""
    if not own.model or own.model == "none" or own.model in lent_to(own, config):
        return
    theirs, ours = read_manifest(find_model(own.model)).labels.mention_labels, schema_of(config).mention_labels
    if ours and {label.casefold() for label in ours}.isdisjoint(label.casefold() for label in theirs):
        raise ModelError(
            f"{Path(own.model).name} shares no label with the project, so it would suggest nothing. It has "
            f"{', '.join(theirs)}, and the project has {', '.join(ours)}. Where two mean the same, borrow it, as in "
            f"labels={ours[0]}={own.model}:LABEL. Or let Arcloop find such pairs: `arcloop set labels=auto`."
        )
