import random
from dataclasses import replace

import pytest
import sqlalchemy as sa

from arcloop.scoring.agreement import agreement
from arcloop_labelstudio.config.writer import write_config
from arcloop_projects.review import counting, facts
from arcloop_projects.store import corrections, ledger, people, queries, tables
from arcloop_projects.store.people import Person
from events import annotated, event, moment
from office import LINKS, Office
from samples import garden

NOTES = garden(30)


@pytest.fixture
def office(cli, monkeypatch):
    return Office(cli, monkeypatch)


def fewer(note, count=2):
    return note.annotated(note.mentions[:count], note.relations)


def test_hasty_and_unfit_tasks_are_listed_with_links_until_they_are_mended(office):
    office.submit(NOTES[1], 1, shown=NOTES[1], lead_time=0.8)
    office.submit(NOTES[2], 2, shown=fewer(NOTES[2]), lead_time=0.8)  # quick, but changed
    office.submit(NOTES[3], 3, data={"text": "Someone rewrote it.", "name": "rewritten"})
    found = office.status()
    assert [(item["name"], item["link"]) for item in found["hasty_tasks"] + found["unfit_tasks"]] == [
        (NOTES[1].name, f"{LINKS}/projects/1/data?task=1"),
        ("rewritten", f"{LINKS}/projects/1/data?task=3"),
    ]
    for shown in (office.cli("status").out, office.page()):
        assert all(words in shown for words in ("Hasty tasks: 1", "Unfit tasks: 1", "data?task=1", "data?task=3"))
    office.submit(NOTES[1], 1, shown=NOTES[1], lead_time=40, at=2)
    office.send(event("TASKS_DELETED", tasks=[{"id": 3}]))
    assert "Hasty tasks" not in office.page() and "Unfit tasks" not in office.page()


def test_the_lead_lets_a_hasty_task_into_the_gold_by_button_or_command_and_can_take_that_back(office, tmp_path):
    def counts():
        found = office.json("checklist")
        return found["documents"], found["unsettled"]

    for number in (1, 2):
        office.submit(NOTES[number], number, shown=NOTES[number], lead_time=0.8)
    office.submit(NOTES[3], 3, data={"text": "Someone rewrote it."})
    assert counts() == (0, 3) and office.page("/tasks?concern=hasty").count("This is right") == 2
    assert "vouched=1" in office.press("vouch", task=1, concern="hasty").location
    office.cli("trust", 2)
    assert counts() == (2, 1) and office.json("export", "--out", tmp_path / "gold")["documents"] == 2
    assert "Mend it" in office.cli("trust", 3, code=1).err and office.press("vouch", task=9).status_code == 409
    office.cli("trust", 2, "--undo")
    assert counts() == (1, 2)


def test_a_verdict_stays_one_when_it_is_edited_and_settled_disputes_are_listed(office):
    for task in (1, 2):
        office.submit(NOTES[task], task, id=10 * task + 1, by=1)
        office.submit(fewer(NOTES[task]), task, id=10 * task + 2, by=2)
    office.submit(NOTES[2], 2, id=23, by=3)
    office.submit(NOTES[1], 1, id=13, by=1, ground_truth=True, lead_time=None, at=2)
    before = office.json("people")
    office.submit(fewer(NOTES[1], 1), 1, id=13, by=1, ground_truth=True, lead_time=20, at=3)
    assert office.json("people") == before and not office.json("disputes")["listed"]
    assert [person["agreement"]["documents"] for person in before["people"]] == [2, 2, 1]
    assert [item["task"] for item in office.json("disputes", "--settled")["listed"]] == [2, 1]
    assert office.page("/tasks?concern=settled").count("See it again") == 2
    by_verdict, by_majority = (office.json("disputes", task) for task in (1, 2))
    assert by_verdict["gold"]["mentions"] == 1 and "Reopen it" in office.page("/dispute?task=1")
    assert {difference["decided"] for difference in by_majority["differences"]} == {"A"}
    assert "settled by a majority" in office.cli("disputes", 2).out and "Take version" in office.page("/dispute?task=2")


def test_the_time_saved_is_per_word_and_waits_for_enough_tasks(office):
    def submit(number, seconds_per_word, *, blind):
        note = NOTES[number]
        seconds = seconds_per_word * len(note.text.split()) * (1.1 if number % 2 else 1 / 1.1)
        office.submit(note, number, shown=note.annotated(()) if blind else note, blind=blind, lead_time=seconds)

    for number in range(1, 11):
        submit(number, 0.5, blind=False)
    assert office.status()["time_saved"] is None
    for number in range(11, 20):
        submit(number, 2.0, blind=True)
    assert office.status()["time_saved"]["share"] is None and "Too few tasks to tell" in office.page()
    submit(20, 2.0, blind=True)
    submit(21, 0.01, blind=False)  # hasty, so it must not flatter the suggestions
    saved = office.status()["time_saved"]
    assert (saved["share"], saved["blind_seconds_per_word"]) == pytest.approx((0.75, 2.0))
    assert saved["interval"][0] < 0.75 < saved["interval"][1]
    assert "save 75% of the time" in office.cli("status").out and "save 75% of the time" in office.page()


