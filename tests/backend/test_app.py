import logging
import stat
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from arcloop.errors import ArcloopError
from arcloop_backend import model_pool
from arcloop_backend.app import create_app
from arcloop_backend.listener import serve
from arcloop_backend.service import Service
from arcloop_labelstudio.config.reader import read_config
from arcloop_labelstudio.results.reader import read_result
from arcloop_projects.store import projects, versions
from events import CAPTURES, annotated, capture, event, predict_body
from samples import GARDEN, content, garden

NOTE = garden(1)[0]


@pytest.fixture
def backend(tmp_path, garden_model):
    def make(**settings):
        environ = {f"ARCLOOP_{name.upper()}": str(value) for name, value in {"model": garden_model, **settings}.items()}
        service = Service(tmp_path / "home", environ)
        return service, create_app(service).test_client()

    return make


def test_odd_tasks_get_empty_predictions_in_their_places_and_a_reason_without_their_text(backend, caplog):
    body = predict_body([NOTE.text, "", "secret" * 3400, "word " * 9000, 7, NOTE.text])
    body["tasks"][1:1] = [{"id": 50, "data": {"other": "secret"}}, None]
    with caplog.at_level(logging.INFO):
        results = backend(max_text_length=40_000)[1].post("/predict", json=body).json["results"]
    assert [bool(item["result"]) for item in results] == [True, *[False] * 6, True]
    assert content(read_result(results[-1]["result"], NOTE.text, read_config(GARDEN))[0]) == content(NOTE)
    assert all(0 <= item["score"] <= 1 and item["model_version"] for item in results)
    for reason in (
        "Task 50 gets no suggestions: it has no text",
        "is empty",
        "20400 characters in a row",
        "over the limit",
    ):
        assert reason in caplog.text
    assert "secret" not in caplog.text


def test_offsets_are_exact_after_emoji_bom_crlf_and_markup(backend):
    text = "\ufeff😀 <b>&amp;</b>\r\n\ud800 " + NOTE.text.replace(" was ", "\r\nwas\xa0")
    [found] = backend()[1].post("/predict", json=predict_body([text])).json["results"]
    values = [item["value"] for item in found["result"] if item["type"] == "labels"]
    assert all(text[value["start"] : value["end"]] == value["text"] for value in values)
    assert NOTE.text_of(NOTE.relations[0].source) in [value["text"] for value in values]


@pytest.mark.parametrize("route", ["/setup", "/predict", "/webhook", "/train"])
@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"{oops", "line 1, column 2"),
        (b"", "not valid JSON"),
        (b"\xff{}", "UTF-8"),
        (b"[" * 10**5, "nested"),
        (b"[" * 99 + b"]" * 99, "nested"),
        (b"[]", "expected an object"),
        (b"{}", "required"),
    ],
    ids=["malformed", "empty", "bytes", "abyss", "deep", "list", "fields"],
)
def test_bad_bodies_get_400_with_the_cause(backend, route, body, cause):
    response = backend()[1].post(route, data=body)
    assert response.status_code == 400 and cause in response.json["error"]


def test_wrong_shapes_name_their_place(backend):
    client = backend()[1]
    assert "tasks:" in client.post("/predict", json=predict_body([]) | {"tasks": "x"}).json["error"]
    assert "annotation.0.id" in client.post("/webhook", json=annotated(NOTE, 1, id=2**70)).json["error"]
    assert "Send Payload" in client.post("/webhook", json={"action": "ANNOTATION_CREATED"}).json["error"]
    assert client.get("/nowhere").json["error"] and client.get("/predict").status_code == 405


def test_every_captured_request_is_accepted_and_its_secrets_are_not_kept(backend, tmp_path):
    client = backend()[1]
    for path in sorted(CAPTURES.glob("webhook-*")):
        assert client.post("/webhook", json=capture(path.stem)).json == {"status": "stored"}
    version = client.post("/setup", json=capture("setup")).json["model_version"]
    assert client.post("/predict", json=capture("predict")).json["results"][0]["model_version"] == version
    assert version in client.get("/versions").json["versions"]
    assert not any(b"REPLACED" in path.read_bytes() for path in (tmp_path / "home").iterdir())


