"""What `arcloop up` starts, in order."""

import os
import secrets
import shlex
import shutil
import sysconfig
import tempfile
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from arcloop.errors import ArcloopError
from arcloop.models.catalogue import starters
from arcloop.settings import Settings, save_secrets
from arcloop.system.processes import listen
from arcloop_backend.sign_in import LINK_MINUTES
from arcloop_cli.home import dashboard_address, ensured_secret, required_studio, settings_of
from arcloop_cli.home_backup import STUDIO
from arcloop_cli.lifetime import until_stopped
from arcloop_cli.terminal import note, say
from arcloop_cli.up import studio_environment
from arcloop_cli.up.demos import make_demos
from arcloop_cli.up.supervisor import Part, arcloop, supervise, tethered
from arcloop_labelstudio.connection import connect
from arcloop_labelstudio.task_list import labelling_link, tidy_task_list
from arcloop_projects.intake.identity import is_same_project
from arcloop_projects.store import projects
from arcloop_projects.store.database import Database

_N_LINKS = 8  # to the newest projects


class _Link(NamedTuple):
    title: str
    address: str


def _own_studio(settings: Settings, port: int, studio_port: int) -> Settings:
    """Make the login and the secrets once, and save this start's addresses."""
    if settings.label_studio_url and not settings.label_studio_password:
        raise ArcloopError(
            f"{settings.home} is connected to the Label Studio at {settings.label_studio_url}. "
            "Use `arcloop serve` with it, or give this command another --home."
        )
    ensured_secret(settings)
    if not settings.label_studio_password:
        save_secrets(
            settings.home, label_studio_password=secrets.token_hex(8), label_studio_token=secrets.token_hex(20)
        )
    save_secrets(
        settings.home, label_studio_url=f"http://127.0.0.1:{studio_port}", backend_url=f"http://127.0.0.1:{port}"
    )
    return settings_of(settings.home)


def _start_queue(settings: Settings, scratch: Path, environment: dict[str, str]) -> list[Part]:
    """Redis and a worker, if there is a Redis to be had. Otherwise the backend trains in a child process."""
    logs, parts = settings.home / "logs", []
    if not settings.redis_url:
        if not (server := shutil.which("valkey-server") or shutil.which("redis-server")):
            return []
        address = scratch / "redis"
        options = ["--port", 0, "--unixsocket", address, "--unixsocketperm", 700, "--save", "", "--dir", scratch]
        parts.append(Part("Redis", tethered([server, *options]), dict(environment), logs / "redis.log"))
        parts[0].wait_until(address.exists)
        environment["ARCLOOP_REDIS_URL"] = f"unix://{address}"
    return [*parts, Part("The worker", arcloop("worker"), environment, logs / "worker.log")]


def _connect_projects(settings: Settings, *, demo: bool) -> list[_Link]:
    """Make the demos and point every known project at this start's backend. Returns their links, oldest first."""
    database, links = Database(settings.database), []
    with required_studio(settings) as studio:
        if demo:
            make_demos(database, studio, settings.home)
        with database.read() as db:
            known = [(project, projects.replaced(db, project)) for project in projects.all_projects(db)]
        present = {project["id"] for project in studio.projects()}
        for latest, others in known:
            number = latest.number
            try:
                if number not in present or not any(is_same_project(studio, each) for each in (latest, *others)):
                    continue
                project = connect(studio, number, settings.backend_url, settings.secret or "")
                address = labelling_link(settings.link_url, number, tidy_task_list(studio, number))
                links.append(_Link(project["title"], address))
            except ArcloopError as error:
                note(f"Project {number} gets no suggestions. {error}", "yellow")
    database.close()
    return links


def path_advice() -> str | None:
    """The shell's command that puts this installation on the PATH, which `make up` cannot do. None if it is there."""
    schemes = (sysconfig.get_default_scheme(), sysconfig.get_preferred_scheme("user"))
    own = shutil.which("arcloop", path=os.pathsep.join(sysconfig.get_path("scripts", scheme) for scheme in schemes))
    if not own or ((found := shutil.which("arcloop")) and os.path.samefile(found, own)):
        return None
    return f'export PATH={shlex.quote(os.path.dirname(own))}:"$PATH"'


def _announce(settings: Settings, links: list[_Link], *, on_redis: bool) -> None:
    say("\nArcloop is up.", "bold green")
    say(f"  Label Studio  {settings.label_studio_url}")
    say(f"  Email         {studio_environment.LOGIN}")
    say(f"  Password      {settings.label_studio_password}")
    say(f"  Dashboard     {dashboard_address(settings)}")
    say(f"                This link works for {LINK_MINUTES} minutes. `arcloop dashboard` prints a new one.")
    say(f"  Training      {'on an RQ worker' if on_redis else 'in a child process, as no redis-server is installed'}")
    say(f"  Data and logs {settings.home}")
    if links:
        say("\nStart labelling:", "bold green")
    for link in links[-_N_LINKS:]:
        say(f"  {link.address}  {link.title}")
    config = next(iter(starters()), "config.xml")
    say(f"\nTo add your own texts, run `arcloop import PATH --config {config}` in another terminal.")
    if advice := path_advice():
        say(f"For that terminal to know the command arcloop, first run:\n  {advice}")
    say("Press Ctrl-C to stop.")


def run_stack(home: Path | None, port: int, studio_port: int, studio_dir: Path | None, *, demo: bool) -> None:
    """Start Label Studio, the queue and the backend, say how to reach them, and keep them running until stopped."""
    settings = settings_of(home)
    if port == studio_port:
        raise ArcloopError("--port and --studio-port must differ.")
    listen("127.0.0.1", studio_port, "--studio-port").close()
    listen("127.0.0.1", port).close()
    settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        lock = FileLock(settings.home / "up.lock").acquire(timeout=0)
    except Timeout:
        raise ArcloopError(f"Arcloop is up already for {settings.home}. `arcloop dashboard` prints a link.") from None
    # A socket's path may have 107 bytes at most, so it cannot be under the home folder.
    with lock, tempfile.TemporaryDirectory(prefix="arcloop-", dir="/tmp") as scratch, until_stopped():
        settings, logs = _own_studio(settings, port, studio_port), settings.home / "logs"
        program = studio_environment.install(studio_dir or studio_environment.default_folder())
        data = settings.home / STUDIO
        note(
            "Starting Label Studio."
            + ("" if data.exists() else " The first start makes its database, which takes a minute or two.")
        )
        command, own = studio_environment.launch(
            program, data, studio_port, settings.label_studio_password or "", settings.label_studio_token or ""
        )
        environment = {**os.environ, "ARCLOOP_HOME": str(settings.home)}
        studio = Part("Label Studio", tethered(command), own, logs / "label-studio.log", studio_port)
        queue = _start_queue(settings, Path(scratch), environment)
        studio.wait_until_serving()
        backend = Part("The backend", arcloop("serve", "--port", port), environment, logs / "backend.log", port)
        backend.wait_until_serving()
        links = _connect_projects(settings, demo=demo)
        _announce(settings, links, on_redis=bool(queue))
        supervise([studio, *queue, backend])
    note("Stopped.")
