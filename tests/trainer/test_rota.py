"""Which tasks of the front are compared with memory after a correction."""

import random

import pytest

from arcloop_trainer.jobs.rota import NEXT, PAUSE_SECONDS, Rota


class Front:
    """A hundred tasks, ranked by their numbers, on a clock that stands still."""

    def __init__(self):
        self.now, self.states = 0.0, dict.fromkeys(range(100), "pushed")
        self.rota = Rota(lambda: self.now)

    def refresh(self, revision):
        due = self.rota.due(self.states, revision)
        for task in due:
            self.rota.compared(task, self.states[task], task, revision)
        return due


@pytest.fixture
def front():
    made = Front()
    assert made.refresh(1) == set(range(100))
    return made


def test_nothing_is_compared_twice_with_the_same_corrections(front):
    front.now = 10 * PAUSE_SECONDS
    assert front.refresh(1) == set() and not front.rota.comes_round()


def test_the_next_tasks_come_at_once_and_the_others_after_the_pause(front):
    del front.states[0]
    assert front.refresh(2) == set(range(1, NEXT + 1)) and not front.rota.comes_round()
    front.now = PAUSE_SECONDS
    assert front.rota.comes_round() and not front.rota.comes_round()
    assert front.refresh(2) == set(range(NEXT + 1, 100))


def test_a_new_or_changed_task_is_never_put_off(front):
    front.states |= {70: "deleted in Label Studio", 100: "pushed"}
    assert front.refresh(1) == {70, 100}


@pytest.mark.parametrize("seed", range(5))
def test_at_any_pace_no_task_lacks_a_correction_for_longer_than_the_pause(front, seed):
    rng, revision, behind_since = random.Random(seed), 1, {}
    for front.now in range(600):
        if is_corrected := rng.random() < (0.02, 0.1, 0.3, 0.7, 1)[seed]:
            revision += 1
            behind_since = dict.fromkeys(front.states, front.now) | behind_since
        if front.rota.comes_round() or is_corrected:
            for task in front.refresh(revision):
                del behind_since[task]
        assert all(front.now - since <= PAUSE_SECONDS for since in behind_since.values())
