"""For loop.py: ways to switch each mechanism of the loop off, and a cache that spares training a member twice."""

import hashlib
import re
import shutil
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

from arcloop.neural.folder import member_folder
from arcloop_projects.memory import memory, votes
from arcloop_projects.memory.occurrences import Occurrence
from arcloop_projects.memory.track_record import TrackRecord
from arcloop_trainer.jobs import member, prepare, pretrain
from arcloop_trainer.retraining import candidates, examination, folds, gate, recipes
from arcloop_trainer.retraining.material import Material

_won, _findings = gate.won, examination.Examination.findings


def _unless_worse(by_label, _burden):
    return _won(by_label, gate.Burden.NOT_WORSE)


def _all_or_nothing(self):
    return replace(_findings(self), sources={})


def _from_the_last(recipe, _first, serving, n_corrections):
    return recipes.choose_start(recipe, None, serving, n_corrections)


# Each name with what takes its place: (where, attribute, stand-in).
MECHANISMS = {
    "burden_of_proof": [(gate, "won", _unless_worse)],
    "label_by_label": [(examination.Examination, "findings", _all_or_nothing)],
    "fixed_start": [(prepare, "choose_start", _from_the_last)],
    "folds": [(module, "folds_of", lambda plan: []) for module in (member, candidates)],
    "ten_documents": [(gate, "ENOUGH_DOCUMENTS", 0)],
    "kept_thresholds": [(candidates, "keeps_thresholds", lambda *_: False)],
    "withholding": [(candidates, "floors_for", lambda *_: {})],
    "open_sample": [(Material, "sample", ())],
    "scrambling": [(examination, "scrambled_batches", lambda *_: [])],
    "giving_way": [(memory.Memory, "learnt_by", lambda *_: set())],
    "sure_suggestions": [(votes, "SURE", 2.0)],
    "track_record": [(TrackRecord, "doubted_labels", lambda *_: set())],
    "latest_votes": [(votes, "N_VOTES", memory.MAX_VOTERS)],
    "nesting": [(Occurrence, "is_nested", False)],
}


def without(name: str) -> ExitStack:
    """While the result is open, the loop lacks that mechanism."""
    stack = ExitStack()
    for change in MECHANISMS[name]:
        stack.enter_context(patch.object(*change))
    return stack


def _through(cache: Path, key: str, target: Path, make: Callable[[], None]) -> None:
    key = re.sub(rf'{tempfile.gettempdir()}/\w+|"name": "task\W?\d+"', "", key)  # these differ from project to project
    kept = cache / hashlib.sha256(key.encode()).hexdigest()[:20]
    if kept.exists():
        shutil.copytree(kept, target)
    else:
        make()
        shutil.copytree(target, kept.with_suffix(".new"), dirs_exist_ok=True)
        kept.with_suffix(".new").rename(kept)


def caching(cache: Path) -> ExitStack:
    """While the result is open, what was trained before is taken from this folder. Empty it if training changes."""
    train_member, pretrain_light = member.train_member, pretrain.pretrain_light

    def cached_member(plan, index, work, **options):
        key = f"{plan.to_json()}{index}{plan.schedule(index)}"
        _through(cache, key, member_folder(work, index), lambda: train_member(plan, index, work, **options))

    def cached_encoder(texts, out, network, **options):
        _through(cache, f"{texts}{options['seed']}", out, lambda: pretrain_light(texts, out, network, **options))

    stack = ExitStack()
    for change in ((member, "train_member"), (folds, "train_member")):
        stack.enter_context(patch.object(*change, cached_member))
    stack.enter_context(patch.object(pretrain, "pretrain_light", cached_encoder))
    return stack
