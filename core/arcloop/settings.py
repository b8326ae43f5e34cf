"""Settings: defaults, then the home folder's settings.toml and secrets.json, then ARCLOOP_* variables."""

import json
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, model_validator

from arcloop.errors import FormatError
from arcloop.packs.known import in_order
from arcloop.system.addresses import checked_address, server_of
from arcloop.system.files import new_file
from arcloop.system.json_input import first_fault
from arcloop.text.decoding import checked_encoding, decode

SETTINGS_FILE, SECRETS_FILE = "settings.toml", "secrets.json"
LLM_SECRETS = frozenset({"llm_key", "llm_keys"})  # which no backup holds
DEFAULT_HOME = Path("~/.arcloop")
Shape = TypeVar("Shape", bound=BaseModel)
Order = Literal["uncertainty", "disagreement", "random", "sequential"]


class ProjectSettings(BaseModel):
    """What each project may choose for itself with `arcloop set`."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    model: str | None = None  # a starter, a model folder, or "none"; serves until the first promotion
    labels: str | None = None  # borrowed ones, as in "YOURS=STARTER:LABEL", parted by commas; or "auto"
    recipe: str = "auto"
    encoder: str | None = None  # several are parted by commas
    base_corpus: str | None = None
    terminology: str | None = None  # a table of the codes that may be given, with their names
    llm_url: Annotated[str, AfterValidator(checked_address)] | None = None  # OpenAI-compatible; it is sent the texts
    llm_model: str | None = None
    llm_calls_per_day: int = Field(default=1000, ge=0)
    llm_timeout_seconds: float = Field(default=300, gt=0, le=86_400)
    guideline: str | None = None  # a file, for the language model
    domains: str | None = None  # packs, parted by commas; by default those that the model and the texts belong to
    encoding: Annotated[str, AfterValidator(checked_encoding)] | None = None  # of the files that are not UTF-8
    blind_share: float = Field(default=0, ge=0, le=1)  # of the tasks, shown without suggestions
    name_arcs: bool = False  # whether the model names arcs that were submitted without a name
    double_share: float = Field(default=0, ge=0, le=1)  # of the tasks, given to two annotators
    max_training_documents: int = Field(default=2000, gt=0)  # in one run: the newest, and a sample of the rest
    order: Order = "uncertainty"
    min_corrections: int = Field(default=10, gt=0)
    quiet_seconds: float = Field(default=5, ge=0)
    max_wait_seconds: float = Field(default=600, ge=0)
    mention_threshold: float | None = Field(default=None, gt=0, lt=1)
    relation_threshold: float | None = Field(default=None, gt=0, lt=1)

    @model_validator(mode="after")
    def _knows_its_domains(self) -> Self:
        in_order(self.packs)
        return self

    @property
    def packs(self) -> tuple[str, ...]:
        """The names in `domains`."""
        return tuple((self.domains or "").lower().replace(",", " ").split())


class Settings(ProjectSettings):
    """The installation's settings. Those that it shares with a project are that project's defaults."""

    home: Path
    database_url: str | None = Field(default=None, repr=False)
    models_dir: Path | None = None
    backend_url: str = "http://127.0.0.1:9090"  # as Label Studio reaches it
    backend_public_url: str | None = None  # for links, if browsers reach it under another name
    redis_url: str | None = Field(default=None, repr=False)
    label_studio_url: str | None = None
    label_studio_public_url: str | None = None  # for links, if browsers reach it under another name
    label_studio_token: str | None = Field(default=None, repr=False)
    label_studio_password: str | None = Field(default=None, repr=False)  # of the login that `up` makes
    secret: str | None = Field(default=None, repr=False)
    llm_key: str | None = Field(default=None, repr=False)  # for any server that has none in `llm_keys`
    llm_keys: dict[str, str] = Field(default_factory=dict, repr=False)  # by server, as `arcloop set` keeps them
    device: str = "auto"
    sync_seconds: float = Field(default=300, gt=0)
    lease_seconds: float = Field(default=20, gt=0)
    max_body_bytes: int = Field(default=512 * 2**20, gt=0)
    max_tasks: int = Field(default=100_000, gt=0)
    max_text_length: int = Field(default=1_000_000, gt=0)

    @property
    def database(self) -> str:
        """The store's URL."""
        return self.database_url or f"sqlite:///{self.home / 'arcloop.db'}"

    @property
    def models(self) -> Path:
        """The folder of trained versions."""
        return self.models_dir or self.home / "models"

    @property
    def link_url(self) -> str | None:
        """Label Studio's address for a person's browser."""
        return self.label_studio_public_url or self.label_studio_url

    def key_for(self, url: str) -> str | None:
        """The key of a language model's server."""
        return self.llm_keys.get(server_of(url), self.llm_key)

    def for_project(self, own: Mapping[str, Any]) -> ProjectSettings:
        """The defaults with a project's own choices on top."""
        return _checked(
            ProjectSettings, self.model_dump(include=set(ProjectSettings.model_fields)) | dict(own), "Project setting"
        )


def _checked(shape: type[Shape], values: Mapping[str, Any], place: str) -> Shape:
    try:
        return shape.model_validate(values)
    except ValidationError as error:
        raise FormatError(f"{place} {first_fault(error)}") from None


def _read(path: Path) -> dict[str, Any]:
    if not path.is_file():
        return {}
    try:
        return dict((tomllib.loads if path.suffix == ".toml" else json.loads)(decode(path.read_bytes(), str(path))))
    except (ValueError, TypeError) as error:
        raise FormatError(f"{path} cannot be read: {error}.") from None


def load_settings(home: Path | None, environ: Mapping[str, str]) -> Settings:
    """Read the settings of a home folder; by default of ARCLOOP_HOME or ~/.arcloop."""
    home = (home or Path(environ.get("ARCLOOP_HOME") or DEFAULT_HOME)).expanduser().resolve()
    given = {name: value for name in Settings.model_fields if (value := environ.get(f"ARCLOOP_{name.upper()}"))}
    if (stated := _read(home / SETTINGS_FILE)).keys() & LLM_SECRETS:
        raise FormatError(f"{home / SETTINGS_FILE} goes into backups, so move llm_key from it to {SECRETS_FILE}.")
    values = stated | _read(home / SECRETS_FILE) | given | {"home": home}
    return _checked(Settings, values, f"In {home / SETTINGS_FILE} or an ARCLOOP_ variable,")


def save_secrets(home: Path, **values: object) -> None:
    """Add to the file that only its owner can read."""
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    merged = _read(home / SECRETS_FILE) | values
    with new_file(home / SECRETS_FILE, overwrite=True) as staging:
        staging.write_text(json.dumps(merged, indent=1) + "\n")
