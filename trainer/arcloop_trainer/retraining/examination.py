"""Examining a candidate: it and the incumbents read the same corrected texts, and the gate gets what they suggest."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from arcloop.document import CODE, Document
from arcloop.models.manifest import read_manifest
from arcloop.models.sources import AIDS, FIRST, LANGUAGE_MODEL, labels_of
from arcloop.neural.folder import load_model
from arcloop.neural.sources import combined, load_predictor
from arcloop.predicting.aids import Standing
from arcloop.predicting.answers import Answers
from arcloop.predicting.offered import respelled
from arcloop.predicting.predictor import Blank, Predictor
from arcloop.predicting.suggester import Suggester
from arcloop.scoring.metrics import ENOUGH_DOCUMENTS
from arcloop_labelstudio.config.reader import LabelConfig
from arcloop_projects.memory.corrections import Annotate, Correction, with_suggestions
from arcloop_projects.memory.memories import within_limits
from arcloop_projects.memory.memory import Memory
from arcloop_projects.memory.occurrences import CorrectedText
from arcloop_trainer.retraining.comparison import score, tallies
from arcloop_trainer.retraining.gate import Burden, Contender, Gate, won
from arcloop_trainer.retraining.incumbents import Incumbents
from arcloop_trainer.retraining.material import Material
from arcloop_trainer.retraining.scrambling import MIN_WITNESS_DOCUMENTS, Scrambled, scrambled_batches
from arcloop_trainer.retraining.trials import adapter_would_help
from arcloop_trainer.retraining.verdicts import Verdict, verdict_on

_CANDIDATE = "candidate"
_MAX_RECALLED = 200  # of the latest corrected texts, read again to see which phrases have been learnt


@dataclass(frozen=True, kw_only=True)
class Candidate:
    """A run's model."""

    folder: Path
    # By task, what its folds suggested for the corrections that they left out, without a term list's additions.
    out_of_fold: Mapping[int, Document]
    predecessors: frozenset[str]  # the names of the incumbents that are of its kind, and have seen no more


@dataclass(frozen=True, kw_only=True)
class Findings:
    """The verdict on a candidate, with what the store keeps of it."""

    verdict: Verdict
    sources: dict[str, str]  # the labels that are to come from an incumbent, each with that one's name
    report: dict[str, Any]
    learnt: list[str]  # see `Version.learnt`
    scrambled: set[int]  # ids of annotations
    has_use_for_adapter: bool


def _refusal(batches: Sequence[Scrambled]) -> Verdict:
    causes = [f"in {len(each.batch)} tasks by annotator {each.batch[0].annotator}, {each.cause}" for each in batches]
    return Verdict(
        False,
        f"it was trained on gold that looks scrambled: {'; '.join(causes)}",
        "Those tasks are set aside until they are saved again. If they are right, run `arcloop trust`.",
    )


