import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import hypergeom

from workbench.review.bounds import most_bad, sample_size


@pytest.mark.parametrize(
    ("max_bad", "confidence", "tolerate", "expected"),
    [(0.05, 0.95, 0, 59), (0.01, 0.95, 0, 299), (0.1, 0.9, 0, 22), (0.05, 0.95, 1, 93), (0.05, 0.95, 2, 124)],
)
def test_the_textbook_sample_sizes_for_a_large_batch(max_bad, confidence, tolerate, expected):
    assert sample_size(1_000_000, max_bad, confidence, tolerate) == expected


def test_a_full_count_leaves_no_doubt():
    assert most_bad(20, 20, 3, 0.95) == 3


@given(st.integers(1, 3000), st.data())
def test_the_bound_is_the_last_count_that_scipy_does_not_reject(population, data):
    sampled = data.draw(st.integers(0, min(population, 200)))
    found = data.draw(st.integers(0, sampled))
    bound = most_bad(population, sampled, found, 0.95)
    assert hypergeom.cdf(found, population, bound, sampled) > 0.05 - 1e-9
    assert bound == population or hypergeom.cdf(found, population, bound + 1, sampled) <= 0.05 + 1e-9


@given(st.integers(1, 5000), st.sampled_from([0.01, 0.05, 0.2]))
def test_a_clean_sample_meets_the_goal_and_a_smaller_one_would_not(population, max_bad):
    size = sample_size(population, max_bad, 0.95)
    assert most_bad(population, size, 0, 0.95) / population < max_bad
    assert most_bad(population, size - 1, 0, 0.95) / population >= max_bad


@pytest.mark.parametrize(
    ("population", "bad"), [(10_000, 500), (10_000, 130), (10_000, 3000), (200, 17), (80, 4)]
)
def test_coverage_by_simulation(population, bad):
    size = sample_size(population, 0.05, 0.95)
    found = np.random.default_rng(0).hypergeometric(bad, population - bad, size, 40_000)
    bounds = np.array([most_bad(population, size, count, 0.95) for count in range(size + 1)])
    assert (bounds[found] >= bad).mean() >= 0.947
