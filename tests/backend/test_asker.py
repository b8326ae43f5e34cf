"""The language model in a project: the real command, store and thread's work, and a made-up server on loopback."""

import threading
import time

import pytest

from arcloop_backend.background import asker
from arcloop_cli import home_backup
from arcloop_labelstudio.config.writer import write_config
from arcloop_projects.store import llm, shown
from arcloop_projects.suggesting import language_model
from chat import MockChat, completion, listing
from samples import marked
from servers import is_in_files, wait_for
from team import Team

CONFIG = write_config(["DRUG", "SIGN"]).replace('value="DRUG"', 'value="DRUG" hint="A medicine"')
NOTES = [marked(f"Case {number}: [aspirin|DRUG] for a [fever|SIGN].") for number in range(6)]
KEY = "sk-0123456789abcdef"


@pytest.fixture
def mock():
    with MockChat({"aspirin": "DRUG", "fever": "SIGN"}) as server:
        yield server


@pytest.fixture
def team(tmp_path, monkeypatch):
    monkeypatch.setattr(asker, "AHEAD", 3)
    monkeypatch.setattr(asker, "_LOOK_SECONDS", 0)
    team = Team(tmp_path / "home", CONFIG)
    team.add([note.text for note in NOTES])
    team.tick = asker.Asker(team.service).tick
    return team


def server(team):
    with team.database.read() as db:
        return llm.servers(db, team.project.key)[0]


def test_it_is_off_by_default_then_works_ahead_once_for_each_text_and_guideline(cli, team, mock, tmp_path):
    team.tick()
    assert team.status()["language_model"] is None
    (guideline := tmp_path / "guide.md").write_text("Mark no doses.")
    cli("set", f"llm_url={mock.url}", "llm_model=m", f"guideline={guideline}")
    assert not team.open(1).mentions and not mock.requests
    mock.scripted.append(completion(listing([("aspirin", "DRUG"), ("cough", "SIGN")])))
    team.tick()
    team.tick()
    assert mock.texts == [note.text for note in NOTES[:3]]
    assert all(words in mock.requests[0]["messages"][0]["content"] for words in ("Mark no doses.", "DRUG: A medicine"))
    with team.database.read() as db:
        earlier = shown.latest(db, team.project.key, [1])[1]
    suggester = team.service.suggester(team.project, asker.config_of(team.project))
    assert suggester.updated((1, {"text": NOTES[0].text}), earlier) is None  # so a refresh sends it anew
    assert [team.open(task).mentions for task in (1, 2, 5)] == [NOTES[0].mentions[:1], NOTES[1].mentions, ()]
    printed = cli("status").out
    assert "From the language model: DRUG, SIGN." in printed and "6 quote(s), 1 were dropped" in printed
    team.submit(1, NOTES[0])
    team.tick()
    assert mock.texts[3:] == [NOTES[4].text] and NOTES[0].text in mock.requests[3]["messages"][1]["content"]
    guideline.write_text("Mark every dose.")
    cli("set", "llm_calls_per_day=6")
    team.tick()
    team.tick()
    assert len(mock.requests) == 6 and "calls are spent" in team.status()["language_model"]["trouble"]


def test_predict_never_waits_and_failures_are_backed_off_from_without_holding_up_the_queue(cli, team, mock):
    cli("set", f"llm_url={mock.url}", "llm_timeout_seconds=0.5")
    mock.scripted += ["hang", (429, {}, {"Retry-After": "900"})]
    (thread := threading.Thread(target=team.tick)).start()
    wait_for(lambda: mock.requests)
    assert not team.open(1).mentions
    thread.join()
    assert "No whole reply came" in team.status()["language_model"]["trouble"]
    cli("set", "llm_timeout_seconds=")
    team.tick()
    team.tick()
    assert mock.texts == [NOTES[0].text, NOTES[1].text] and server(team).not_before > time.time() + 600
    cli("set", "llm_model=other")
    team.tick()
    assert team.open(1).mentions == NOTES[0].mentions and team.status()["language_model"]["trouble"] is None


def test_an_address_off_this_machine_needs_a_yes_once_and_the_datasheet_records_it(
    cli, team, mock, monkeypatch, tmp_path
):
    monkeypatch.setattr(language_model, "is_this_machine", lambda url: False)
    assert "--yes" in cli("set", f"llm_url={mock.url}", code=1).err and team.project.settings == {}
    other = Team(tmp_path / "home", CONFIG, llm_url=mock.url)  # the installation's default is no yes
    asker.Asker(other.service).tick()
    assert not mock.requests and "until you agree" in other.status()["language_model"]["trouble"]
    cli("set", f"llm_url={mock.url}", "llm_model=m", "--yes")
    cli("set", f"llm_url={mock.url}/")
    team.tick()
    team.submit(1, NOTES[0])
    cli("set", "llm_url=")
    cli("export", "--out", tmp_path / "gold")
    sheet = (tmp_path / "gold/datasheet.md").read_text()
    assert f"| {mock.url.removesuffix('/v1')} | m | 3 | Agreed on 2" in sheet


def test_the_key_goes_to_its_own_server_alone_and_is_never_printed_or_backed_up(cli, team, mock, tmp_path):
    home = team.service.settings.home
    printed = [cli("set", f"llm_key={KEY}"), cli("set", f"llm_url={mock.url}"), cli("status", "--json")]
    printed += [cli("set", wrong, code=1) for wrong in (f"llm_kee={KEY}", KEY, f"llm_url={mock.url}?key={KEY}")]
    team.service.reload_settings()
    team.tick()
    assert mock.requests[0]["authorization"] == f"Bearer {KEY}" and KEY not in str(printed)
    with MockChat({}) as other:
        cli("set", f"llm_url={other.url}")
        team.tick()
        assert other.requests[0]["authorization"] is None
    (home / home_backup.STUDIO).mkdir()
    (home / home_backup.STUDIO / "label_studio.sqlite3").touch()
    cli("backup", tmp_path / "backup")
    assert (tmp_path / "backup/secrets.json").is_file() and not is_in_files(KEY, tmp_path / "backup")
    assert KEY in (home / "secrets.json").read_text()
