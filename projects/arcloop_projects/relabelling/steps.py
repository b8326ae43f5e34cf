"""The steps of a relabelling. Each can be repeated, and from the first on the gold is read under the new names.

1. The config gets the new names, and keeps the old ones for the editor.
2. The store's history and the models follow.
3. The tasks in Label Studio are rewritten, until none has an old name.
4. The old names leave the config.
"""

import json
import secrets
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from arcloop.errors import ArcloopError, ModelError
from arcloop.settings import Settings
from arcloop.text.labels import brat_name
from arcloop_labelstudio.client import LabelStudio, LabelStudioError
from arcloop_labelstudio.config import relabelling as configs
from arcloop_labelstudio.config.reader import read_config, require_servable
from arcloop_projects.folders import automatic_backups
from arcloop_projects.intake.identity import require_same_project
from arcloop_projects.intake.sync import Progress, sync
from arcloop_projects.relabelling.history import rename_findings, rename_history
from arcloop_projects.relabelling.journal import Journal
from arcloop_projects.relabelling.models import rename_models, stop_runs
from arcloop_projects.relabelling.studio import Rewriter, Task, to_rewrite, whole_tasks
from arcloop_projects.review.findings import close_fixed
from arcloop_projects.store import backup, lost, runs
from arcloop_projects.store.database import Database
from arcloop_projects.store.records import Project
from arcloop_projects.suggesting.borrowing import lent_to

_MAX_PASSES = 3  # an editor that is open goes on saving old names, which are read rightly all the same


class Relabelling:
    """Making one changes nothing, and refuses what cannot be done."""

    def __init__(
        self,
        database: Database,
        settings: Settings,
        studio: LabelStudio,
        project: Project,
        pairs: Sequence[str],
        progress: Progress,
    ) -> None:
        self.database, self.settings, self.studio, self.project = database, settings, studio, project
        self._progress, self._journal_path = progress, settings.home / "relabelling" / f"project-{project.key}.json"
        require_same_project(studio, project)
        self._before = self._present_config()
        self.is_under_way, self.changes = configs.is_under_way(self._before), configs.changes_in(self._before, pairs)
        if self.is_under_way and self.changes:
            raise ArcloopError("An earlier `relabel` was stopped halfway. Run that one again first, to finish it.")
        self._begun = configs.begun(self._before, self.changes)
        self.config = require_servable(configs.finished(self._begun))
        with database.read() as db:
            if lost.count(db, project.key) and not self.is_under_way:
                raise ArcloopError("Label Studio has lost some annotations. See to those first: `arcloop recover`.")
        if self.changes:
            self._require_lenders_agree()
            self._require_accepted(self._begun)
            self._require_accepted(configs.finished(self._begun))

    def _require_accepted(self, xml: str) -> None:
        try:
            self.studio.call("POST", "/api/projects/validate/", {"label_config": xml})
        except LabelStudioError as error:
            if error.status != 400:
                raise
            raise ArcloopError(f"Label Studio would refuse the new config: {error.detail}") from error

    def _present_config(self) -> str:
        return str(self.studio.project(self.project.number, "id,label_config")["label_config"])

    def _require_lenders_agree(self) -> None:
        own = self.settings.for_project(self.project.settings)
        try:
            lent_to(own, read_config(self._before))
        except ModelError:  # which is not of our making
            return
        lent_to(own, self.config)

    def sentences(self) -> Iterator[str]:
        """What becomes of each name."""
        before, targets = read_config(self._before), Counter(map(brat_name, self.changes.values()))
        for old, new in self.changes.items():
            others = before.attributes[old.attribute] if old.attribute else before.names
            is_merged = brat_name(new) in others or targets[brat_name(new)] > 1
            yield f"The {old.kind} {old} is {'merged into' if is_merged else 'renamed to'} {brat_name(new)}."

    def _tasks(self) -> Iterator[Task]:
        for done, (task, total) in enumerate(whole_tasks(self.studio, self.project.number)):
            self._progress(done, total)
            yield task

    def count(self) -> Counter[str]:
        """What is to be rewritten in Label Studio, as `to_rewrite` counts it."""
        return sum((to_rewrite(task, self.config) for task in self._tasks()), Counter())

    @contextmanager
    def alone(self) -> Iterator[None]:
        """The block in which to `back_up` and `run`."""
        self._journal_path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            with FileLock(self._journal_path.with_suffix(".lock"), timeout=0):
                yield
        except Timeout as error:
            raise ArcloopError(f"Project {self.project.number} is being relabelled already.") from error

    def back_up(self, out: Path | None, add: Callable[[Path], None]) -> Path:
        """A whole backup, with the project's config and tasks from Label Studio. A stopped run's own still serves."""
        journal, name = Journal.at(self._journal_path), f"project-{self.project.number}"
        if self.is_under_way and journal.backup and journal.backup.is_dir():
            return journal.backup

        def add_project(folder: Path) -> None:
            add(folder)
            (folder / f"{name}.xml").write_bytes(self._before.encode())
            with (folder / f"{name}.json").open("w") as file:
                file.write("[")
                file.writelines(("," if n else "") + f"\n{json.dumps(task)}" for n, task in enumerate(self._tasks()))
                file.write("\n]\n")

        moment = f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{secrets.token_hex(2)}"
        journal.backup = (out or automatic_backups(self.settings) / f"relabel-{name}-{moment}").absolute()
        backup.back_up(self.database, self.settings.models, journal.backup, add_project)
        journal.save()
        return journal.backup

    def _save_config(self, xml: str) -> None:
        self.studio.call("PATCH", f"/api/projects/{self.project.number}/", {"label_config": xml}, include="id")
        self.project = sync(self.database, self.studio, self.project.number, whole=False)

    def run(self) -> Counter[str]:
        """Returns what was rewritten, as `count` does."""
        database, journal = self.database, Journal.at(self._journal_path)
        rewriter = Rewriter(database, self.studio, self.project, self.config, journal)
        rewriter.attach_drafts()
        if self._present_config() != self._before:
            raise ArcloopError("The labelling config was changed meanwhile. Run the same command again.")
        close_fixed(database, self.project.key)
        was_training = stop_runs(database, self.project)
        self._save_config(self._begun)
        was_training |= stop_runs(database, self.project)
        rename_models(database, self.settings, self.project, self.config)
        rename_history(database, self.project, self.config)
        rename_findings(database, self.project, self.config)
        counts = Counter[str]()
        for _ in range(_MAX_PASSES):
            before = counts.total()
            for task in self._tasks():
                counts += to_rewrite(task, self.config)
                rewriter.rewrite(task)
            if counts.total() == before:
                break
        # Label Studio lets go of a tag only if its counts of labels, which drift, show none in use.
        self.studio.call("POST", f"/api/projects/{self.project.number}/summary/reset/", {})
        self._save_config(configs.finished(self._present_config()))
        if was_training:
            with database.write() as db:
                runs.request_run(db, self.project.key, "the one that relabelling stopped")
        self._journal_path.unlink()
        return counts
