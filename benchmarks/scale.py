"""Import into the real Label Studio and export again: 10,000 short documents against 1,000."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from arcloop_cli.up.supervisor import arcloop
from timing import seconds

sys.path.append(str(Path(__file__).parents[1] / "tests/support"))
from samples import files_of, garden, write_brat
from servers import Studio, stop


def round_trip(studio: Studio, count: int, scratch: Path) -> list[float]:
    source, out = write_brat(garden(count), scratch / f"in-{count}"), scratch / f"out-{count}"
    commands = ("import", source, "--url", studio.url, "--token", studio.token), ("export", "--out", out)
    home = ("--home", scratch / f"home-{count}")
    times = [
        seconds(lambda command=command: subprocess.run(arcloop(*command, *home), check=True), time.monotonic)
        for command in commands
    ]
    assert files_of(source, "*.ann") == files_of(out, "*.ann")
    return times


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        started = Studio(Path(folder, "studio"))
        small, large = (round_trip(started, count, Path(folder)) for count in (1000, 10_000))
        stop(started.part)
    for name, short, long in zip(("import", "export"), small, large, strict=True):
        print(f"{name}: {short:.0f} s for 1,000 and {long:.0f} s for 10,000, ratio {long / short:.1f}")
