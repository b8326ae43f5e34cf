"""A term list and a language model give way to the project's own model, label by label."""

from dataclasses import replace

import pytest

from arcloop.document import Mention, Span
from arcloop_backend.background.asker import Asker
from arcloop_labelstudio.config.writer import write_config
from chat import MockChat
from samples import garden, marked
from team import Team

CONFIG = write_config(["PLANT", "TOOL", "DAY", "DRINK"], ["CUTS"], codes=True)
NOTES = [
    note.annotated([*note.mentions, *marked(f"On [{note.text.split()[1]}|DAY]").mentions], note.relations)
    for note in garden(13, seed=3)
]


@pytest.fixture
def team(tmp_path, garden_model):
    (tmp_path / "r.toml").write_text(
        "[retraining]\nepochs = 1\nmin_steps = 24\nbatch_words = 300\nlearning_rate = 8e-3\nnew_label_factor = 8\n"
    )
    return Team(tmp_path / "home", CONFIG, model=garden_model, recipe=tmp_path / "r.toml")


def words(team, label, text=NOTES[-1].text):
    [found] = team.ask([text])
    return [found.text_of(mention) for mention in found.mentions if mention.label == label]


def test_a_term_list_serves_a_label_until_the_model_is_as_good_and_is_dropped_where_it_only_harms(cli, team, tmp_path):
    (tmp_path / "other.csv").write_text("phrase,label\nwater,LIQUID\n")
    assert "no label LIQUID" in cli("set", f"terminology={tmp_path / 'other.csv'}", code=1).err
    (tmp_path / "terms.csv").write_text("phrase,label\nMonday,DAY\ntall,DAY\ntea,DRINK\nhoe,TOOL\n")
    cli("set", f"terminology={tmp_path / 'terms.csv'}")
    sources = team.status()["sources"]
    assert (sources["DAY"], sources["TOOL"]) == ("the term list", "garden, with the term list")
    assert "tall" in words(team, "DAY")
    team.correct(NOTES[:-1])
    [version] = team.retrain()
    sources = team.status()["sources"]
    assert "better than the term list at DAY" in version["reason"] and version["unlisted"] == ["DAY"]
    assert (sources["DAY"], sources["DRINK"]) == ("version 1, the project's own model", "the term list")
    assert words(team, "DAY") == [NOTES[-1].text.split()[1]] and words(team, "DRINK", "We had tea.") == ["tea"]


def test_a_language_model_keeps_a_label_at_which_it_is_better_and_loses_the_other(cli, team):
    notes = [
        replace(note, text=f"{note.text} {drink}").annotated(
            [*note.mentions, Mention(label="DRINK", fragments=(Span(len(note.text) + 1, len(note.text) + 4),))]
            if drink == "tea"
            else note.mentions,
            note.relations,
        )
        for note, drink in zip(NOTES, ["now"] * 11 + ["tea"] * 2, strict=True)
    ]
    with MockChat({"tall": "DAY", "tea": "DRINK"}) as mock:
        cli("set", f"llm_url={mock.url}")
        tasks = team.add([note.text for note in notes])
        Asker(team.service).tick()
    assert words(team, "DAY", notes[-1].text) == ["tall"]
    for task, note in zip(tasks[:-1], notes, strict=False):
        team.open(task)
        team.submit(task, note)
    [version] = team.retrain()
    assert "better than the language model at DAY" in version["reason"] and version["held"] == {"DRINK": "llm"}
    assert words(team, "DAY", notes[-1].text) == [notes[-1].text.split()[1]]
    assert words(team, "DRINK", notes[-1].text) == ["tea"] and team.status()["sources"]["DRINK"] == "the language model"
