"""`predict` over a whole archive: in shards, by several workers, and across a kill."""

import json
import stat
import subprocess
import time

import psutil
import pytest

from arcloop.predicting import bulk
from arcloop.system.files import resume_folder
from arcloop_cli import annotating
from samples import files_of, garden, write_brat
from servers import arcloop, wait_for


def notes(path, count):
    records = ({"id": n // 2, "ward": "Ñ", "text": d.text} for n, d in enumerate(garden(count)))
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(bulk, "_BATCH_DOCUMENTS", 2)


@pytest.fixture
def stop_after(monkeypatch, small_batches):
    """Ctrl-C comes once, after so many batches. Returns the list of those that have been annotated."""
    annotate, done = annotating._annotate, []

    def arrange(n_batches):
        stops = [n_batches]

        def stopping(method, batch):
            if stops == [len(done)]:
                stops.clear()
                raise KeyboardInterrupt
            done.append(batch)
            return annotate(method, batch)

        monkeypatch.setattr(annotating, "_annotate", stopping)
        return done

    return arrange


def test_workers_die_with_a_killed_run_which_then_goes_on_to_the_same_bytes(cli, garden_model, tmp_path):
    arguments = [notes(tmp_path / "in.jsonl", 1100), "--model", garden_model, "--out"]
    out, kept = tmp_path / "out/found.jsonl", tmp_path / "out/found.jsonl.arcloop-resume"
    with subprocess.Popen(arcloop("predict", *arguments, out, "--workers", 2), stderr=subprocess.DEVNULL) as run:
        while run.poll() is None and not any(path.stat().st_size for path in kept.glob("*")):
            time.sleep(0.005)
        children = psutil.Process(run.pid).children()
        run.kill()
    wait_for(lambda: not any(child.is_running() and child.status() != "zombie" for child in children))
    assert list(out.parent.iterdir()) == [kept]
    assert {stat.S_IMODE(path.stat().st_mode) for path in (kept, *kept.iterdir())} == {0o700, 0o600}
    assert not any(word in content for content in files_of(kept).values() for word in (b"shears", b"rose", b"ward"))
    assert "finished by an earlier run" in cli("predict", *arguments, out, "--workers", 1).err
    cli("predict", *arguments, tmp_path / "whole.jsonl")
    assert files_of(out.parent) == {"found.jsonl": (tmp_path / "whole.jsonl").read_bytes()}


@pytest.mark.parametrize("name", ["brat", "a.csv", "a.xlsx", "a.html", "a.json", "a.conll", "a.parquet"])
def test_every_format_has_the_same_bytes_after_a_stop(name, cli, garden_model, stop_after, tmp_path, monkeypatch):
    arguments = [notes(tmp_path / "in.jsonl", 7), "--model", garden_model, "--out"]
    cli("predict", *arguments, tmp_path / "whole" / name)
    done = stop_after(2)
    assert "same command goes on" in cli("predict", *arguments, tmp_path / "broken" / name, code=130).err
    monkeypatch.setattr(time, "time", lambda: 2e9)
    cli("predict", *arguments, tmp_path / "broken" / name)
    assert len(done) == 4 and files_of(tmp_path / "broken") == files_of(tmp_path / "whole")


def test_nothing_stale_or_cut_short_is_reused_and_nothing_kept_is_read_as_input(
    cli, garden_model, stop_after, tmp_path
):
    folder, done = write_brat(garden(8), tmp_path / "in"), stop_after(3)
    arguments = [folder, "--model", garden_model, "--gold-mentions", "--strict", "--out"]
    cli("predict", *arguments, folder / "out.jsonl", code=130)
    cut = max((folder / "out.jsonl.arcloop-resume").iterdir(), key=lambda path: path.stat().st_mtime_ns)
    cut.write_bytes(cut.read_bytes()[:-9])
    (folder / "note-0-0.ann").write_text("")
    cli("predict", *arguments, folder / "out.jsonl")
    assert len(done) == 3 + 3
    found = (folder / "out.jsonl").rename(tmp_path / "out.jsonl")
    cli("predict", *arguments, tmp_path / "whole.jsonl")
    assert found.read_bytes() == (tmp_path / "whole.jsonl").read_bytes()


def test_shards_have_each_document_once_under_its_own_name(cli, garden_model, tmp_path):
    arguments = [notes(tmp_path / "in.jsonl", 7), "--model", garden_model, "--out"]

    def names(shard):
        said = cli("predict", *arguments, out := tmp_path / f"{shard.replace('/', '-')}.jsonl", "--shard", shard).out
        found = [json.loads(line)["name"] for line in out.read_text().splitlines()]
        assert f"Wrote {len(found)} " in said
        return found

    assert sorted(names("1/3") + names("2/3") + names("3/3")) == sorted(names("1/1")) and names("9/9") == []
    for shard in ("0/3", "4/3", "3", "1/0", ""):
        assert "from 1 to N" in cli("predict", *arguments, tmp_path / "bad", "--shard", shard, code=1).err
    with resume_folder(tmp_path / "same"):
        assert "an --out of its own" in cli("predict", *arguments, tmp_path / "same", "--shard", "1/2", code=1).err
