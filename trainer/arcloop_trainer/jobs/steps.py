"""A run's steps, in order. Each is a job that any worker may take, and they hand on through the run's work folder.

1. prepare.py reads the corrections, sets some aside to judge on, and writes the material and the plan.
2. pretrain.py reads the project's own texts. Only a run that starts from nothing has this step.
   A trial of the adapter has teach.py instead, in which the adapter is trained, and labels the open tasks.
3. member.py trains one member of the model, on the corrections. Members run side by side.
4. finish.py joins the members, asks the gate which labels they take, and records the version.

If the version is served, the backend then pushes its suggestions to Label Studio: refresh.py.
"""

from collections.abc import Callable, Sequence
from importlib import import_module

from arcloop_projects.store.records import Job, JobKind, JobState
from arcloop_trainer.jobs.context import JobContext


def next_step(jobs: Sequence[Job]) -> JobKind | None:
    """The job that a running run needs now, given those that it has. The first two add their successors."""
    if not jobs:
        return JobKind.PREPARE
    return JobKind.FINISH if all(job.state == JobState.DONE for job in jobs) else None


def work_of(kind: JobKind) -> Callable[[JobContext], None]:
    """A worker's function for a job. It is imported only now, since most jobs need torch, which takes seconds."""
    work: Callable[[JobContext], None] = import_module(f"arcloop_trainer.jobs.{kind}").work
    return work
