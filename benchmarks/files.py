"""What large files cost to read and write, and how soon one past a limit is refused. Linux only.

python benchmarks/files.py --patents ../shared/corpora/patents --reports 1000
"""

import argparse
import gzip
import json
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from arcloop.formats.jsonl import to_record
from arcloop.formats.sources import limits
from arcloop_labelstudio.config.reader import read_config
from arcloop_labelstudio.records import AnnotationRecord, ProjectRecord, TaskRecord
from arcloop_labelstudio.results.writer import write_result
from arcloop_projects.store import corrections, projects
from arcloop_projects.store.database import Database

sys.path.append(str(Path(__file__).parents[1] / "tests/support"))
from samples import GARDEN, garden
from user_files import forms_in_forms, grant, pdf, sheet, word, zipped

# The command reports its own cost: the peak that the system gives for a child includes its parent's.
MEASURED = """
import atexit, re, time
from arcloop_cli.main import main
peak = lambda: re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]
atexit.register(lambda: print(time.process_time(), int(peak()) / 1000))
main()
"""
BULK = ("ipg120327.18.xml.gz", "US06840965B2.xml.gz", "US07470803-20081230.XML.gz", "US08927118.xml.gz")
FILLER = " It rained, and nothing else was done that day." * 40  # which makes a text as long as a report


def cost(*arguments: object, status: int = 0) -> tuple[float, float]:
    """A command's seconds of processor time, and its peak memory in MB."""
    ran = subprocess.run([sys.executable, "-c", MEASURED, *map(str, arguments)], capture_output=True, text=True)
    if ran.returncode != status or (status and "the limit" not in ran.stderr):
        raise SystemExit(ran.stderr)
    seconds, memory = map(float, ran.stdout.splitlines()[-1].split())
    return seconds, memory


def compare(title: str, small: int, run: Callable[[int], tuple[float, float]]) -> None:
    """Print the cost of a job, and of one ten times as large."""
    (seconds, memory), (more_seconds, more_memory) = run(small), run(10 * small)
    print(
        f"{title}: {seconds:.1f} s and {memory:.0f} MB, then {more_seconds:.1f} s and {more_memory:.0f} MB; "
        f"ratios {more_seconds / seconds:.1f} and {more_memory / memory:.2f}",
        flush=True,
    )


def convert_bulk(patents: Path, scratch: Path, n_times: int) -> tuple[float, float]:
    """A bulk file of the sample's patents, several times over."""
    once = b"".join(gzip.decompress((patents / name).read_bytes()) for name in BULK)
    with gzip.open(scratch / "bulk.xml.gz", "wb", compresslevel=1) as file:
        file.writelines([once] * n_times)
    return cost("convert", scratch / "bulk.xml.gz", scratch / f"bulk-{n_times}.jsonl")


def convert_reports(scratch: Path, count: int) -> tuple[float, float]:
    """Annotated JSON Lines to Label Studio's tasks, which is the path that `import` takes."""
    with (scratch / "reports.jsonl").open("w") as file:
        file.writelines(json.dumps(to_record(d) | {"text": d.text + FILLER, "n": 1}) + "\n" for d in garden(count))
    return cost("convert", scratch / "reports.jsonl", scratch / f"reports-{count}.json")


def export_reports(scratch: Path, count: int) -> tuple[float, float]:
    """From a store of corrected tasks to a table."""
    home, config = scratch / f"home-{count}", read_config(GARDEN)
    database = Database(f"sqlite:///{home}/arcloop.db")
    documents = list(enumerate((replace(d, text=d.text + FILLER) for d in garden(count)), 1))
    with database.write() as db:
        key = projects.register(db, ProjectRecord(number=1, created=1, label_config=GARDEN)).key
        corrections.put_tasks(db, key, [TaskRecord(id=n, data={"text": d.text}, updated=1) for n, d in documents])
        results = [(n, write_result(document, config)) for n, document in documents]
        records = [AnnotationRecord(id=n, task=n, annotator=1, result=result, updated=1) for n, result in results]
        corrections.put_annotations(db, key, records)
    database.close()
    return cost("export", "--home", home, "--out", scratch / f"gold-{count}.csv")


def past_the_limits() -> Iterator[tuple[str, bytes]]:
    """Small files that unpack to hundreds of megabytes, or that would take gigabytes once parsed."""
    spaces = b" " * (600 * limits.MB)
    yield "spaces.txt.gz", gzip.compress(spaces, 6)
    yield "spaces.xlsx", (archive := zipped({"xl/sharedStrings.xml": spaces}))
    yield "spaces.zip", archive
    yield "spaces.pdf", pdf(spaces)
    yield "pages.pdf", pdf(*[b""] * (10 * limits.MAX_PAGES))
    yield "deep.xml", grant("<b>" * 1_000_000).encode()
    yield "tags.xml", grant("<b/>" * 15_000_000).encode()
    yield "tags.docx", word("<w:p><w:r><w:t>a</w:t></w:r></w:p>" * 1_700_000)
    yield "fewer-tags.docx", word("<w:p/>" * 2_900_000)
    yield "row.xlsx", sheet(f"<row>{'<c/>' * 25_000_000}</row>")
    yield "shared.xlsx", sheet('<row><c t="s"><v>0</v></c></row>' * 100_000, f"<si><t>{'a' * 32_000}</t></si>")
    yield "forms.pdf", forms_in_forms(12)
    yield "lists.json.gz", gzip.compress(b"[[" + b"[]," * 6_000_000)
    yield "cells.csv.gz", gzip.compress(b"a," * 9_000_000)
    yield "lines.conll.gz", gzip.compress(b"a O\n" * 4_000_000)
    yield "lines.zip", zipped({"a.txt": "a", "a.ann": "\n" * 19_000_000})


def main() -> None:
    """Print each figure as soon as it is measured."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--patents", type=Path, help="The folder of sample patents; without it, no bulk file is read.")
    parser.add_argument("--reports", type=int, default=1000, help="The smaller number of reports.")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        if given.patents:
            compare("bulk file, 12 MB", 10, lambda n_times: convert_bulk(given.patents, scratch, n_times))
        compare(f"convert, {given.reports:,} reports", given.reports, lambda count: convert_reports(scratch, count))
        compare(f"export, {given.reports:,} reports", given.reports, lambda count: export_reports(scratch, count))
        for name, content in past_the_limits():
            (scratch / name).write_bytes(content)
            seconds, memory = cost("convert", scratch / name, scratch / "refused", status=1)
            print(f"{name}: refused in {seconds:.1f} s and {memory:.0f} MB", flush=True)


if __name__ == "__main__":
    main()
