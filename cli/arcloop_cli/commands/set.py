"""`arcloop set`."""

from typing import Annotated

from typer import Argument, Option

from arcloop_cli.options import Home, ProjectName

_KEY = "llm_key"  # it goes with the secrets, and not into the store


def _named(changes: list[str]) -> dict[str, str]:
    """A value may be a key, so no message quotes one."""
    from arcloop.errors import FormatError
    from arcloop.settings import ProjectSettings

    names, found = [*ProjectSettings.model_fields, _KEY], dict[str, str]()
    for number, change in enumerate(changes, 1):
        name, equals, value = change.partition("=")
        if (name := name.replace("-", "_")) not in names or not equals:
            what = (
                repr(name)
                if name in names or (equals and name.isidentifier() and len(name) < 24)
                else f"argument {number}"
            )
            raise FormatError(f"Expected NAME=VALUE, not {what}. The names are: {', '.join(names)}.")
        found[name] = value
    return found


def command(
    changes: Annotated[
        list[str] | None, Argument(metavar="NAME=VALUE...", help="NAME= restores the default. With none, list them.")
    ] = None,
    yes: Annotated[bool, Option("--yes", help="Agree that the texts go to an llm_url off this machine.")] = False,
    project: ProjectName = None,
    home: Home = None,
) -> None:
    """Show or change a project's settings: sources, order, thresholds, recipe, triggers."""
    from arcloop.system.addresses import server_of
    from arcloop_cli import setting_checks as checks
    from arcloop_cli.home import existing_store, settings_of
    from arcloop_cli.terminal import table
    from arcloop_labelstudio.config.reader import read_config
    from arcloop_projects.store import llm, projects
    from arcloop_projects.store.database import now
    from arcloop_projects.suggesting.language_model import lacks_consent

    settings, wanted = settings_of(home), _named(changes or [])
    database = existing_store(settings)
    with database.read() as db:
        found = projects.named(db, project)
    key = checks.typed_key(wanted.pop(_KEY)) if _KEY in wanted else None
    encoding = wanted.get("encoding", found.settings.get("encoding")) or settings.encoding
    order = sorted(wanted, key=lambda name: name != "encoding")
    new = {name: checks.resolved(name, wanted[name], encoding) for name in order if wanted[name]}

    def changed(before: dict[str, str]) -> dict[str, str]:
        return {name: value for name, value in before.items() if name not in wanted} | new

    effective = settings.for_project(own := changed(found.settings))
    if found.label_config and new.keys() & {"model", "labels", "terminology"}:
        checks.check_labels(settings, effective, read_config(found.label_config), set(new))
    url, agrees = effective.llm_url, False
    if url and ("llm_url" in new or yes):
        with database.read() as db:
            agrees = lacks_consent(db, found.key, url)
        if agrees:  # asked while the store is not held
            checks.require_consent(url, yes=yes)
    if changes or agrees:
        checks.keep_key(settings, found.key, url, key)
        with database.write() as db:
            projects.update(
                db, found.key, settings=changed(projects.by_key(db, found.key).settings), refresh_wanted=True
            )
            if url:  # whatever made it fail may have been mended
                consent = {"agreed": now(db)} if agrees else {}
                llm.update_server(db, found.key, server_of(url), not_before=0, n_failures=0, **consent)
    rows = [(name, "-" if value is None else value, "set" if name in own else "") for name, value in effective]
    has_key = url and settings_of(home).key_for(url)
    table(f"Project {found.number}", ("Setting", "Value", ""), [*rows, (_KEY, "(secret)" if has_key else "-", "")])
