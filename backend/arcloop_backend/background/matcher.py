"""The backend's thread for borrowed labels: it looks for matches in the first corrections, and follows up changes."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from arcloop.borrowing.folder import borrowed_by
from arcloop.borrowing.matches import Match, find_matches
from arcloop.document import Document
from arcloop.errors import FormatError, ModelError
from arcloop.models.catalogue import find_model, light_starters
from arcloop.models.manifest import read_manifest
from arcloop.neural.sources import load_predictor
from arcloop.packs.known import recognised
from arcloop.predicting.suggester import Suggester
from arcloop_backend.background.watch import Watch
from arcloop_backend.service import Service
from arcloop_labelstudio.config.reader import LabelConfig
from arcloop_projects.config import config_of
from arcloop_projects.store import projects, queries, runs, versions
from arcloop_projects.store.records import Project, Track
from arcloop_projects.suggesting.borrowing import given_model, lent_to, schema_of
from arcloop_projects.suggesting.choice import first_model, served
from arcloop_trainer.retraining.material import read_corrections

STEPS = (3, 5, 10, 20, 40)  # tasks corrected since the config's labels last changed
_MAX_LENGTH = 20_000  # characters that are read of each
_REASON = "a change of the borrowed labels"


def _lenders(texts: Sequence[str]) -> dict[str, Path]:
    """The starters that may suit the texts, and need no download."""
    domains = set(recognised(texts))
    return {
        name: folder
        for name, folder in light_starters().items()
        if not domains or domains.intersection(read_manifest(folder).labels.domains)
    }


def matches_in(gold: Sequence[Document], device: str) -> list[Match]:
    """What the starters have that these documents are marked with."""
    texts = [Document(text=document.text[:_MAX_LENGTH]) for document in gold]
    gold = [d.annotated((m for m in d.mentions if m.end <= _MAX_LENGTH), d.relations) for d in gold]
    lenders = _lenders([document.text for document in texts]) if any(d.mentions for d in gold) else {}
    return find_matches(
        gold, {name: Suggester(load_predictor(own, device)).annotate(texts) for name, own in lenders.items()}
    )


class Matcher:
    """It only finds. What is found is borrowed once the lead accepts it, or has set `labels=auto`."""

    def __init__(self, service: Service) -> None:
        self.service, self._watch = service, Watch(service)

    def tick(self) -> None:
        """One round over the projects that have changed."""
        self._watch.each(self._follow)

    def _follow(self, project: Project) -> bool:
        if not (project.archived or project.replaced):
            with suppress(FormatError, ModelError):  # the status shows what is wrong with a config or a setting
                config = config_of(project, self.service.settings)
                if self._lacks_labels(project, config):
                    self._look(project, config)
                self._ask_for_run(project.key, config)
        return True

    def _lacks_labels(self, project: Project, config: LabelConfig) -> bool:
        own = self.service.settings.for_project(project.settings)
        names = {name for each in lent_to(own, config).values() for name in (each.mentions | each.arcs).values()}
        if given := given_model(own, config):
            names |= read_manifest(find_model(given)).labels.names
        return not {name.casefold() for name in schema_of(config).names} <= {name.casefold() for name in names}

    def _look(self, project: Project, config: LabelConfig) -> None:
        settings, before, names = self.service.settings, project.matches or {}, sorted(config.names)
        with self.service.database.read() as db:
            n_gold = queries.count_gold_tasks(db, project.key)
            is_new = before.get("names") != names
            state: dict[str, Any] = {"names": names, "since": n_gold if before else 0, "step": 0} if is_new else before
            step = sum(n_gold - state["since"] >= least for least in STEPS)
            if step <= state["step"] and not is_new:
                return
            limits = {"limit": STEPS[-1] if n_gold >= STEPS[0] else 0, "max_length": settings.max_text_length}
            gold = [each.gold for each in read_corrections(db, project, config, seed=0, **limits)[0]]
        if len(gold) >= STEPS[0]:
            found = matches_in(gold, settings.device)
        else:  # if some were hasty, the next correction is worth another look
            found, step = [], state["step"]
        state = state | {
            "step": step,
            "n_documents": len(gold),
            "found": [[[*map(list, m.loans)], *m[1:]] for m in found],
        }
        if state != before:
            with self.service.database.write() as db:
                projects.update(db, project.key, matches=state, **({"refresh_wanted": True} if found else {}))

    def _ask_for_run(self, key: int, config: LabelConfig) -> None:
        """A version holds all that it serves, so it takes a new one to serve what has been borrowed since."""
        with self.service.database.read() as db:
            if not (project := projects.by_key(db, key)).serving:
                return
            borrowed = borrowed_by(first_model(served(db, self.service.settings, project, config), config).folder)
            last = runs.last_run(db, key, Track.MAIN)
            is_known = versions.all_versions(db, key)[-1].report.get("borrowed", {}) == borrowed
        was_asked = last and (last.basis == runs.basis_of(project) if last.basis else last.reason == _REASON)
        if not is_known and not was_asked:
            with self.service.database.write() as db:
                runs.request_run(db, key, _REASON)
