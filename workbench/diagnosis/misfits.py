"""Test an answer: under one hypothesis, how many marks are out of place, and on which images."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from workbench.diagnosis.evidence.image import Hypothesis, ImageEvidence
from workbench.diagnosis.evidence.support import allowing_for_strays, log_mean
from workbench.diagnosis.thresholds import THRESHOLDS
from workbench.geometry.spaces import Floats


class FitCount(NamedTuple):
    fitting: int
    marks: int
    fault_odds: float
    """The log odds that more than a quarter of the marks are out of place."""
    poor_half: str | None = None
    """The half of the images, such as "lower", in which far more marks are out of place than overall."""


def count_fitting(images: Sequence[ImageEvidence], hypothesis: Hypothesis) -> FitCount:
    log_odds = np.concatenate([misplaced(image, hypothesis) for image in images])
    if not len(log_odds):
        return FitCount(0, 0, -np.inf)
    fitting = int(np.count_nonzero(log_odds <= 0))
    return FitCount(fitting, len(log_odds), _fault_odds(log_odds), _poor_half(images, hypothesis))


def outlier_odds(image: ImageEvidence, hypothesis: Hypothesis) -> float:
    """The log odds that most of one image's marks are out of place, and not only a few."""
    if image.is_photo and len(image.boxes):
        # No one box shows much there. Together they can fit far worse than right ones ever do.
        support = image.score([hypothesis]).support()
        shortfall = THRESHOLDS.poor_photo_support_per_mark * support.marks[0] - support.total[0]
        return float(shortfall - THRESHOLDS.photo_outlier_cost)
    return _compare(misplaced(image, hypothesis), THRESHOLDS.outlier_shares, THRESHOLDS.inlier_shares)


def in_place_odds(images: Sequence[ImageEvidence], hypothesis: Hypothesis) -> float:
    """The log odds that the marks are right but for strays, against their all being out of place."""
    return all_in_place(np.concatenate([image.misplaced(hypothesis) for image in images]))


def all_in_place(log_odds: Floats) -> float:
    """The same, from each mark's log odds of being out of place."""
    return float(allowing_for_strays(np.exp(-log_odds)).sum())


def misplaced(image: ImageEvidence, hypothesis: Hypothesis) -> Floats:
    """For each mark, the log odds that it is out of place. The thin evidence of clicks is discounted."""
    log_odds = image.misplaced(hypothesis)
    is_click = np.arange(len(log_odds)) >= len(image.boxes)
    return log_odds if image.has_truth else log_odds - THRESHOLDS.click_doubt * is_click


def _fault_odds(log_odds: Floats) -> float:
    """From each mark's log odds of being out of place, those that more than a quarter of them are."""
    total = len(log_odds)
    # By how many are out of place, the log of the likelihood summed over each choice of which ones.
    likelihoods = np.append(0, np.full(total, -np.inf))
    for own in log_odds:
        likelihoods[1:] = np.logaddexp(likelihoods[1:], likelihoods[:-1] + own)
    counts = np.arange(total + 1)
    likelihoods[1:] -= np.log((total - counts[:-1]) / counts[1:]).cumsum()  # The number of such choices.

    is_fault = counts > THRESHOLDS.max_stray_share * total
    priors = -counts[~is_fault] / (THRESHOLDS.typical_stray_share * total)
    strays = np.logaddexp.reduce(likelihoods[~is_fault] + priors) - np.logaddexp.reduce(priors)
    return float(log_mean(likelihoods[is_fault]) - strays)


def _poor_half(images: Sequence[ImageEvidence], hypothesis: Hypothesis) -> str | None:
    """Stray marks fall anywhere. Misplaced marks that gather in one half are a fault of the frame."""
    log_odds, is_late = [], []
    for image in images:
        (boxes,), (points,) = image.place([hypothesis])
        centres = np.vstack([(boxes[:, :2] + boxes[:, 2:]) / 2, points])
        if len(own := misplaced(image, hypothesis)) == len(centres) > 1 and not image.has_truth:
            log_odds.append(own)
            is_late.append(centres > np.median(centres, axis=0))
    if not log_odds:
        return None
    every, (is_right, is_lower) = np.concatenate(log_odds), np.vstack(is_late).T
    halves = {"left": ~is_right, "right": is_right, "upper": ~is_lower, "lower": is_lower}
    for name, is_inside in halves.items():
        inside, outside = (
            _compare(every[rows], THRESHOLDS.poor_half_shares, THRESHOLDS.fine_half_shares)
            for rows in (is_inside, ~is_inside)
        )
        if inside >= THRESHOLDS.poor_half_odds and outside < 0:
            return name
    return None


def _compare(log_odds: Floats, shares: Sequence[float], other_shares: Sequence[float]) -> float:
    """The log odds that the share of misplaced marks is one of `shares`, and not one of the others."""

    def likelihood(candidates: Sequence[float]) -> float:
        each = np.log1p(np.outer(candidates, np.expm1(log_odds))).sum(axis=1)
        return float(log_mean(each))

    return likelihood(shares) - likelihood(other_shares)
