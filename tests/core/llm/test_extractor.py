import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from arcloop.llm.chat import Chat, ChatError
from arcloop.llm.extractor import Extractor
from arcloop.llm.prompt import Examples, Prompt, passages
from arcloop.llm.quotes import Quote, aligned, read_quotes
from arcloop.system.addresses import checked_address, is_this_machine
from chat import MockChat, completion, listing
from samples import marked

PROMPT = Prompt({"DRUG": "A medicine", "SIGN": ""}, "Mark no doses.")
TEXTS = st.text(' \n.aAbé😀1{}"\\<|>', max_size=120)


@pytest.fixture
def mock():
    with MockChat({"aspirin": "DRUG", "fever": "SIGN"}) as server:
        yield server


def answer(mock, text, examples=()):
    with Chat(mock.url, "m", "k", 5) as chat:
        return Extractor(chat, PROMPT).answer(text, examples)


def test_quotes_are_marked_wherever_they_stand_and_those_that_are_not_there_are_counted():
    note = marked("😀 [Dolor\n torácico|SIGN], [dolor|SIGN] y [Dolor|SIGN]; [AS|DRUG] as aspirina.")
    quotes = [("dolor", "sign"), ("dolor toracico", "SIGN"), ("AS", "DRUG")]
    quotes += [("aspirin", "DRUG"), ("fiebre", "SIGN"), ("y", "OTHER"), ("", "SIGN"), (",", "SIGN")]
    assert aligned(note.text, [Quote(*pair) for pair in quotes], PROMPT.hints) == (note, 5)
    twins = marked("[Mg|Mg] and [myasthenia|MG]")
    assert aligned(twins.text, [Quote("Mg", "Mg"), Quote("myasthenia", "MG")], ["Mg", "MG"]) == (twins, 0)


@given(TEXTS, st.integers(4, 30), st.lists(TEXTS, max_size=3), st.integers(0, 200))
def test_any_text_is_sent_whole_as_data_and_any_cut_reply_gives_only_whole_quotes(text, size, words, cut):
    spans = passages(text, size)
    assert "".join("".join(text[a:b] for a, b in spans).split()) == "".join(text.split())
    assert all(end - start <= size for start, end in spans)
    sent = PROMPT.messages(text, [])[-1]["content"]
    assert json.loads(sent) == {"document": text} and "<|" not in sent
    reply, quotes = listing((own, "DRUG") for own in words), [*dict.fromkeys(Quote(w.strip(), "DRUG") for w in words)]
    assert read_quotes(f"<think>{listing([('x', 'y')])}</think>```json\n{reply}```") == quotes
    assert set(read_quotes(reply[:cut]) or ()) <= set(quotes)
    assert all(0 <= m.start < m.end <= len(text) for m in aligned(text, quotes, ["DRUG"])[0].mentions)


def test_the_prompt_has_the_guideline_the_hints_and_the_most_similar_corrections_but_never_the_text_itself(mock):
    text = "She took aspirin for a headache."
    corrected = [marked(f"The {word} was [red|SIGN].") for word in ("arm", "leg", "eye", "ear")]
    corrected[1:1] = [
        marked("He took [ibuprofen|DRUG] for a headache."),
        marked("She took [aspirin|DRUG] for a headache."),
    ]
    assert answer(mock, text, Examples(corrected).like(text)).document.mentions == corrected[2].mentions
    [request] = mock.requests
    system, *examples, _ = (message["content"] for message in request["messages"])
    assert "Mark no doses." in system and "- DRUG: A medicine" in system and "aspirin" not in system + str(examples)
    assert len(examples) == 6 and examples[-1] == listing([("ibuprofen", "DRUG")])
    assert (request["path"], request["authorization"], request["model"]) == ("/v1/chat/completions", "Bearer k", "m")
    assert request["response_format"]["json_schema"]["schema"] == PROMPT.schema


def test_after_a_cut_off_reply_each_half_is_asked_about(mock):
    note = marked("A [fever|SIGN]. " + "Nothing more. " * 40 + "So [aspirin|DRUG].")
    cut = completion(listing([("fever", "SIGN"), ("more", "SIGN")])[:-20], "length")
    mock.scripted += [cut, cut]
    assert answer(mock, note.text) == (note, 2, 0, 2) and "".join(mock.texts[1:]) == note.text


def test_a_refused_request_is_made_again_without_what_the_server_cannot_take(mock):
    mock.scripted += [(400, {"error": {"code": "unsupported_parameter"}}, {}), (400, {"error": "too long"}, {})]
    assert answer(mock, "A fever.", [marked("No [pain|SIGN].")]).n_quotes == 1
    assert [("max_tokens" in own, len(own["messages"])) for own in mock.requests] == [(True, 4), (False, 4), (False, 2)]


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ((401, {"error": "secret"}, {}), "401. Check llm_key"),
        ((200, ["secret"], {}), "not that of an OpenAI-compatible"),
        (completion("secret"), "not the JSON"),
        (completion("secret" * 400_000), "more than 2 MB"),
        (completion('{"mentions": [{"quote": "secret', "length"), "cut off"),
        ((307, {}, {"Location": "/elsewhere"}), "as it is redirected"),
    ],
)
def test_a_failure_names_its_cause_and_quotes_no_reply(mock, reply, cause):
    mock.scripted.append(reply)
    with pytest.raises(ChatError, match=cause) as raised:
        answer(mock, "A fever.")
    assert "secret" not in str(raised.value) and len(mock.requests) == 1


def test_only_loopback_is_this_machine_and_an_address_holds_no_key():
    hosts = ["localhost:1", "127.0.0.2", "[::1]:8", "localhost.invalid", "127.0.0.1.invalid", "0.0.0.0", "box"]
    assert [is_this_machine(checked_address(f"http://{host}/v1/")) for host in hosts] == [True] * 3 + [False] * 4
    for url in (
        "localhost:8000",
        "http://localhost@a.invalid",
        "http://a.invalid/?key=k",
        "http://a.invalid\\@localhost",
        "http://a:b",
    ):
        with pytest.raises(ValueError, match="address"):
            checked_address(url)
