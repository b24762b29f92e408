"""Exact one-sided bounds for a sample drawn without replacement (the hypergeometric distribution)."""

from __future__ import annotations

import math
from bisect import bisect_left


def most_bad(population: int, sampled: int, found: int, confidence: float) -> int:
    """The most bad items that the population can hold, given `found` among `sampled`."""
    candidates = range(found, population - (sampled - found) + 1)
    first_refuted = bisect_left(
        candidates, True, key=lambda bad: _refuted(population, bad, sampled, found, confidence)
    )
    return candidates[max(0, first_refuted - 1)]


def sample_size(population: int, max_bad: float, confidence: float, tolerate: int = 0) -> int:
    """The smallest sample that shows a bad share under `max_bad`, if at most `tolerate` of it are bad."""
    too_many = math.ceil(max_bad * population - 1e-9)
    return bisect_left(
        range(population),
        True,
        key=lambda sampled: _refuted(population, too_many, sampled, tolerate, confidence),
    )


def _refuted(population: int, bad: int, sampled: int, found: int, confidence: float) -> bool:
    """Whether a population with `bad` bad items would too rarely show `found` or fewer."""
    good, draws = population - bad, _log_choose(population, sampled)
    chance = math.fsum(
        math.exp(_log_choose(bad, count) + _log_choose(good, sampled - count) - draws)
        for count in range(max(0, sampled - good), min(found, bad, sampled) + 1)
    )
    return chance <= 1 - confidence + 1e-12


def _log_choose(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)