def test_people_have_names_a_pace_a_hasty_share_and_the_agreement_that_the_command_gives(office):
    for number in (1, 2):
        office.submit(NOTES[number], number, by=1, lead_time=30 * number)
        office.submit(fewer(NOTES[number]), number, id=10 + number, by=2, shown=fewer(NOTES[number]), lead_time=number)
    office.submit(NOTES[3], 3, by=2, lead_time=10**6)  # left open over a weekend
    office.submit(NOTES[4], 4, by=3, was_cancelled=True)
    with office.database.write() as db:
        people.put(db, office.project.key, {1: Person("Ana"), 2: Person("ana"), 9: Person("Idle")})
    second, first, third = office.json("people")["people"]
    assert [person["name"] for person in (first, second, third)] == ["Ana (1)", "ana (2)", "user 3"]
    assert (first["tasks"], first["seconds_per_task"], first["hasty_share"], third["skipped"]) == (2, 45, 0, 1)
    assert second["hasty_share"] == pytest.approx(2 / 3) and second["seconds_per_task"] < 600
    expected = agreement((n, {"1": NOTES[n], "2": fewer(NOTES[n])}) for n in (1, 2))
    assert first["agreement"]["mentions"] == pytest.approx(expected["mentions"]["overall"])
    assert "Ana (1) and ana (2)" in office.cli("people").out and "Ana (1) and ana (2)" in office.page()


def kept_rows(office):
    with office.database.read() as db:
        return ledger.of(db, office.project.key).totals, [
            sorted(map(repr, db.execute(sa.select(table)))) for table in (tables.remarks, tables.efforts)
        ]


def test_totals_that_follow_random_changes_equal_those_counted_afresh(cli, monkeypatch, database_url):
    office, rng = Office(cli, monkeypatch, database_url=database_url), random.Random(0)
    monkeypatch.setattr(counting, "_BATCH", 2)
    monkeypatch.setattr(counting, "SMALL", 0)
    office.send(event("PROJECT_UPDATED"))
    key = office.project.key
    for step in range(1, 90):
        task, user, luck = rng.randint(1, 6), rng.randint(1, 3), rng.random()
        if luck < 0.7:
            # Few ids, each made later than the last, as when Label Studio gives a deleted one out again.
            fields = {"id": rng.randint(1, 20), "by": user, "at": step, "created_at": moment(step)}
            fields |= {"was_cancelled": luck < 0.1, "ground_truth": luck > 0.65, "lead_time": rng.choice([0.1, 20])}
            body = annotated(fewer(NOTES[task], rng.randint(0, 3)), task, **fields)
            body["task"] |= {"overlap": rng.randint(1, 2), "updated_at": moment(step), "created_at": moment(0)}
            office.send(body)
        elif luck < 0.85:
            office.send(event("ANNOTATIONS_DELETED", annotations=[{"id": rng.randint(1, 20)}]))
        elif luck < 0.9:
            with office.database.write() as db:
                corrections.mark_tasks_missing(db, key, [task])
        elif step == 30:
            office.send(event("TASKS_DELETED", tasks=[{"id": task}]))
        if rng.random() < 0.4:
            counting.catch_up(office.database, office.service.settings, key, seconds=0)  # one batch only
    counting.catch_up(office.database, office.service.settings, key)
    followed, found = kept_rows(office), office.status()
    with office.database.write() as db:
        exact = (
            len(queries.live_task_ids(db, key)),
            queries.count_gold_tasks(db, key),
            queries.count_annotations(db, key),
        )
        for table in (tables.ledgers, tables.task_counts, tables.remarks, tables.efforts):
            db.execute(sa.delete(table))
    counting.catch_up(office.database, office.service.settings, key)
    assert followed == kept_rows(office) and followed[0]["pairs"]
    assert (found["tasks"], found["corrected"], found["annotations"]) == exact
    office.database.close()


def test_a_page_reads_only_the_tasks_that_changed_and_says_when_it_lags(office, monkeypatch):
    read, facts_of = [], facts.facts_of
    monkeypatch.setattr(facts, "facts_of", lambda task, *rest: (read.append(task.id), facts_of(task, *rest))[1])
    for name, value in {"SMALL": 5, "_BATCH": 4, "_GLANCE_SECONDS": 0}.items():
        monkeypatch.setattr(counting, name, value)
    for number in range(1, 10):
        office.submit(NOTES[number], number)
    lagging = office.page()
    assert 'id="counting"' in lagging and "<b>9</b> of 9" in lagging
    assert 'id="counting"' not in office.page() and sorted(read) == list(range(1, 10))
    office.submit(fewer(NOTES[4]), 4, at=2)
    office.page(), office.status(), office.client.get("/metrics")
    assert read[9:] == [4]


def test_a_new_config_and_guessed_names_are_counted_though_they_are_no_corrections(office):
    body = annotated(NOTES[1], 1, config=write_config(["PLANT", "TOOL"], ["CUTS", "NEAR"]))
    arc = body["annotation"]["result"][-1]
    label = arc.pop("labels")[0]
    office.send(body)
    assert office.status()["concerns"]["unnamed_arcs"] == 1
    with office.database.write() as db:
        [stored] = queries.annotations_by_task(db, office.project.key)[1]
        guess = {"from_id": arc["from_id"], "to_id": arc["to_id"], "direction": "right", "label": label}
        corrections.put_guesses(db, office.project.key, replace(stored, guesses=[guess | {"score": 1, "version": "v"}]))
    assert not any(office.status()["concerns"].values())
    office.send(event("PROJECT_UPDATED", config=write_config(["PLANT", "TOOL"], ["CUTS"]).replace("$text", "$body")))
    assert "no text in data.body" in office.status()["unfit_tasks"][0]["notes"][0]