def test_health_setup_and_webhooks_answer_while_a_model_loads(backend, monkeypatch):
    loading, may_finish, load = threading.Event(), threading.Event(), model_pool.load_predictor
    monkeypatch.setattr(
        model_pool, "load_predictor", lambda *given: (loading.set(), may_finish.wait(60), load(*given))[2]
    )
    client = backend()[1]
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(client.post, "/predict", json=predict_body([NOTE.text]))
        assert loading.wait(60)
        answers = [
            client.get("/health"),
            client.post("/setup", json={"project": "1.0", "schema": GARDEN}),
            client.post("/webhook", json=annotated(NOTE, 1)),
        ]
        assert [answer.status_code for answer in answers] == [200] * 3 and not waiting.done()
        may_finish.set()
        assert waiting.result().json["results"][0]["result"]


def test_a_projects_model_reaches_no_other_project(backend, garden_model):
    service, client = backend(model="none", models_dir=garden_model.parent)
    for number in (1, 2):
        client.post("/webhook", json=annotated(NOTE, 1, project=number))
    with service.database.write() as db:
        versions.add_version(db, projects.find(db, 1).key, garden_model.name, {}, promoted=True)
    bodies = [predict_body([NOTE.text], project=number) for number in (1, 2, 3)]
    bodies.append(bodies[0] | {"project": "1.1900000000"})  # the same number, after a reinstall
    assert [bool(client.post("/predict", json=body).json["results"][0]["result"]) for body in bodies] == [
        True,
        False,
        False,
        False,
    ]


def test_the_secret_guards_every_route_but_health(backend):
    _, client = backend(secret="sesame")
    for rule in client.application.url_map.iter_rules():
        values = {"number": 1, "action": "retrain", "filename": "style.css", "key": "guess"}
        path = rule.build(values, append_unknown=False)[1]
        expected = {"/health": 200, "/static/style.css": 200, "/codes/1/guess": 404}.get(path, 401)  # it has a key
        method = "POST" if "POST" in rule.methods else "GET"
        for given in (
            {},
            {"auth": ("arcloop", "wrong")},
            {"auth": ("é", "é")},
            {"headers": {"Authorization": "Bearer sesame"}},
        ):
            assert client.open(path, method=method, **given).status_code == expected
    assert client.get("/health").json == {"status": "UP"}
    assert (
        'arcloop_requests_total{route="/predict",status="401"} 4.0' in client.get("/metrics", auth=("x", "sesame")).text
    )


def test_other_sites_cannot_act_or_read(backend):
    service, client = backend()
    assert (
        client.post("/webhook", json=event("PROJECT_UPDATED"), headers={"Origin": "http://other.example"}).status_code
        == 403
    )
    assert client.post("/webhook", json=event("PROJECT_UPDATED")).status_code == 200
    assert client.post("/projects/1/retrain", data={"token": "guess"}).status_code == 403
    assert client.get("/projects/1", headers={"Host": "other.example"}).status_code == 403
    assert client.get("/projects/1", environ_base={"REMOTE_ADDR": "192.0.2.1"}).status_code == 403
    with pytest.raises(ArcloopError, match="without a secret is refused"):
        serve(service, "0.0.0.0", 0)


def test_limits_are_refused_by_name(backend):
    client = backend(max_tasks=2, max_body_bytes=5000)[1]
    for texts, limit in ((["a"] * 3, "max_tasks"), (["a" * 5000], "max_body_bytes")):
        response = client.post("/predict", json=predict_body(texts))
        assert response.status_code == 413 and limit in response.json["error"]


def test_the_secret_and_the_store_are_for_their_owner_only(cli, backend, tmp_path):
    assert cli("secret").out == cli("secret").out
    assert backend()[1].get("/versions").status_code == 401
    assert {stat.S_IMODE(path.stat().st_mode) for path in (tmp_path / "home").iterdir()} == {0o600}
