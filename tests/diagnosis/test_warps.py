"""Faults that leave each box only a little off, or leave most of them right."""

import numpy as np
import pytest

from tests.diagnosis.scenes import page
from workbench.diagnosis.evidence.image import ImageEvidence
from workbench.diagnosis.misfits import _fault_odds
from workbench.diagnosis.verdict import diagnose
from workbench.diagnosis.warps import _spoils_boxes, warp_odds

PAGE = page((800, 600), count=12)
X, Y = PAGE.centres.T
WARPS = {
    "lower half lower": np.outer(np.median(Y) < Y, [0, 14, 0, 14]),
    "right half further right": np.outer(np.median(X) < X, [20, 0, 20, 0]),
    "sheared": np.outer(Y - 300, [0.09, 0, 0.09, 0]),
    "bowed": np.outer(np.square((Y - 300) / 220), [30, 0, 30, 0]),
}


def odds(boxes):
    return warp_odds([ImageEvidence.of(0, PAGE.item(boxes))], None)


@pytest.mark.parametrize("name", WARPS)
def test_a_warp_is_far_likelier_than_none(name):
    assert odds(PAGE.boxes + WARPS[name]) > 5


@pytest.mark.parametrize("noise", [0, 2, 4])
def test_noise_is_no_warp(noise):
    assert odds(PAGE.boxes + np.random.default_rng(1).normal(0, noise, PAGE.boxes.shape)) < -2


def test_a_warp_counts_only_if_it_does_not_take_the_boxes_off_their_content():
    moves = WARPS["right half further right"]
    assert _spoils_boxes([ImageEvidence.of(0, PAGE.item(PAGE.boxes))], None, moves)
    assert not _spoils_boxes([ImageEvidence.of(0, PAGE.item(PAGE.boxes - moves))], None, moves)


def test_a_slight_bow_gets_no_verdict():
    found = diagnose([PAGE.item(PAGE.boxes + WARPS["bowed"])])
    assert (found.verdict, bool(found.fixes)) == ("undecided", False)


@pytest.mark.parametrize(("marks", "most_strays"), [(3, 0), (4, 1), (8, 2), (11, 2), (100, 25)])
def test_the_line_between_strays_and_a_fault_is_at_a_quarter(marks, most_strays):
    def log_odds(misplaced):
        return _fault_odds(np.where(np.arange(marks) < misplaced, 20.0, -20.0))

    assert log_odds(most_strays) < -5 < 5 < log_odds(most_strays + 1)


def test_doubtful_marks_beside_two_strays_count_toward_a_fault():
    assert _fault_odds(np.array([6, 6, -4, -4, -4, -4, -4, -4.0])) < -2
    assert _fault_odds(np.array([6, 6, 0, 0, -4, -4, -4, -4.0])) > 0
