"""A project's versions under the present names of its labels. Its first model needs no copy: it lends its labels."""

import secrets
from contextlib import suppress
from typing import Any

from arcloop.borrowing.folder import borrowed_by
from arcloop.errors import ModelError
from arcloop.models.former_names import FormerNames
from arcloop.models.relabelling import by_new_label, renamings_for, save_relabelled
from arcloop.settings import Settings
from arcloop_labelstudio.config.reader import LabelConfig
from arcloop_projects.folders import sweep
from arcloop_projects.store import projects, relabelling, runs, versions
from arcloop_projects.store.database import Database
from arcloop_projects.store.records import Project, Version
from arcloop_projects.suggesting.choice import first_model, served


def _report(report: dict[str, Any], names: FormerNames) -> dict[str, Any]:
    lists = {
        key: list(map(names.label, report[key])) for key in ("withheld", "own_labels", "unlisted") if key in report
    }
    return report | lists | {key: by_new_label(report[key], names) for key in ("sources", "held") if key in report}


def _relabelled(version: Version, settings: Settings, former: FormerNames) -> tuple[str | None, dict[str, Any]]:
    """Its folder and its report. One that is pruned or damaged stays as it is."""
    with suppress(ModelError):
        if version.folder and (names := renamings_for(settings.models / version.folder, former)):
            folder = f"{version.folder.partition('+')[0]}+{secrets.token_hex(4)}"
            save_relabelled(settings.models / version.folder, names, settings.models / folder)
            return folder, _report(version.report, names)
    return version.folder, version.report


def _matches(matches: dict[str, Any], former: FormerNames) -> dict[str, Any]:
    def present(label: str) -> str:
        attribute, _, value = label.partition(".")
        return f"{attribute}.{former.value(attribute, value)}" if attribute in former.values else former.label(label)

    found = [
        [[[present(label), *rest] for label, *rest in loans], *counts] for loans, *counts in matches.get("found", ())
    ]
    return matches | {"found": found}


def stop_runs(database: Database, project: Project) -> bool:
    """They would make a version with the former names. Says whether there was one."""
    with database.write() as db:
        return bool(runs.cancel_runs(db, projects.by_key(db, project.key)))


def rename_models(database: Database, settings: Settings, project: Project, config: LabelConfig) -> None:
    """Every kept version gets a new folder, so a rollback has the present names too. No run may be under way."""
    with database.write() as db:
        if matches := projects.by_key(db, project.key).matches:
            projects.update(db, project.key, matches=_matches(matches, config.former))
        known = versions.all_versions(db, project.key)
        serving = served(db, settings, projects.by_key(db, project.key), config)
    borrowed = {}
    with suppress(ModelError):  # a project goes on without the folder that it began with
        borrowed = {"borrowed": borrowed_by(first_model(serving, config).folder)}
    for version in known:
        folder, report = _relabelled(version, settings, config.former)
        with database.write() as db:
            if folder != version.folder and not (settings.models / str(folder)).is_dir():
                raise ModelError("A run began meanwhile. Run the same command again.")
            # Or the next run would take the loans for new ones, and give their labels back to the lender.
            relabelling.move_version(db, project.key, version.number, folder, report | borrowed)
            projects.update(db, project.key, refresh_wanted=True)
    sweep(database, settings, project.key)
