"""`arcloop audit`: likely mistakes in the gold."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from arcloop.formats.options import ReadOptions
from arcloop_cli.options import AsJson, Device, Home, ProjectName, RecipeName, reads_documents


@reads_documents
def command(
    corpus: Annotated[Path | None, Argument(help="A corpus, instead of a project.")] = None,
    project: ProjectName = None,
    top: Annotated[int, Option(min=1, help="How many findings to print.")] = 50,
    recipe: RecipeName = "quick",
    models: Annotated[
        bool, Option(help="Train two models, each on half of the documents. Without, only phrases are compared.")
    ] = True,
    device: Device = "auto",
    as_json: AsJson = False,
    home: Home = None,
    *,
    reading: ReadOptions,
) -> None:
    """Rank likely mistakes in the gold annotations."""
    from arcloop_cli.corpora import labelled_documents
    from arcloop_cli.home import current_project
    from arcloop_cli.terminal import print_json, progress, say
    from arcloop_labelstudio.client import task_link
    from arcloop_trainer.jobs.audit import audit_project
    from arcloop_trainer.mistakes import audit
    from arcloop_trainer.training.recipe import read_recipe

    chosen = read_recipe(recipe) if models else None
    if corpus:
        documents = labelled_documents([corpus], reading)
        with progress("Training on each half") as update:
            findings = [
                finding.as_json(documents) for finding in audit(documents, chosen, device=device, progress=update)
            ]
    else:
        settings, database, found = current_project(home, project)
        with progress("Training on each half") as update:
            kept = audit_project(database, found.key, chosen, device, update)
        findings = [finding | {"link": task_link(settings.link_url, found.number, finding["task"])} for finding in kept]
    if as_json:
        print_json(findings[:top])
        return
    for finding in findings[:top]:
        say(
            "{score:.2f}  {name} {start}-{end}  {kind}: {message}".format_map(finding)
            + f"  {finding.get('link', '')}".rstrip()
        )
    say(f"Shown: {min(top, len(findings))} of {len(findings)} finding(s).")
