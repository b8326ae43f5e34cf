from hypothesis import given
from hypothesis import strategies as st

from arcloop_backend.dashboard.axis import Axis


@given(st.floats(0, 1e7), st.floats(0, 1e7))
def test_an_axis_holds_its_values_in_a_few_steps(one, other):
    low, high = sorted((one, other))
    axis = Axis.covering(low, high)
    assert 2 <= len(axis.ticks) <= 5 and 0 <= axis.place(low, 0, 100) <= axis.place(high, 0, 100) <= 100
