"""Real servers on loopback, for tests and benchmarks. Each ends with the process that started it."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import zipfile
from contextlib import contextmanager, suppress
from glob import glob
from pathlib import Path

import httpx
import psutil
import psycopg
import pytest
import redis
from filelock import FileLock

from arcloop.settings import load_settings
from arcloop.system.processes import kill_group
from arcloop_cli.up import studio_environment
from arcloop_cli.up.supervisor import Part, answers, arcloop, tethered
from arcloop_labelstudio.client import LabelStudio
from arcloop_projects.status import status
from arcloop_projects.store.database import Database
from forked import Forked

REDIS = shutil.which("redis-server") or shutil.which("valkey-server")
POSTGRES = next(iter(sorted(glob("/usr/lib/postgresql/*/bin/initdb"))), shutil.which("initdb"))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_for(condition, seconds=240, pause=0.1):
    """The deadline only keeps a broken test from hanging. A costly question is asked less often."""
    deadline = (asked := time.monotonic()) + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, f"still waiting after {seconds} s"
        time.sleep(min(1.0, pause + 8 * (time.monotonic() - asked)))
        asked = time.monotonic()
    return found


def suggested_tasks(api, project):
    """The project's tasks by id, each with its `suggestion`, once all have one."""

    def ready():
        found = {prediction["task"]: prediction for prediction in api.call("GET", "/api/predictions/", project=project)}
        return len(found) == len(tasks) and found

    tasks = sorted((task for page, _ in api.task_pages(project) for task in page), key=lambda task: task["id"])
    suggestions = wait_for(ready, 300)
    return [task | {"suggestion": suggestions[task["id"]]} for task in tasks]


