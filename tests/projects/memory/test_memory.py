"""A correction reaches the next task without a run, through the backend's own routes."""

import random
from dataclasses import replace
from itertools import pairwise

import pytest

from arcloop.document import Document, Mention, Relation, Span
from arcloop_projects.memory import corrections, memories
from arcloop_projects.memory.corrections import Correction, latest_first
from arcloop_projects.memory.memory import Learnt, Memory, phrase_key
from arcloop_projects.memory.occurrences import CorrectedText
from arcloop_projects.store import queries, versions
from samples import content, garden, marked
from team import Team

OAK = marked("We pruned the [Quércus robur|PLANT|a|1009/3] in May.")
NEXT = "A QUERCUS  ROBUR fell, and a quercus stood."
NOTE, OTHER = garden(3)[1:]


def found(document):
    return [(document.text_of(mention), mention.label, mention.code) for mention in document.mentions]


def memory_of(corrected, learnt=None):
    return Memory(map(CorrectedText, latest_first(corrected)), learnt)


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


@pytest.mark.parametrize("change", [{"code": "2000/1"}, {"label": "TOOL", "code": None}])
@pytest.mark.parametrize("was_opened", [True, False])
def test_a_models_suggestion_is_recoded_or_relabelled_in_the_next_task(aided, change, was_opened):
    last = NOTE.mentions[-1]
    corrected = NOTE.with_mentions({last: replace(last, **change)})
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


@pytest.mark.parametrize("is_code", [False, True])
@pytest.mark.parametrize(("score", "n_needed"), [(0.98, 2), (0.6, 1)])
def test_one_deletion_removes_a_doubtful_mention_or_code_and_a_sure_one_takes_two(score, n_needed, is_code):
    [oak] = OAK.mentions
    shown = OAK.annotated([replace(oak, score=score, attribute_scores={"code": score})])
    left = OAK.annotated([replace(oak, code=None)] if is_code else [])
    deletions = [Correction(task=n, revision=n, gold=left, shown=shown, unaided=shown) for n in range(1, n_needed + 1)]
    assert found(memory_of(deletions[1:]).applied(shown)) == found(OAK)
    assert found(memory_of(deletions).applied(shown)) == found(left)


def test_a_label_whose_repeats_were_undone_takes_two_corrections_and_a_new_label_still_one():
    def correction(task, gold, shown, unaided):
        return Correction(task=task, revision=task, gold=marked(gold), shown=marked(shown), unaided=marked(unaided))

    def added(task, label):
        return correction(task, f"An [elm|{label}] fell.", "An elm fell.", "An elm fell.")

    def repeats(*corrected, task=None, text="The elm grew."):
        return bool(memory_of(corrected).applied(Document(text=text), task).mentions)

    as_it_was = "We took stock of the [hoe|TOOL] and the [ivy|PLANT]."
    undone = [correction(n, as_it_was, as_it_was.replace("stock", "[stock|PLANT]"), as_it_was) for n in (1, 2, 3)]
    kept = correction(4, "A [saw|TOOL].", "A [saw|TOOL].", "A saw.")
    assert repeats(*undone[1:], added(5, "PLANT"))
    assert not repeats(*undone, added(5, "PLANT"))
    assert repeats(*undone, added(5, "PLANT"), added(6, "PLANT"))
    assert not repeats(*undone, added(5, "TOOL"))
    assert repeats(*undone, kept, added(5, "TOOL"))
    assert repeats(*undone, added(5, "TREE"))
    own = replace(undone[0], gold=marked(f"{as_it_was} An elm."))
    assert repeats(own, *undone[1:], added(5, "PLANT"), task=1, text=own.gold.text)


def test_a_phrase_is_not_forgotten_while_annotators_keep_accepting_it():
    nothing = OAK.annotated(())
    accepted = [
        Correction(task=n, revision=n, gold=OAK, shown=OAK if n > 1 else nothing, unaided=nothing) for n in range(1, 40)
    ]
    assert memory_of(accepted).applied(Document(text=NEXT)).mentions


