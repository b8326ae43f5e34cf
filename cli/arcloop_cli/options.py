"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

Home = Annotated[Path | None, Option("--home", help="Holds the store and the models; else ARCLOOP_HOME or ~/.arcloop.")]
ProjectName = Annotated[
    str | None,
    Option("--project", metavar="ID", help="Label Studio's project number; optional if there is one project."),
]
Out = Annotated[Path, Option("--out", help="A folder that does not exist yet, or is empty.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
Strict = Annotated[bool, Option("--strict", help="Fail on any warning, and write nothing.")]
Device = Annotated[str, Option("--device", envvar="ARCLOOP_DEVICE", help="auto, cpu, cuda, cuda:N or mps.")]
RecipeName = Annotated[str, Option("--recipe", help="light, quick, ensemble, dutt2021, rivera2020, or a TOML file.")]
Encoders = Annotated[
    list[str] | None,
    Option(
        "--encoder", help="A Hugging Face id, a folder, or `light`. Once: for every member. Repeated: a member each."
    ),
]
Epochs = Annotated[int | None, Option("--epochs", min=1, help="Replaces the recipe's number.")]
StudioUrl = Annotated[
    str | None, Option("--url", help="Label Studio's address; else ARCLOOP_LABEL_STUDIO_URL or the saved one.")
]
Token = Annotated[
    str | None,
    Option("--token", help="Its API token, of either kind; else ARCLOOP_LABEL_STUDIO_TOKEN or the saved one."),
]
Port = Annotated[int, Option("--port", min=1, max=65535, envvar="ARCLOOP_PORT", help="The backend's port.")]
