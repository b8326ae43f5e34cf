"""`arcloop status`."""

import shlex
from typing import Any

from arcloop.system.clock import ago
from arcloop.system.invocation import ThisProcess
from arcloop_cli.lists import show_tasks
from arcloop_cli.options import AsJson, Home, ProjectName
from arcloop_cli.terminal import print_json, say, table


def _some(ids: list[int]) -> str:
    return ", ".join(map(str, ids[:20])) + (f" and {len(ids) - 20} more" if len(ids) > 20 else "")


def _show_corrections(project: dict[str, Any]) -> None:
    from arcloop_projects.review.concerns import WORDING, Concern

    say("  {corrected} of {tasks} tasks corrected; {new_corrections} new since the last run.".format_map(project))
    read = f"last read {ago(project['synced'])}" if project["synced"] else "never read"
    say(
        f"  In Label Studio ({read}): "
        + "{finished} finished, {annotations} annotation(s), {skipped} skipped.".format_map(project)
    )
    if project["counting"]:
        say(
            "  A long backlog is still being counted, so some figures lag. `arcloop checklist` counts it all.", "yellow"
        )
    if project["time_saved"]:
        say(f"  {project['time_saved']['summary']}")
    for concern in (Concern.HASTY, Concern.UNFIT):
        if count := project["concerns"][concern]:
            say(f"  {WORDING[concern].title}: {count}. {WORDING[concern].advice}", "yellow")
            show_tasks(project[f"{concern}_tasks"], count, "`arcloop checklist --all` lists them all.")
    if count := project["concerns"][Concern.AMBIGUOUS]:
        say(f"  {WORDING[Concern.AMBIGUOUS].title}: {count}. `arcloop checklist` lists them.", "yellow")
    if count := project["concerns"][Concern.DISPUTED]:
        say(f"  Open disputes: {count}. See `arcloop disputes`.", "yellow")


def _show_sources(project: dict[str, Any]) -> None:
    from arcloop_projects.suggesting.origins import by_source

    for title, labels in by_source(project["sources"]).items():
        say(f"  From {title}: {', '.join(labels)}.")
    if used := project["language_model"]:
        say(f"  {used['summary']}")
        if used["trouble"]:
            say(f"  {used['trouble']}", "yellow")
    for starter, terms in project["terms_of_use"].items():
        say(f"  Terms of use, from {starter}: {terms}")
    for proposal in project["proposals"]:
        say(
            "  {starter} knows some of your labels, to judge by {documents} corrected tasks:".format_map(proposal),
            "green",
        )
        for match in proposal["matches"]:
            say("    {label} as {from}: it finds {found} of {gold}, with {suggested} suggestions.".format_map(match))
        say(f"    Its terms of use would pass to the project's models. {proposal['terms_of_use']}")
        say(f"    To accept them: `arcloop set labels={shlex.quote(proposal['labels'])}`")


def _scores(version: dict[str, Any]) -> list[str]:
    from arcloop_projects.loop_status import TOO_FEW, shown_f1

    shown = [
        shown_f1(version["scores"][kind], version.get("held_out", 0))
        for kind in ("f1", "mentions", "relations", "codes")
    ]
    return [TOO_FEW, "", "", ""] if TOO_FEW in shown else shown


def _show(project: dict[str, Any]) -> None:
    from arcloop_projects.intake.recovery import notice
    from arcloop_projects.review.checklist import ONLY_COPY
    from arcloop_projects.store.records import JobKind

    ThisProcess.project = project["id"]  # for the commands that its messages name
    say(f"\nProject {project['id']}: {project['title']}" + (" (archived)" if project["archived"] else ""), "bold")
    _show_corrections(project)
    for title in ("Serving", "Training", "Next run", "Last run"):
        say(f"  {title}: {project['loop'][title.lower().replace(' ', '_')]}")
    if missing := project["loop"]["missing"]:
        say(f"  Missing: {missing}", "yellow")
    _show_sources(project)
    for job in (job for job in project["jobs"] if job["kind"] in (JobKind.REFRESH, JobKind.AUDIT)):
        say(f"  {job['name']}: " + (f"{job['progress']:.0%}" if job["state"] == "running" else "waiting"))
    if project["withheld"]:
        say(f"  Withheld until they are right more often than wrong: {', '.join(project['withheld'])}.", "yellow")
    if tasks := project["scrambled_tasks"]:
        say(f"  Not learnt from, as they look scrambled: task {_some(tasks)}. See `arcloop trust`.", "yellow")
    if project["lost"]:
        say(f"  {notice(project['lost'])}", "red")
    if project["archived"] and project["deleted_in_label_studio"]:
        say(f"  {ONLY_COPY}", "red")
    for error in project["errors"]:
        say(f"  {error}", "red")
    for name in project["replaced"]:
        say(f"  Another project had this number; its corrections are kept as --project {name}.", "yellow")
    rows = [
        (
            version["number"],
            "serving" if version["number"] == project["serving"] else "on disk" if version["kept"] else "removed",
            *_scores(version),
            f"{'promoted' if version['promoted'] else 'refused'}: {version['reason']}.",
        )
        for version in project["versions"]
    ]
    if rows:
        table("", ("Version", "Model", "F1", "Mentions", "Arcs", "Codes", "Verdict"), rows)


def command(project: ProjectName = None, as_json: AsJson = False, home: Home = None) -> None:
    """Show corrections, hasty tasks, the time saved, what is served and trained, and each version's scores."""
    from arcloop_cli.home import existing_store, settings_of
    from arcloop_projects.review.counting import glance
    from arcloop_projects.status import project_status, status
    from arcloop_projects.store import projects

    settings = settings_of(home)
    database = existing_store(settings)
    glance(database, settings)
    with database.read() as db:
        found = status(db, settings)
        if project:
            found["projects"] = [project_status(db, settings, projects.named(db, project))]
    if as_json:
        print_json(found)
        return
    for worker in found["workers"]:
        with_cuda = ", with CUDA" if worker["cuda"] else ""
        say(f"Worker {worker['name']} is alive{with_cuda}. Its queues: {', '.join(worker['queues'])}.")
    if not found["workers"]:
        say("No worker is alive, so nothing is trained. `arcloop doctor` says what to start.", "red")
    if not found["projects"]:
        say("No project yet. See `arcloop connect`.")
    for each in found["projects"]:
        _show(each)
