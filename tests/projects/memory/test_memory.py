"""A correction reaches the next task without a run, through the backend's own routes."""

import random
from dataclasses import replace
from itertools import pairwise

import pytest

from arcloop.document import Document, Mention, Relation, Span
from arcloop_projects.memory.evidence import Correction
from arcloop_projects.memory.memory import Learnt, Memory, phrase_key
from arcloop_projects.store import queries, versions
from samples import content, garden, marked
from team import Team

OAK = marked("We pruned the [Quércus robur|PLANT|a|1009/3] in May.")
NEXT = "A QUERCUS  ROBUR fell, and a quercus stood."
NOTE, OTHER = garden(3)[1:]


def found(document):
    return [(document.text_of(mention), mention.label, mention.code) for mention in document.mentions]


@pytest.fixture
def bare(tmp_path):
    return Team(tmp_path, model="none")


@pytest.fixture
def aided(tmp_path, garden_model):
    return Team(tmp_path, model=garden_model)


def test_an_added_phrase_is_suggested_with_no_model_whatever_its_case_and_accents(bare):
    bare.correct([OAK])
    assert found(bare.ask([NEXT])[0]) == [("QUERCUS  ROBUR", "PLANT", "1009/3")]


def test_memory_survives_a_restart_and_stays_within_its_project(bare, tmp_path):
    bare.correct([OAK])
    assert found(Team(tmp_path, model="none").ask([NEXT])[0])
    assert not found(Team(tmp_path, project=2, model="none").ask([NEXT])[0])


@pytest.mark.parametrize("action", ["ANNOTATIONS_DELETED", "TASKS_DELETED"])
def test_memory_follows_updates_and_deletions(bare, action):
    [task] = bare.correct([OAK])
    assert found(bare.ask([NEXT])[0])
    bare.submit(task, OAK.annotated([replace(OAK.mentions[0], label="TOOL", code=None)]), action="ANNOTATION_UPDATED")
    assert found(bare.ask([NEXT])[0]) == [("QUERCUS  ROBUR", "TOOL", None)]
    bare.send(action, annotations=[{"id": task}], tasks=[{"id": task}])
    assert not found(bare.ask([NEXT])[0])


def test_a_task_never_hears_its_own_annotation_but_its_copy_does(bare):
    [task] = bare.correct([OAK])
    assert not found(bare.open(task))
    assert found(bare.open(bare.add([OAK.text])[0])) == found(OAK)


@pytest.mark.parametrize("change", [None, {"code": "2000/1"}, {"label": "TOOL", "code": None}])
@pytest.mark.parametrize("was_opened", [True, False])
def test_a_models_suggestion_is_deleted_recoded_or_relabelled_in_the_next_task(aided, change, was_opened):
    last = NOTE.mentions[-1]
    corrected = NOTE.with_mentions({last: change and replace(last, **change)})
    [task] = aided.add([NOTE.text])
    if was_opened:
        aided.open(task)
    aided.submit(task, corrected)
    assert content(aided.ask([NOTE.text])[0]) == content(corrected)


def test_a_phrase_that_is_mostly_left_unmarked_is_not_suggested(bare):
    bare.correct([marked("Our [stock|PLANT] is in bloom.")])
    assert found(bare.ask(["The stock is low."])[0])
    bare.correct([marked("We took stock of the shed."), marked("The shop has no stock left.")])
    assert not found(bare.ask(["The stock is low."])[0])


def test_one_deletion_does_not_outvote_many_who_kept_a_suggestion(aided):
    last = NOTE.mentions[-1]
    aided.correct([*[NOTE] * 8, NOTE.with_mentions({last: None})])
    assert last in aided.ask([NOTE.text])[0].mentions


def test_where_single_corrections_keep_proving_one_offs_a_second_is_awaited(bare):
    for word in ("mint", "sage"):
        bare.correct([marked(f"Our [{word}|PLANT] grows."), marked(f"A {word} idea.")])
    bare.correct([marked("Our [thyme|PLANT] grows.")])
    assert not found(bare.ask(["Some thyme fell."])[0]) and found(bare.ask(["Our thyme fell."])[0])
    bare.correct([marked("Wild [thyme|PLANT] spreads.")])
    assert found(bare.ask(["Some thyme fell."])[0])


