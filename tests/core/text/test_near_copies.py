import random

import pytest

from arcloop.text.near_copies import CopyIndex, copy_groups, sketch


def prose(seed, n_words=120):
    rng = random.Random(seed)
    return " ".join("".join(rng.choices("abcdefghij", k=5)) for _ in range(n_words))


def test_a_sketch_is_what_released_models_stored():
    assert sketch("Añadir 5 g de SAL, y agitar.") == (297455527, 802800219, 2086794372, 3008515256)


@pytest.mark.parametrize("lean", [False, True])
def test_a_near_copy_is_found_among_other_texts(lean):
    index = CopyIndex(lean=lean)
    assert not any(index.add(seed, prose(seed)) for seed in range(50))
    [match] = index.matches(f"In 2024, {prose(7).upper()} again")
    assert match.key == 7 and match.is_near_copy and match.of_longer > 0.8


def test_a_large_part_is_a_near_copy_of_the_whole_but_not_the_like_of_it():
    index = CopyIndex()
    index.add("whole", prose(1))
    [match] = index.matches(prose(1, 60))
    assert match.is_near_copy and match.of_longer < 0.7


def test_texts_that_a_third_joins_make_one_group():
    texts = [prose(1), prose(2), prose(3), "Grado 2", f"{prose(1)} {prose(3)}", "grado 3"]
    assert copy_groups(texts) == [0, 1, 0, 3, 0, 3]
