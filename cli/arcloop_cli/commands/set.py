"""`arcloop set`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from arcloop_cli.options import Home, ProjectName

if TYPE_CHECKING:
    from arcloop.settings import ProjectSettings, Settings
    from arcloop_projects.store.records import Project


def _resolved(name: str, value: str, encoding: str | None) -> str:
    """Check what a value names, and make paths absolute: workers run in other folders."""
    from arcloop.borrowing.loans import AUTO, read_loans
    from arcloop.codes.reader import read_terminology
    from arcloop.errors import FormatError
    from arcloop.models.catalogue import find_model, starters
    from arcloop.models.manifest import check_model
    from arcloop.text.decoding import checked_encoding
    from arcloop_cli.terminal import note, warn
    from arcloop_projects.suggesting.borrowing import with_loans
    from arcloop_trainer.training.recipe import read_recipe

    if name == "model" and value != "none":
        check_model(find_model(value))
    elif name == "labels":
        loans, is_auto = read_loans(value)
        paths = {own.lender: str(find_model(own.lender).resolve()) for own in loans if own.lender not in starters()}
        return with_loans(
            AUTO if is_auto else None, (own._replace(lender=paths.get(own.lender, own.lender)) for own in loans)
        )
    elif name == "recipe" and value != "auto":
        read_recipe(value)
    elif name == "encoding":
        checked_encoding(value)
    elif name == "terminology":
        warn((terminology := read_terminology(Path(value), encoding)).problems)
        if terminology:
            note("To search these codes in the editor, run `arcloop reconfigure`.")
        return str(Path(value).resolve())
    elif name == "base_corpus" and not Path(value).exists():
        raise FormatError(f"{value} does not exist.")
    if name in ("model", "recipe", "base_corpus", "encoder") and value not in starters():
        return ",".join(str(Path(part).resolve()) if Path(part).exists() else part for part in value.split(","))
    return value


def _check_labels(settings: "Settings", own: "ProjectSettings", project: "Project", changed: set[str]) -> None:
    """Refuse a model or a loan that would suggest nothing, and give the terms of use of one that would."""
    from arcloop.borrowing.loans import pairs_of, read_loans
    from arcloop.models.catalogue import find_model, starters
    from arcloop.models.manifest import read_manifest
    from arcloop.models.terms_of_use import terms_of
    from arcloop_cli.terminal import note
    from arcloop_labelstudio.config.reader import read_config
    from arcloop_projects.suggesting.borrowing import require_shared_label, schema_of, set_loans
    from arcloop_projects.suggesting.choice import UNTRAINED, Served, first_model

    config = read_config(project.label_config)
    for loan in set_loans(own, config) if "labels" in changed else ():
        pairs_of(loan, schema_of(config), read_manifest(find_model(loan.lender)).labels)
    if "model" in changed:
        require_shared_label(own, config)
    lenders = [first_model(Served(UNTRAINED, None, own, models=settings.models), config).folder]
    if read_loans(own.labels)[1]:
        note("Any starter's labels may now be borrowed, and its terms of use then pass to the project's models.")
        lenders += starters().values()
    for starter, terms in terms_of(*lenders).items():
        note(f"Terms of use, from {starter}: {terms}")


def _check_term_list(own: "ProjectSettings", project: "Project") -> None:
    from arcloop.problems.problem import Refusal
    from arcloop.problems.terminology import TerminologyProblem
    from arcloop_cli.terminal import warn
    from arcloop_labelstudio.config.reader import read_config
    from arcloop_projects.config import terminology_of

    offered = {label.casefold() for label in read_config(project.label_config).mention_labels.values()}
    listed = () if (terminology := terminology_of(own)) is None else terminology.listed_labels
    if unknown := [label for label in listed if label.casefold() not in offered]:
        problem = TerminologyProblem.UNKNOWN_LABELS.at(own.terminology or "", labels=unknown[:10])
        if not terminology and len(unknown) == len(listed):
            raise Refusal(problem)
        warn([problem])


def command(
    changes: Annotated[
        list[str] | None, Argument(metavar="NAME=VALUE...", help="NAME= restores the default. With none, list them.")
    ] = None,
    project: ProjectName = None,
    home: Home = None,
) -> None:
    """Show or change a project's settings: order, thresholds, recipe, triggers."""
    from arcloop.errors import FormatError
    from arcloop.settings import ProjectSettings
    from arcloop_cli.home import existing_store, settings_of
    from arcloop_cli.terminal import table
    from arcloop_projects.store import projects

    settings = settings_of(home)
    with existing_store(settings).write() as db:
        found = projects.named(db, project)
        own, changed = dict(found.settings), set[str]()
        for change in sorted(changes or (), key=lambda change: not change.startswith("encoding=")):
            name, equals, value = change.partition("=")
            if (name := name.replace("-", "_")) not in ProjectSettings.model_fields or not equals:
                raise FormatError(
                    f"Expected NAME=VALUE, not {change!r}. The names are: {', '.join(ProjectSettings.model_fields)}."
                )
            own.pop(name, None)
            changed |= {name} if value else set()
            own |= {name: _resolved(name, value, own.get("encoding") or settings.encoding)} if value else {}
        effective = settings.for_project(own)
        if found.label_config and changed & {"model", "labels"}:
            _check_labels(settings, effective, found, changed)
        if found.label_config and "terminology" in changed:
            _check_term_list(effective, found)
        if changes:
            projects.update(db, found.key, settings=own, refresh_wanted=True)
    rows = [(name, "-" if value is None else value, "set" if name in own else "") for name, value in effective]
    table(f"Project {found.number}", ("Setting", "Value", ""), rows)
