import importlib
import pkgutil
import string

import pytest

from arcloop import problems
from arcloop.problems.problem import Kind, Place, Refusal


class Garden(Kind):
    WEEDS = "it has {names}. Pull them."


def test_a_problem_is_worded_last_and_takes_the_place_that_it_lacks():
    with pytest.raises(Refusal) as raised:
        raise Garden.WEEDS.error(Place(line=3), names=["ivy", "{dock}"])
    problem = raised.value.problem.within("bed.csv", 9)
    assert problem.kind is Garden.WEEDS and str(problem) == "bed.csv:3: it has ivy, {dock}. Pull them."
    assert len({problem, raised.value.problem.within("bed.csv"), problem.skipping()}) == 2


def test_every_kind_has_words_of_its_own_and_names_its_values():
    for module in pkgutil.iter_modules(problems.__path__):
        importlib.import_module(f"{problems.__name__}.{module.name}")
    for subject in Kind.__subclasses__():
        assert len(subject) == len(subject.__members__), f"two kinds of {subject} have the same words, and so are one"
        for kind in subject:
            values = [field for _, field, _, _ in string.Formatter().parse(kind.value) if field is not None]
            assert all(part.isidentifier() for value in values for part in value.split(".")), kind
