import json

import pytest

from arcloop.errors import FormatError
from user_files import read, zipped

TEXT = "LESIÓN EN EL RIÑÓN, SEGÚN LA ECOGRAFÍA."
FILES = {
    "a.txt": f"\n{TEXT}",
    "a.csv": f"id;text\n1;{TEXT}\n",
    "a.jsonl": "\n" + json.dumps({"text": TEXT}, ensure_ascii=False),
    "a.json": "[\n" + json.dumps({"data": {"text": TEXT}}, ensure_ascii=False) + "]",
    "a.conll": "\n" + "".join(f"{word} O\n" for word in TEXT.split()),
    "a.html": f"\n<p>{TEXT}",
}


def texts(corpus):
    assert not corpus.problems
    return [document.text.strip("\ufeff\n") for document in corpus.documents()]


@pytest.mark.parametrize("name", FILES)
def test_a_byte_order_mark_is_followed_and_any_other_encoding_must_be_named(tmp_path, name):
    for marked in ("utf-8-sig", "utf-16", "utf-32"):
        assert texts(read(tmp_path, name, FILES[name].encode(marked))) == [TEXT]
    for encoding in ("cp1252", "mac_roman", "cp850"):
        with pytest.raises(FormatError, match=f"{name}:2: .* --encoding cp1252"):
            read(tmp_path, name, FILES[name].encode(encoding))
    for encoding in ("cp1252", "mac_roman", "cp850", "utf-16-le", "utf-16-be"):
        assert texts(read(tmp_path, name, FILES[name].encode(encoding), encoding=encoding)) == [TEXT]


def test_the_named_encoding_spoils_no_other_file_of_a_folder(tmp_path):
    page = f'<meta charset="windows-1252"><p>{TEXT}'.encode("cp1252")
    files = {"a.txt": TEXT.encode("cp850"), "b.txt": TEXT, "c.txt": TEXT.encode("utf-16"), "d.html": page}
    assert texts(read(tmp_path, "a.zip", zipped(files), encoding="cp850")) == [TEXT] * 4


def test_a_large_table_is_read_in_one_encoding_or_not_at_all(tmp_path):
    content = f"id;text\n1;Ã©\n2;{'x' * 1_500_000}\n3;{TEXT}\n".encode("cp1252")
    with pytest.raises(FormatError, match=r"a\.csv:4: "):
        read(tmp_path, "a.csv", content)
    assert texts(read(tmp_path, "a.csv", content, encoding="cp1252"))[::2] == ["Ã©", TEXT]


def test_the_encoding_is_a_flag_and_a_setting_and_covers_terminologies(cli, tmp_path, monkeypatch):
    (tmp_path / "a.txt").write_bytes("Un tumor de células raras.".encode("mac_roman"))
    (tmp_path / "codes.csv").write_bytes("8001/3,Tumor de células raras\n".encode("mac_roman"))
    assert "is no encoding" in cli("convert", tmp_path / "a.txt", tmp_path / "x", "--encoding", "rot13", code=1).err
    arguments = "--model", "oncology-es", "--terminology", tmp_path / "codes.csv", "--encoding", "mac_roman"
    cli("predict", tmp_path / "a.txt", "--out", tmp_path / "flag", *arguments)
    assert "8001/3" in (tmp_path / "flag/a.ann").read_text()
    monkeypatch.setenv("ARCLOOP_ENCODING", "mac_roman")
    cli("convert", tmp_path / "a.txt", tmp_path / "setting", "--strict")
    assert "células" in (tmp_path / "setting/a.txt").read_text()
