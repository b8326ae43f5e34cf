import math
from typing import Annotated

from typer import BadParameter, Option

from arcloop_cli.options import Home, Out, ProjectName, Strict


def _shares(split: str) -> list[float]:
    try:
        shares = [float(share) for share in split.replace("/", ",").replace(":", ",").split(",")]
    except ValueError:
        shares = []
    if len(shares) not in (2, 3) or min(shares) < 0 or not 0 < sum(shares) < math.inf:
        raise BadParameter("expected two or three shares, such as 80,10,10", param_hint="--split")
    return shares


def command(
    out: Out,
    project: ProjectName = None,
    split: Annotated[str | None, Option(help="Shares of train, dev and test, such as 80,10,10.")] = None,
    seed: Annotated[int, Option(help="For --split.")] = 0,
    per_annotator: Annotated[
        bool, Option("--per-annotator", help="Write gold/ and a folder for each annotator.")
    ] = False,
    strict: Strict = False,
    home: Home = None,
) -> None:
    """Write a project's reviewed documents as gold BRAT, with a manifest."""
    from arcloop.files import require_vacant
    from arcloop_cli.home import current_project
    from arcloop_cli.terminal import say, tracked, warn
    from arcloop_labelstudio.exporting import ExportOptions, export_project

    shares = _shares(split) if split else ()
    require_vacant(out)
    settings, database, found = current_project(home, project)
    options = ExportOptions(
        split=shares, seed=seed, per_annotator=per_annotator, strict=strict, link_url=settings.link_url
    )
    exported = export_project(database, found, out, options, tracked("Writing"))
    warn(exported.problems)
    say(
        f"Wrote {exported.n_documents} document(s) to {out}. "
        f"{exported.n_unreviewed} task(s) that nobody has reviewed are left out."
    )
