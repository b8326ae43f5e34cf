"""`arcloop status`."""

from typing import Any

from arcloop.system.clock import ago
from arcloop.system.invocation import ThisProcess
from arcloop_cli.lists import show_tasks
from arcloop_cli.options import AsJson, Home, ProjectName
from arcloop_cli.terminal import print_json, say, score, table


def _some(ids: list[int]) -> str:
    return ", ".join(map(str, ids[:20])) + (f" and {len(ids) - 20} more" if len(ids) > 20 else "")


def _show_corrections(project: dict[str, Any]) -> None:
    from arcloop_projects.review.concerns import WORDING, Concern

    say(
        "  {corrected} of {tasks} tasks corrected; {new_corrections} new since the last run. "
        "Serving {model_version}.".format_map(project)
    )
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


def _show(project: dict[str, Any], *, has_worker: bool) -> None:
    from arcloop_projects.intake.recovery import notice
    from arcloop_projects.review.checklist import ONLY_COPY

    ThisProcess.project = project["id"]  # for the commands that its messages name
    say(f"\nProject {project['id']}: {project['title']}" + (" (archived)" if project["archived"] else ""), "bold")
    _show_corrections(project)
    for run in reversed(project["runs"][:3]):
        state = "waiting for a worker" if run["state"] == "running" and not has_worker else run["state"]
        say(f"  Run {run['id']} ({run['reason']}): {state}. {run['outcome'] or ''}".rstrip())
    for job in project["jobs"]:
        say(f"  {job['name']}: " + (f"{job['progress']:.0%}" if job["state"] == "running" else "waiting for a worker"))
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
            *(score(version["scores"][kind]) for kind in ("f1", "mentions", "relations", "codes")),
            f"{'promoted' if version['promoted'] else 'refused'}: {version['reason']}. "
            + ThisProcess.runnable(version.get("remedy", "")),
        )
        for version in project["versions"]
    ]
    if rows:
        table("", ("Version", "Model", "F1", "Mentions", "Arcs", "Codes", "Verdict"), rows)


def command(project: ProjectName = None, as_json: AsJson = False, home: Home = None) -> None:
    """Show corrections, hasty tasks, the time saved, workers, runs and each version's scores."""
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
        _show(each, has_worker=bool(found["workers"]))