def is_in_files(words, *folders):
    """Zipped or not. Another process looks, since closing a file here would drop this one's SQLite locks on it."""
    for path in (Path(parent, name) for top in folders for parent, _, names in os.walk(top) for name in names):
        if path.suffix in (".zip", ".xlsx"):
            with suppress(FileNotFoundError, zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
                if any(words.encode() in archive.read(name) for name in archive.namelist()):
                    return True
    return subprocess.run(["grep", "-rqsaF", "--", words, *folders], check=False).returncode == 0


def clean_environment():
    """With `recipe=auto`, a worker would else download a real encoder."""
    others = {name: value for name, value in os.environ.items() if not name.startswith("ARCLOOP_")}
    return others | {"ARCLOOP_ENCODER": "light"}


def stop(part):
    part.process.stdin.close()
    with suppress(subprocess.TimeoutExpired):
        part.process.wait(20)
    kill_group(part.process)


def crash(part):
    """SIGKILL for the part and for every process that it started, so that none can tidy up."""
    family = [psutil.Process(part.process.pid), *psutil.Process(part.process.pid).children(recursive=True)]
    for sent in (signal.SIGSTOP, signal.SIGKILL):
        for process in family:
            with suppress(psutil.NoSuchProcess):
                process.send_signal(sent)
    part.process.wait()
    part.process.stdin.close()


def studio_program():
    folder = studio_environment.default_folder()
    return folder / "bin" / "label-studio" if (folder / "installed").exists() else None


def empty_studio_database(program):
    """Label Studio takes a minute to make its tables, so an empty database is kept beside its environment."""
    kept = program.parents[1] / "empty.sqlite3"
    with FileLock(kept.with_suffix(".lock")):
        if not kept.exists():
            with tempfile.TemporaryDirectory() as scratch:
                _, environment = studio_environment.launch(program, Path(scratch), 0, "", "")
                subprocess.run([program, "version"], env=environment, check=True, capture_output=True)
                shutil.copy(Path(scratch, "label_studio.sqlite3"), kept.with_suffix(".part"))
            kept.with_suffix(".part").rename(kept)
    return kept


class Studio:
    def __init__(self, folder, postgres_url=None):
        self.password, self.token, port = secrets.token_hex(8), secrets.token_hex(20), free_port()
        self.url = f"http://127.0.0.1:{port}"
        command, environment = studio_environment.launch(studio_program(), folder, port, self.password, self.token)
        if postgres_url:
            address = httpx.URL(postgres_url)
            where = {"HOST": address.host, "PORT": address.port, "USER": address.username, "NAME": address.path[1:]}
            environment |= {"DJANGO_DB": "default"} | {f"POSTGRE_{name}": str(value) for name, value in where.items()}
        else:
            shutil.copy(empty_studio_database(studio_program()), folder / "label_studio.sqlite3")
        self.folder, self.part = folder, Part("Label Studio", tethered(command), environment, folder / "log")
        self.part.wait_until(lambda: answers(self.url))
        self.api = LabelStudio(self.url, self.token)

    def start_again(self):
        self.part.start()
        self.part.wait_until(lambda: answers(self.url))

    @contextmanager
    def colleague(self):
        """The session of another person, signed up by the invitation's link. It has their `number`."""
        with httpx.Client(base_url=self.url, timeout=100, trust_env=False) as http:
            link = f"/user/signup/?token={self.api.call('GET', '/api/invite')['token']}"
            http.get(link)
            login = {"email": f"{secrets.token_hex(4)}@example.com", "password": secrets.token_hex(8)}
            http.post(link, data=login | {"csrfmiddlewaretoken": http.cookies["csrftoken"]})
            http.number = http.get("/api/current-user/whoami").json()["id"]
            yield http

    def new_project(self, config, texts=()):
        number = self.api.create_project(f"test {secrets.token_hex(4)}", config)["id"]
        if texts:
            self.api.import_tasks(number, [{"data": {"text": text}} for text in texts])
        return number

    def tasks(self, project):
        return sorted((task for page, _ in self.api.task_pages(project) for task in page), key=lambda task: task["id"])

    def submit(self, task, result, **fields):
        return self.api.call("POST", f"/api/tasks/{task}/annotations/", {"result": result, "lead_time": 12.0, **fields})


class ForkedPart(Part):
    def start(self):
        self.process, self.started = Forked(self.command, self.environment, self.log, self.log), time.monotonic()


class Stack:
    """A backend with its home, and with Redis and workers if `workers` is not 0."""

    forks = False  # the tests do; the benchmarks measure a backend that started as a user's does

    def __init__(self, folder, *, workers=0, **settings):
        self.home, self.port, self.parts = folder / "home", free_port(), {}
        self.url = f"http://127.0.0.1:{self.port}"
        self.scratch = Path(tempfile.mkdtemp(dir="/tmp"))
        settings = {"home": self.home, "backend_url": self.url, "quiet_seconds": 1, "lease_seconds": 8, **settings}
        if workers:
            settings["redis_url"] = f"unix://{self.scratch}/redis"
            self.redis = redis.Redis.from_url(settings["redis_url"])
        self.environment = clean_environment() | {
            f"ARCLOOP_{name.upper()}": str(value) for name, value in settings.items() if value is not None
        }
        self.settings = load_settings(None, self.environment)
        self.database = Database(self.settings.database)
        self.http = httpx.Client(base_url=self.url, timeout=100, trust_env=False)
        self.names = [*(["redis"] if workers else []), *(f"worker-{n}" for n in range(workers)), "backend"]

    def __enter__(self):
        for name in self.names:
            self.start(name)
        return self

    def __exit__(self, *_):
        for part in reversed(self.parts.values()):
            stop(part)
        self.database.close()
        self.http.close()
        shutil.rmtree(self.scratch)

    def start(self, name):
        if name == "redis":
            kind, command = Part, tethered([REDIS, "--port", 0, "--unixsocket", self.scratch / "redis", "--save", ""])
        else:
            kind = ForkedPart if self.forks else Part
            command = arcloop("serve", "--port", self.port) if name == "backend" else arcloop("worker")
        self.parts[name] = kind(name, command, self.environment, self.home.parent / f"{name}.log")
        if name == "backend":
            self.parts[name].wait_until(lambda: answers(self.url))

    def run(self, *arguments, check=True):
        command = arcloop(*arguments)
        if self.forks:
            with tempfile.TemporaryDirectory() as scratch:
                logs = Path(scratch, "out"), Path(scratch, "err")
                forked = Forked(command, self.environment, *logs)
                done = subprocess.CompletedProcess(command, forked.wait(), *(log.read_text() for log in logs))
        else:
            done = subprocess.run(command, env=self.environment, capture_output=True, text=True, check=False)
        assert not check or done.returncode == 0, done.stdout + done.stderr
        return done

    def connect(self, studio, project):
        self.run("connect", "--url", studio.url, "--token", studio.token, "--project", project)
        self.http.auth = ("arcloop", load_settings(None, self.environment).secret)

    def post(self, path, body):
        response = self.http.post(path, json=body)
        assert response.status_code == 200, response.text
        return response.json()

    def status(self, project=None):
        with self.database.read() as db:
            found = status(db, self.settings)
        return found if project is None else next((each for each in found["projects"] if each["id"] == project), None)

    def settled(self, project, n_versions, seconds=240):
        """Wait until the project has this many versions and nothing left to do."""

        def done():
            found = self.status(project)
            idle = (
                found and not found["jobs"] and all(run["state"] not in ("queued", "running") for run in found["runs"])
            )
            return found if idle and len(found["versions"]) >= n_versions else None

        return wait_for(done, seconds, pause=0.5)

    def logs(self):
        return "".join(path.read_text() for path in self.home.parent.glob("*.log"))


class Postgres:
    """A new server. Its `url` lacks a database's name."""

    def __init__(self):
        self._user = {"user": "nobody"} if os.geteuid() == 0 else {}  # PostgreSQL refuses to run as root
        self._scratch, self._port = tempfile.mkdtemp(dir="/tmp"), free_port()
        self.url = f"postgresql://arcloop@127.0.0.1:{self._port}"

    def __enter__(self):
        if self._user:
            shutil.chown(self._scratch, "nobody")
        self._run("initdb", "-U", "arcloop", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
        self.start()
        return self

    def __exit__(self, *_):
        self.crash()
        shutil.rmtree(self._scratch)

    def _run(self, program, *arguments):
        command = [Path(POSTGRES).with_name(program), "-D", "data", *arguments]
        subprocess.run(command, cwd=self._scratch, check=True, stdout=subprocess.DEVNULL, **self._user)

    def start(self):
        self._run("pg_ctl", "start", "-w", "-l", "log", "-o", f"-p {self._port} -k {self._scratch} -h 127.0.0.1")

    def crash(self):
        self._run("pg_ctl", "stop", "-m", "immediate")

    def execute(self, statement, database="postgres"):
        """The first value of the result, if there is one."""
        with psycopg.connect(f"{self.url}/{database}", autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchone()[0] if cursor.description else None

    def new_database(self, name=None):
        name = name or f"test_{secrets.token_hex(4)}"
        self.execute(f"CREATE DATABASE {name}")
        return f"{self.url}/{name}"


def lacking(what):
    """CI installs everything, so there a missing tool is a failure and not a skip."""
    (pytest.fail if os.environ.get("ARCLOOP_TEST_EVERYTHING") else pytest.skip)(what)


@contextmanager
def running_up(command, home, *flags, ending=signal.SIGINT, environment=None):
    """Yields the process and its settings, then checks that `ending` leaves none of its processes."""
    if not home.exists():
        (home / "label-studio").mkdir(parents=True)
        shutil.copy(empty_studio_database(studio_program()), home / "label-studio/label_studio.sqlite3")
    output = home / "output"
    arguments = map(str, ("up", "--home", home, "--port", free_port(), "--studio-port", free_port(), *flags))
    with output.open("w") as file:
        up = subprocess.Popen(
            [*command, *arguments], stdout=file, stderr=file, cwd=home, env=environment or clean_environment()
        )
    try:
        wait_for(lambda: "Ctrl-C" in output.read_text() or up.poll() is not None, 400)
        settings = load_settings(home, {})
        assert up.poll() is None and settings.label_studio_password in output.read_text(), output.read_text()
        yield psutil.Process(up.pid), settings
        family = psutil.Process(up.pid).children(recursive=True)
    finally:
        up.send_signal(ending)
        up.wait(90)

    def alive():
        return [process for process in family if process.is_running() and process.status() != psutil.STATUS_ZOMBIE]

    assert wait_for(lambda: not alive()) if ending == signal.SIGKILL else (up.returncode, alive()) == (0, [])
