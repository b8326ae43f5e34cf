"""`agreement` on folders. The tutorial's test runs it on a project."""

import json

from samples import garden, write_brat


def test_two_folders_are_compared_and_the_disputed_document_is_named(cli, tmp_path):
    documents = garden(4)
    slip = next(document for document in documents if document.relations)
    others = [slip.annotated(slip.mentions, slip.relations[1:]) if d is slip else d for d in documents]
    folders = write_brat(documents, tmp_path / "ana"), write_brat(others, tmp_path / "luis")
    report = json.loads(cli("agreement", *folders, "--json").out)
    [pair] = report["pairs"]
    assert pair["documents"] == 4 and pair["mentions"]["overall"] == 1 > pair["relations"]["overall"]
    assert [(item["name"], item["differences"]) for item in report["disputed"]] == [(slip.name, 1)]
    assert slip.name in cli("agreement", *folders).out.partition("Disputed")[2]
    assert "for each annotator" in cli("agreement", folders[0], code=1).err
