"""The backend's thread that does the refresh jobs."""

from collections import defaultdict

from arcloop_backend.model_pool import Lane
from arcloop_backend.service import Service
from arcloop_labelstudio.client import studio_of
from arcloop_projects.config import config_of
from arcloop_projects.store import jobs, projects
from arcloop_projects.store.records import JobKind, JobState, Project
from arcloop_trainer.jobs.context import JobContext
from arcloop_trainer.jobs.refresh import Refresh
from arcloop_trainer.jobs.rota import Rota


class Refresher:
    """It claims each job as a worker would, so of several backends only one refreshes a project at a time."""

    def __init__(self, service: Service) -> None:
        self.service = service
        self._verified: dict[int, float | None] = {}  # by project: the sync after which its predictions were checked
        self._rotas: dict[int, Rota] = defaultdict(Rota)

    def tick(self) -> None:
        """Do the refreshes that are waiting."""
        service = self.service
        for key in [key for key, rota in self._rotas.items() if rota.comes_round()]:
            with service.database.write() as db:
                projects.update(db, key, refresh_wanted=True)
        with service.database.read() as db:
            waiting = jobs.find_jobs(db, kind=JobKind.REFRESH, state=JobState.WAITING)
        for found in waiting:
            with service.database.write() as db:
                job = jobs.claim(db, found.id, service.settings.lease_seconds)
            if job:
                JobContext(service.settings, service.database, job).perform(self._refresh)

    def _refresh(self, context: JobContext) -> None:
        def attempt(project: Project | None) -> None:
            assert project and studio
            suggester = self.service.suggester(project, config_of(project, context.settings), Lane.REFRESH)
            verify = project.key not in self._verified or self._verified[project.key] != project.synced
            self._verified.pop(project.key, None)
            Refresh(context, studio, project, suggester, self._rotas[project.key]).run(verify=verify)
            self._verified[project.key] = project.synced

        with context.database.read() as db:
            project = projects.by_key(db, context.job.project)
        if studio := studio_of(context.settings):
            with studio:
                self.service.with_good_model(project, attempt)
        else:
            with context.finishing():
                pass
