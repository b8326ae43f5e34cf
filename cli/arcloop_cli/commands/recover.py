"""`arcloop recover`."""

from pathlib import Path
from typing import Annotated, Any

from typer import BadParameter, Exit, Option

from arcloop_cli.options import AsJson, Home, ProjectName
from arcloop_cli.terminal import print_json, progress, say

_LISTED = 20


def _show(items: list[dict[str, Any]]) -> None:
    from arcloop.system.clock import moment

    for item in items[:_LISTED]:
        say(f"  {item['name']}, by {item['annotator']}, saved {moment(item['saved'])} UTC")
    if len(items) > _LISTED:
        say(f"  And {len(items) - _LISTED} more. Add --json to list them.")


def _show_outcome(report: dict[str, Any]) -> None:
    from arcloop_projects.intake.recovery import ADVICE

    if "sent" in report:
        say(f"Sent {report['sent']} annotation(s) back to Label Studio.")
        for obstacle, advice in ADVICE.items():
            if own := [item for item in report["listed"] if item.get("obstacle") == obstacle]:
                say(f"Not sent: {len(own)}. {advice}", "yellow")
                _show(own)
    elif "discarded" in report:
        say(f"Discarded {report['discarded']} annotation(s).")
    elif report["lost"]:
        say(f"Label Studio has lost {report['lost']} annotation(s), which Arcloop has kept:")
        _show(report["listed"])
        say("To send them back: `arcloop recover --send`.")
    else:
        say("Label Studio has every annotation that Arcloop knows of.")
    if report["lost"]:
        say(f"To erase those that are left, for good: `arcloop recover --discard {report['lost']}`.")


def command(
    send: Annotated[
        bool, Option("--send", help="Put them into Label Studio again, with their tasks if need be.")
    ] = False,
    as_me: Annotated[
        bool, Option("--as-me", help="With --send: use your own name where the annotator has no account.")
    ] = False,
    discard: Annotated[
        str | None, Option(metavar="COUNT", help="Erase them for good. Give their number, to confirm.")
    ] = None,
    out: Annotated[Path | None, Option(help="Save them first, in a new file of Label Studio's JSON.")] = None,
    project: ProjectName = None,
    as_json: AsJson = False,
    home: Home = None,
) -> None:
    """List the annotations that Label Studio has lost, as after a restore, and send them back."""
    import json

    from arcloop.system.files import new_file
    from arcloop_cli.home import current_project, scrub_now
    from arcloop_projects.intake import recovery

    if (send and discard is not None) or (as_me and not send):
        raise BadParameter("give either --send, with or without --as-me, or --discard")
    settings, database, found = current_project(home, project, whole=not send)
    report: dict[str, Any] = {}
    if out:
        with database.read() as db, new_file(out) as staging:
            staging.write_text(json.dumps(recovery.as_tasks(db, found), indent=1) + "\n")
    if send:
        with progress("Sending") as update:
            sent = recovery.send_back(database, settings, found, as_me=as_me, progress=update)
        report = {"sent": sent.n_sent, "listed": sent.kept}
    elif discard is not None:
        with database.write() as db:
            report = {"discarded": recovery.discard(db, found, confirmed=discard)}
        scrub_now(database, settings)
    with database.read() as db:
        report = recovery.listing(db, found) | report
    (print_json if as_json else _show_outcome)(report)
    if send and report["lost"]:
        raise Exit(1)