def test_a_pile_of_nested_regions_is_passed_over(bare):
    text = " ".join(f"w{number % 7}" for number in range(400))
    pile = [Mention(label="PLANT", fragments=(Span(3 * n, len(text) - 3 * n),)) for n in range(200)]
    bare.correct([Document(text=text).annotated(pile), OAK])
    assert [len(document.mentions) for document in bare.ask([text, NEXT])] == [0, 1]


def test_a_phrase_never_overlaps_itself(bare):
    bare.correct([marked("[ha ha|PLANT|a] ha")])
    assert [mention.start for mention in bare.ask(["ha ha ha ha ha"])[0].mentions] == [0, 6]


@pytest.mark.parametrize("seed", range(4))
def test_a_restart_changes_no_suggestion_whatever_came_before(tmp_path, garden_model, monkeypatch, seed):
    monkeypatch.setattr(memories, "MAX_TASKS", 5)
    monkeypatch.setattr(corrections, "MAX_RECONSTRUCTED", 2)
    settings = {"model": "none", "models_dir": garden_model.parent}
    team, rng, notes = Team(tmp_path, **settings), random.Random(seed), garden(12, seed=seed)
    tasks, done = team.add([note.text for note in notes]), set()
    for step in range(24):
        task = rng.choice(tasks)
        note = notes[task - 1]
        if step == 12:  # another model, which would have been shown other things
            with team.database.write() as db:
                versions.add_version(db, team.project.key, garden_model.name, {}, promoted=True)
        elif task in done and rng.random() < 0.6:
            team.send("ANNOTATIONS_DELETED", annotations=[{"id": task}])
            tasks.remove(task)
        else:
            if rng.random() < 0.4:
                team.open(task)
            changed = {m: rng.choice([m, m, None, replace(m, code="2000/1")]) for m in note.mentions}
            team.submit(task, note.with_mentions(changed), action="ANNOTATION_UPDATED")
            done.add(task)
        texts = [note.text for note in notes[:6]]
        if step % 4 == 3:
            assert list(map(content, team.ask(texts))) == list(map(content, Team(tmp_path, **settings).ask(texts)))
        else:
            team.ask(texts[:1])


def test_a_phrase_that_is_marked_inside_longer_mentions_is_marked_inside_any():
    def pair(number):
        shown = marked(f"Stir [{number} g of salt under argon|ENTITY].")
        return shown, shown.annotated([*shown.mentions, Mention(label="GAS", fragments=(Span(23, 28),))])

    def memory(*golds):
        return memory_of(
            Correction(task=n, revision=n, gold=pair(n)[is_marked], shown=pair(n)[0], unaided=pair(n)[0])
            for n, is_marked in enumerate(golds, 1)
        )

    suggested, wanted = pair(9)
    assert found(memory(True).applied(suggested)) == found(wanted)
    assert memory(True, False, False, False).applied(suggested) == suggested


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
    memory = memory_of([Correction(task=1, revision=5, gold=OAK, shown=bare, unaided=bare)])
    assert memory.learnt_by([bare]) == set() and memory.learnt_by([OAK]) == {phrase_key(("quercus", "robur"))}
    keys = memory.learnt_by([OAK])
    assert not Memory(memory.texts, Learnt(5, keys)).applied(Document(text=NEXT)).mentions
    assert Memory(memory.texts, Learnt(4, keys)).applied(Document(text=NEXT)).mentions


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
        memory = memory_of(Correction(task=n, revision=n, gold=g, shown=s, unaided=s) for n, (g, s) in enumerate(views))
        result = memory.applied(anything(texts[0]))
        assert len(set(result.mentions)) == len(result.mentions)
        assert all(0 <= mention.start < mention.end <= len(result.text) for mention in result.mentions)
        assert all({arc.source, arc.target} <= set(result.mentions) for arc in result.relations)
