"""A body that is too large to hold gives what a small one would."""

import io
import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from arcloop.errors import FormatError
from arcloop.system.json_input import parse_json
from arcloop_backend import bodies
from arcloop_backend.app import create_app
from arcloop_backend.protocol import TooLarge
from arcloop_projects.store import queries
from events import annotated, event, predict_body
from samples import garden
from team import Team

VALUES = st.recursive(
    st.none() | st.floats() | st.integers() | st.text(st.characters(exclude_categories=["Cs"]), max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner, max_size=2),
    max_leaves=3,
)
BODIES = st.dictionaries(st.sampled_from(["tasks", "task", "other"]), st.lists(VALUES, max_size=30) | VALUES)


def read_as_large(data, max_part):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(bodies, "SMALL", -1)
        patch.setattr(bodies, "MAX_PART", max_part)
        head, spools = bodies.apart(bodies.read_body(io.BytesIO(data), len(data)))
    return head | {key: [item for page in bodies.pages(spool) for item in page] for key, spool in spools.items()}


@given(BODIES, st.sampled_from([None, 2]), st.integers(32, 400))
def test_a_body_under_any_limit_reads_the_same_or_names_its_limit(body, indent, max_part):
    data = json.dumps(body, indent=indent).encode()
    try:
        assert read_as_large(data, max_part) == parse_json(data)
    except TooLarge as error:
        assert str(max_part) in str(error) and len(data) > max_part


@given(BODIES, st.data())
def test_a_damaged_body_is_refused_exactly_when_a_small_one_would_be(body, draw):
    data = json.dumps(body).encode()
    place = draw.draw(st.integers(0, len(data)))
    data = data[:place] + draw.draw(st.sampled_from([b"", b",", b"]", b'"', b"\xff"])) + data[place + 1 :]
    try:
        expected = parse_json(data)
    except FormatError:
        with pytest.raises(FormatError):
            read_as_large(data, 10**5)
    else:
        # Damage may leave half of a surrogate pair, for which a large body has U+FFFD.
        whole = re.sub(r"[\ud800-\udfff]", "\ufffd", json.dumps(expected, ensure_ascii=False))
        assert read_as_large(data, 10**5) == json.loads(whole)


def test_a_list_may_be_far_longer_than_the_limit_on_its_items():
    assert read_as_large(json.dumps({"tasks": ["é" * 9] * 500}).encode(), 60) == {"tasks": ["é" * 9] * 500}
    with pytest.raises(TooLarge, match=r"tasks\.2 is over the limit of 60"):
        read_as_large(json.dumps({"tasks": [1, 2, "x" * 900, 4]}).encode(), 60)


def test_large_requests_and_events_have_the_results_of_small_ones(tmp_path, garden_model, monkeypatch):
    notes = garden(7)
    singles = [annotated(note, number) for number, note in enumerate(notes, 1)]
    events = [
        event("ANNOTATIONS_CREATED", **{key: [one[key] for one in singles] for key in ("annotation", "task")}),
        event("TASKS_CREATED", tasks=[{"id": number, "data": {"text": "more"}} for number in range(8, 20)]),
        event("TASKS_DELETED", tasks=[{"id": number} for number in (1, 2, 9)]),
        event("ANNOTATIONS_DELETED", annotations=[{"id": 3}, {"id": 4}]),
    ]
    outcomes = []
    for small in (bodies.SMALL, 100):
        monkeypatch.setattr(bodies, "SMALL", small)
        team = Team(tmp_path / str(small), model=garden_model, order="random")
        client = create_app(team.service).test_client()
        assert all(client.post("/webhook", json=body).json == {"status": "stored"} for body in events)
        with team.database.read() as db:
            stored = queries.live_tasks(db, team.project.key), queries.annotations_by_task(db, team.project.key)
        results = client.post("/predict", json=predict_body([note.text for note in notes])).json["results"]
        outcomes.append((stored, [[item.get("value") for item in found["result"]] for found in results]))
    assert outcomes[0] == outcomes[1] and sorted(stored[1]) == [5, 6, 7] and len(stored[0]) == 16