def test_a_phrase_that_two_tasks_mark_inside_longer_mentions_is_marked_inside_any():
    def pair(number):
        shown = marked(f"Stir [{number} g of salt under argon|ENTITY].")
        return shown, shown.annotated([*shown.mentions, Mention(label="GAS", fragments=(Span(23, 28),))])

    def memory(*golds):
        return Memory(
            Correction(task=n, revision=n, gold=pair(n)[is_marked], shown=pair(n)[0], unaided=pair(n)[0])
            for n, is_marked in enumerate(golds, 1)
        )

    suggested, wanted = pair(9)
    assert found(memory(True, True).applied(suggested)) == found(wanted)
    assert memory(True).applied(suggested) == memory(True, True, False, False).applied(suggested) == suggested


def test_a_team_can_change_its_mind(aided):
    last = NOTE.mentions[-1]
    aided.correct([*[NOTE] * 8, *[NOTE.with_mentions({last: None})] * 3])
    assert last not in aided.ask([NOTE.text])[0].mentions


def test_a_skipped_task_is_no_vote(bare):
    bare.correct([OAK])
    for task in bare.add([NEXT] * 4):
        shown = bare.open(task)
        bare.submit(task, shown.annotated(()), was_cancelled=True)
    assert found(bare.ask([NEXT])[0])


def test_memory_gives_way_to_a_model_that_has_learnt_the_phrase_until_it_is_corrected_again():
    bare = OAK.annotated(())
    memory = Memory([Correction(task=1, revision=5, gold=OAK, shown=bare, unaided=bare)])
    assert memory.learnt_by([bare]) == set() and memory.learnt_by([OAK]) == {phrase_key(("quercus", "robur"))}
    keys = memory.learnt_by([OAK])
    assert not Memory(memory.corrections, Learnt(5, keys)).applied(Document(text=NEXT)).mentions
    assert Memory(memory.corrections, Learnt(4, keys)).applied(Document(text=NEXT)).mentions


def test_a_second_annotator_is_not_shown_a_model_that_learnt_from_the_first(tmp_path, garden_model):
    team = Team(tmp_path, model="none", models_dir=garden_model.parent)
    opened, unopened, untouched = team.add([NOTE.text, OTHER.text, garden(1, seed=5)[0].text], overlap=2)
    team.open(opened)
    team.submit(opened, NOTE.annotated(()))
    team.submit(unopened, OTHER.annotated(()))
    with team.database.write() as db:
        versions.add_version(db, team.project.key, garden_model.name, {}, promoted=True)
    assert [bool(team.open(task).mentions) for task in (opened, unopened, untouched)] == [False, False, True]


def test_blind_tasks_are_shown_bare_and_known_to_have_been(tmp_path, garden_model):
    team, documents = Team(tmp_path, model=garden_model, blind_share=0.3), garden(60)
    bare = {task for task in team.add([d.text for d in documents]) if not team.open(task).mentions}
    assert 10 <= len(bare) <= 26
    for task, document in enumerate(documents, 1):
        team.submit(task, document)
    with team.database.read() as db:
        annotations = queries.annotations_by_task(db, team.project.key)
    assert {task for task, [annotation] in annotations.items() if annotation.suggestion["blind"]} == bare


def test_whatever_is_remembered_a_suggestion_stays_well_formed():
    rng, words = random.Random(0), ["él", "EL", "ﬁn", "a", "b", "😀", "-", "\r\n", "İ"]

    def anything(text):
        spans = {Span(*sorted(rng.sample(range(len(text) + 1), 2))) for _ in range(rng.randrange(6))}
        mentions = [Mention(label=rng.choice("XY"), fragments=(span,), code=rng.choice([None, "1"])) for span in spans]
        arcs = [Relation(label="R", source=a, target=b) for a, b in pairwise(mentions)]
        return Document(text=text).annotated(mentions, arcs)

    for _ in range(300):
        texts = [" ".join(rng.choices(words, k=5)) for _ in range(6)]
        views = [(anything(text), anything(text)) for text in texts]
        memory = Memory(Correction(task=n, revision=n, gold=g, shown=s, unaided=s) for n, (g, s) in enumerate(views))
        result = memory.applied(anything(texts[0]))
        assert len(set(result.mentions)) == len(result.mentions)
        assert all(0 <= mention.start < mention.end <= len(result.text) for mention in result.mentions)
        assert all({arc.source, arc.target} <= set(result.mentions) for arc in result.relations)