class Examination:
    """No model may have learnt from the material's held-out documents. Memory takes no part: it helps all alike."""

    def __init__(
        self,
        candidate: Candidate,
        incumbents: Incumbents,
        material: Material,
        config: LabelConfig,
        suggester_of: Callable[[Predictor], Suggester],
        device: str,
        answers: Answers | None = None,
    ) -> None:
        self._answers = answers
        self.candidate, self.incumbents, self.material, self.config = candidate, incumbents, material, config
        self._folders = {_CANDIDATE: candidate.folder, **incumbents.folders}
        self._manifests = {name: read_manifest(folder) for name, folder in self._folders.items()}
        self._model = cache(lambda name: (load_predictor if name == FIRST else load_model)(self._folders[name], device))
        self._suggester_of, self._listed = suggester_of, suggester_of(Blank()).listed_labels

    def findings(self) -> Findings:
        """Judge the candidate."""
        holders, withheld = self.incumbents.holders, self._withheld_by(_CANDIDATE)
        whole = dict.fromkeys(labels_of(self.candidate.folder), _CANDIDATE)
        so_far = self._annotator({**holders, **self.incumbents.aided})
        corrections = with_suggestions([*self.material.train, *self.material.held_out], so_far)
        if batches := scrambled_batches(corrections, self.material.last_trained, self._witnessed_labels()):
            verdict, sources = _refusal(batches), whole
        else:
            verdict, sources = self._judged(withheld)
            sources = sources if verdict.promoted else whole  # a lead who overrules the gate gets all of it
        gold, annotate = [correction.gold for correction in self.material.held_out], self._annotator(sources)
        held = {label: name for label, name in sources.items() if name in AIDS}
        # The candidate stands behind an aid, should that be taken away.
        sources = whole | {label: name for label, name in sources.items() if label not in held}
        offered = self._offered(sources)
        report = {
            "scores": score(gold, annotate(gold), self.config.names),
            "its_scores": score(gold, so_far(gold), self.config.names) if holders or self.incumbents.aided else None,
            "held_out": len(gold),
            "withheld": sorted(label for label in offered if label in self._withheld_by(sources[label])),
            "sources": {label: sources[label] for label in sorted(offered) if sources[label] != _CANDIDATE},
            "borrowed": dict(self.incumbents.borrowed),
            "own_labels": sorted(label for label in offered if sources[label] == _CANDIDATE and label not in held),
            "held": held,
            "unlisted": self._unlisted({**sources, **held}),
        }
        # A model is not kept, and run, only for labels that nobody is shown.
        needed = {sources[label] for label in offered} - {_CANDIDATE}
        return Findings(
            verdict=verdict,
            sources={label: name for label, name in sources.items() if name in needed},
            report=report,
            learnt=self._learnt(corrections, annotate) if verdict.promoted else [],
            scrambled={id_ for each in batches for correction in each.batch for id_ in correction.annotations},
            has_use_for_adapter=adapter_would_help(self.material, self.incumbents.first, corrections),
        )

    def _offered(self, labels: Mapping[str, str] | frozenset[str]) -> frozenset[str]:
        names = {name.casefold() for name in self.config.names} | ({CODE} if self.config.code_tag else set())
        return frozenset(label for label in labels if label.casefold() in names)

    def _withheld_by(self, name: str) -> list[str]:
        return self._manifests[name].decoding.calibration.withheld

    def _witnessed_labels(self) -> frozenset[str]:
        sizes = {name: manifest.about.get("documents", 0) for name, manifest in self._manifests.items()}
        return frozenset(
            label
            for label, name in self.incumbents.holders.items()
            if sizes[name] >= MIN_WITNESS_DOCUMENTS and label not in self._withheld_by(name)
        )

    def _annotator(self, sources: Mapping[str, str]) -> Annotate:
        """What annotators would be shown, but for memory, if the labels came from these models and aids."""
        if not sources:
            return lambda documents: [document.annotated(()) for document in documents]
        models = {label: self._model(name) for label, name in sources.items() if name not in AIDS}
        held = {label: name for label, name in sources.items() if name in AIDS}
        suggester = self._suggester_of(combined(models) if models else Blank())
        answers = self._answers if LANGUAGE_MODEL in held.values() else None
        return replace(
            suggester, language_model=answers, standing=Standing(held=held, unlisted=self._unlisted(sources))
        ).annotate

    def _unlisted(self, sources: Mapping[str, str]) -> list[str]:
        """The labels at which these sources do without the term list. Only the project's own models ever do."""
        earlier = [
            label for label in self.incumbents.standing.unlisted if sources.get(label) not in (_CANDIDATE, FIRST, *AIDS)
        ]
        return sorted({*earlier, *(label for label in self._spoilt_by_list if sources.get(label) == _CANDIDATE)})

    @cached_property
    def _spoilt_by_list(self) -> list[str]:
        """The labels at which the candidate is worse with the term list's additions than without."""
        labels = labels_of(self.candidate.folder).difference(self._withheld_by(_CANDIDATE)).intersection(self._listed)
        gold = {each.task: each.gold for each in (*self.material.train, *self.material.held_out)}
        asked = [each.task for each in self.material.held_out] if labels else []
        suggester = replace(self._suggester_of(self._model(_CANDIDATE)), standing=Standing(unlisted=labels))
        alone = {
            **self.candidate.out_of_fold,
            **dict(zip(asked, suggester.annotate([gold[t] for t in asked]), strict=True)),
        }
        listed = self._with_terms(alone, labels)
        found = tallies(((task, gold[task], listed[task], own) for task, own in alone.items()), labels)
        return [label for label, tally in found.items() if not won({label: tally}, Burden.NOT_WORSE)]

    def _with_terms(self, suggested: Mapping[int, Document], labels: Collection[str]) -> dict[int, Document]:
        return dict(
            zip(suggested, self._suggester_of(Blank()).with_missed_terms([*suggested.values()], labels), strict=True)
        )

    def _burden(self, name: str, n_compared: int) -> Burden:
        """A language model is not asked again about a label that it has lost, so a few documents must be clear.

        One that has read none of them, as when the gold was imported, cannot stand in the way of a model of many.
        """
        if name == LANGUAGE_MODEL and not n_compared and len(self.material.held_out) >= ENOUGH_DOCUMENTS:
            return Burden.NOT_WORSE
        if name == FIRST or (name == LANGUAGE_MODEL and n_compared < ENOUGH_DOCUMENTS):
            return Burden.CLEARLY_BETTER
        return Burden.NOT_WORSE if name in self.candidate.predecessors else Burden.AS_GOOD

    def _judged(self, withheld: Sequence[str]) -> tuple[Verdict, dict[str, str]]:
        schema, held_out = self._manifests[_CANDIDATE].labels, {each.task: each.gold for each in self.material.held_out}
        left_out = {each.task: each.gold for each in self.material.train if each.task in self.candidate.out_of_fold}

        def spelt(documents: Mapping[int, Document]) -> dict[int, Document]:
            return {task: respelled(document, schema.names) for task, document in documents.items()}

        @cache
        def contender(name: str) -> Contender:
            asked = held_out | left_out if name in (FIRST, *AIDS) else held_out
            if name == LANGUAGE_MODEL and self._answers:
                asked = {task: gold for task, gold in asked.items() if self._answers.is_answered(gold.text)}
            labels = {label for label, aid in aided.items() if aid == name} or labels_of(self._folders[name])
            annotate = self._annotator(dict.fromkeys(labels, name))
            found = dict(zip(asked, annotate([*asked.values()]), strict=True))
            if name == _CANDIDATE:
                found |= self._with_terms(self.candidate.out_of_fold, set(self._listed) - set(self._spoilt_by_list))
            return Contender(
                name=name,
                labels=self._offered(frozenset(labels)) - (aided.keys() & withheld if name == _CANDIDATE else set()),
                suggested=spelt(found),
                burden=self._burden(name, len(asked)),
            )

        aided = self.incumbents.aided
        holders = {label: contender(name) for label, name in {**self.incumbents.holders, **aided}.items()}
        gold = {each.task: each.gold for each in (*self.material.train, *self.material.held_out)}
        gate = Gate(spelt(gold), schema, holders, contender(FIRST) if self.incumbents.first else None)
        verdict = verdict_on(gate.judge(contender(_CANDIDATE), withheld), withheld)
        if not verdict.promoted and (changed := ", ".join(sorted(self.incumbents.newly_borrowed))):
            verdict = Verdict(True, f"it takes up what is now borrowed for {changed}; {verdict.reason}")
        sources = {label: source.name for label, source in gate.sources.items()}
        return verdict, dict.fromkeys(labels_of(self.candidate.folder), _CANDIDATE) | sources

    def _learnt(self, corrections: Sequence[Correction], annotate: Annotate) -> list[str]:
        """The keys of the corrected phrases for which the new version needs no memory."""
        trained_on = {correction.task for correction in self.material.train}
        memory = Memory(map(CorrectedText, within_limits(c for c in corrections if c.task in trained_on)))
        recalled = [each.correction.gold for each in memory.texts if each.corrected_phrases][:_MAX_RECALLED]
        unseen = [Document(text=text) for text in self.material.sample] if recalled else []
        return sorted(memory.learnt_by(annotate([*recalled, *unseen])))
