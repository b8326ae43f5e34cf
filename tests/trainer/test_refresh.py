"""The order in which the front is refreshed. tests/system/test_front.py has the rest, on the real Label Studio."""

from arcloop_labelstudio.records import TaskRecord
from arcloop_projects.store.queries import Place
from arcloop_trainer.jobs.refresh import commonest_version_first


def test_the_few_tasks_of_the_version_just_shown_are_the_last_to_get_the_next():
    sent = [["v1", "v2"], ["v1"], ["v1", "v2"], ["v1"], ["v1"]]
    front = {n: Place(is_open=True, is_skipped=False, versions=own, pushed="") for n, own in enumerate(sent)}
    tasks = [TaskRecord(id=n, data={}, updated=0) for n in front]
    assert [task.id for task in commonest_version_first(tasks, front)] == [1, 3, 4, 0, 2]
