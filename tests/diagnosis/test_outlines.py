import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from workbench.diagnosis.evidence.outlines import Outlines


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.lists(st.integers(-80, 480), min_size=4, max_size=4),
    st.sampled_from([(401, 433), (400, 434), (700, 90)]),
)
def test_strips_give_the_same_profiles_as_running_sums(numbers, shape):
    gray = np.random.default_rng(0).integers(0, 12, shape, np.uint8).cumsum(axis=1, dtype=np.uint8)
    box = np.sort(np.reshape(numbers, (2, 2)), axis=0).reshape(1, 4).astype(float)
    from_strips, from_sums = (
        Outlines(gray).profiles(box),
        Outlines(gray).profiles(np.repeat(box, 300, axis=0)),
    )
    assert np.array_equal(from_strips[:, 0], from_sums[:, 0])
