import os
import stat

import pytest

from arcloop.system.files import new_file, new_folder, staging_folder


@pytest.mark.parametrize("name", ["out", "out.csv", "out.jsonl"])
def test_only_the_owner_can_read_what_is_written(cli, tmp_path, name):
    (tmp_path / "in.txt").write_text("A note.")
    (outputs := tmp_path / "outputs").mkdir()
    umask = os.umask(0o022)
    try:
        cli("convert", tmp_path / "in.txt", outputs / name)
    finally:
        os.umask(umask)
    written = list(outputs.rglob("*"))
    assert written and not any(stat.S_IMODE(path.stat().st_mode) & 0o077 for path in written)


def test_what_a_power_cut_left_goes_at_the_next_write_and_a_running_writers_folder_stays(tmp_path):
    (abandoned := tmp_path / "out[1].arcloop-0123abcd.partial").mkdir()
    (abandoned / "note.txt").touch()
    with staging_folder(tmp_path / "out[1]") as running:
        (running / "note.txt").touch()
        with new_folder(tmp_path / "out[1]"):
            assert running.exists() and not abandoned.exists()
    assert [path.name for path in tmp_path.iterdir()] == ["out[1]"]


def test_the_longest_name_can_be_written(tmp_path):
    with new_file(target := tmp_path / ("é" * 127)) as staging:
        staging.write_text("x")
    assert list(tmp_path.iterdir()) == [target]
