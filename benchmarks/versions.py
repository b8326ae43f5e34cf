"""How much Label Studio's database on PostgreSQL grows with twenty versions, each pushed to all of 200 open tasks."""

import sys
import tempfile
from pathlib import Path

from arcloop.models.catalogue import starters
from arcloop_projects.store import projects, queries, versions

sys.path.append(str(Path(__file__).parents[1] / "tests/support"))
from samples import CHEMISTRY, procedures
from servers import Postgres, Stack, Studio, stop, wait_for

N_TASKS, N_VERSIONS = 200, 20
QUERIES = {
    "the database's bytes": "SELECT pg_database_size('studio')",
    "the bytes of the table of predictions": "SELECT pg_total_relation_size('prediction')",
    "predictions": "SELECT count(*) FROM prediction",
}


def n_pushed(stack: Stack, number: int, prefix: str) -> int:
    """How many tasks have a prediction of such a version."""
    with stack.database.read() as db:
        places = queries.places(db, projects.find(db, number).key).values()
    return sum(place.versions[-1].startswith(prefix) for place in places)


def main(postgres: Postgres, studio: Studio, scratch: Path) -> None:
    """Every version is the starter under a new name, which changes each prediction as a trained one would."""
    number, starter = studio.new_project(CHEMISTRY, [d.text for d in procedures(N_TASKS)]), starters()["chemistry"]
    with Stack(scratch, models_dir=scratch / "models") as stack:
        stack.connect(studio, number)
        wait_for(lambda: n_pushed(stack, number, "chemistry") == N_TASKS, 600)
        before = {name: postgres.execute(query, "studio") for name, query in QUERIES.items()}
        for _ in range(N_VERSIONS):
            with stack.database.write() as db:
                key, report = projects.find(db, number).key, {"scores": {"f1": None}, "reason": "a benchmark"}
                version = f"arcloop-v{versions.add_version(db, key, str(starter), report, promoted=True)}"
            wait_for(lambda version=version: n_pushed(stack, number, version) == N_TASKS, 600)
    for name, query in QUERIES.items():
        after = postgres.execute(query, "studio")
        print(f"{name}: {before[name]:,} and then {after:,}, ratio {after / before[name]:.2f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, Postgres() as server:
        started = Studio(Path(folder, "studio"), server.new_database("studio"))
        try:
            main(server, started, Path(folder))
        finally:
            stop(started.part)
