"""What `arcloop set` checks before it changes a setting, and how it keeps a language model's key and the lead's yes."""

import sys
from pathlib import Path

import typer

from arcloop.borrowing.loans import AUTO, pairs_of, read_loans
from arcloop.codes.reader import read_terminology
from arcloop.errors import ArcloopError, FormatError
from arcloop.models.catalogue import find_model, starters
from arcloop.models.manifest import check_model, read_manifest
from arcloop.models.terms_of_use import terms_of
from arcloop.problems.problem import Refusal
from arcloop.problems.terminology import TerminologyProblem
from arcloop.settings import ProjectSettings, Settings, save_secrets
from arcloop.system.addresses import server_of
from arcloop.text.decoding import checked_encoding
from arcloop_cli.terminal import note, warn
from arcloop_labelstudio.config.reader import LabelConfig
from arcloop_projects.config import terminology_of
from arcloop_projects.suggesting.borrowing import require_shared_label, schema_of, set_loans, with_loans
from arcloop_projects.suggesting.choice import UNTRAINED, Served, first_model
from arcloop_projects.suggesting.language_model import read_guideline
from arcloop_trainer.training.recipe import read_recipe


def _resolved_loans(value: str) -> str:
    loans, is_auto = read_loans(value)
    paths = {own.lender: str(find_model(own.lender).resolve()) for own in loans if own.lender not in starters()}
    return with_loans(
        AUTO if is_auto else None, (own._replace(lender=paths.get(own.lender, own.lender)) for own in loans)
    )


def resolved(name: str, value: str, encoding: str | None) -> str:
    """Check what a value names, and make paths absolute: workers run in other folders."""
    if name == "model" and value != "none":
        check_model(find_model(value))
    elif name == "labels":
        return _resolved_loans(value)
    elif name == "recipe" and value != "auto":
        read_recipe(value)
    elif name == "encoding":
        checked_encoding(value)
    elif name == "terminology":
        warn(read_terminology(Path(value), encoding).problems)
        return str(Path(value).resolve())
    elif name == "guideline":
        read_guideline(Path(value), encoding)
        return str(Path(value).resolve())
    elif name == "base_corpus" and not Path(value).exists():
        raise FormatError(f"{value} does not exist.")
    if name in ("model", "recipe", "base_corpus", "encoder") and value not in starters():
        return ",".join(str(Path(part).resolve()) if Path(part).exists() else part for part in value.split(","))
    return value


def check_labels(settings: Settings, own: ProjectSettings, config: LabelConfig, changed: set[str]) -> None:
    """Refuse a model, a loan or a term list that would suggest nothing, and give the terms of use of one that would."""
    for loan in set_loans(own, config) if "labels" in changed else ():
        pairs_of(loan, schema_of(config), read_manifest(find_model(loan.lender)).labels)
    if "model" in changed:
        require_shared_label(own, config)
    if "terminology" in changed and (terminology := terminology_of(own, config)) is not None:
        offered = {label.casefold() for label in config.mention_labels.values()}
        if unknown := [label for label in terminology.listed_labels if label.casefold() not in offered]:
            problem = TerminologyProblem.UNKNOWN_LABELS.at(own.terminology or "", labels=unknown[:10])
            if not terminology and len(unknown) == len(terminology.listed_labels):
                raise Refusal(problem)
            warn([problem])
        if terminology and config.code_tag:
            note("To search these codes in the editor, run `arcloop reconfigure`.")
        elif terminology:
            warn([TerminologyProblem.NO_CODE_BOX.at(own.terminology or "")])
    if changed & {"model", "labels"}:
        lenders = [first_model(Served(UNTRAINED, None, own, models=settings.models), config).folder]
        if read_loans(own.labels)[1]:
            note("Any starter's labels may now be borrowed, and its terms of use then pass to the project's models.")
            lenders += starters().values()
        for starter, terms in terms_of(*lenders).items():
            note(f"Terms of use, from {starter}: {terms}")


def require_consent(url: str, *, yes: bool) -> None:
    """Raises unless the lead says yes, on the command line or when asked."""
    plain = ", unencrypted" if url.startswith("http:") else ""
    warning = (
        f"{server_of(url)} is not this machine. The project's texts and their corrections would be sent there{plain}."
    )
    if not yes and not (sys.stdin.isatty() and typer.confirm(f"{warning} Send them?", err=True)):
        raise ArcloopError(f"Nothing was changed. {warning} If they may be, give the same command with --yes.")


def typed_key(value: str) -> str:
    """With "-" it is asked for, so that it stays out of the shell's history."""
    if value == "-":
        value = typer.prompt("Key", hide_input=True, err=True) if sys.stdin.isatty() else sys.stdin.readline()
    if not (value.isascii() and value.strip().isprintable()) or len(value.split()) > 1:
        raise FormatError("llm_key holds characters that no key has. Copy it again.")
    return value.strip()


def keep_key(settings: Settings, project: int, url: str | None, key: str | None) -> None:
    """Keep it for that server alone, or for the next that the project names. "" forgets it, and None leaves it be."""
    keys, waiting = dict(settings.llm_keys), f"project-{project}"
    if key is None and url:
        key = keys.pop(waiting, None)
    if key is not None:
        keys[server_of(url) if url else waiting] = key
        save_secrets(settings.home, llm_keys={server: own for server, own in keys.items() if own})
