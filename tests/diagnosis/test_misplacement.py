"""The network that judges one box on a page, and the patch that it sees."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.diagnosis.scenes import page
from workbench.diagnosis.evidence.misplacement import misplacement, patches

PAGE = page((1200, 900))


@pytest.mark.parametrize(("paper", "ink"), [(250, 20), (30, 220)])
def test_a_patch_shows_ink_where_it_is_inside_and_outside_each_side(paper, ink):
    gray = np.full((400, 600), paper, np.uint8)
    gray[96:106, 204:210] = ink
    (patch,) = patches(gray, np.array([[200.0, 100, 500, 300]]))[..., 0]
    # Thirteen cells lie outside a side, and those next to it are 2 px wide.
    rows, columns = np.nonzero(patch[:26, :26])
    assert (set(rows), set(columns)) == ({11, 12, 13, 14, 15}, {15, 16, 17})
    assert patch.min() == 0


def test_right_boxes_are_in_place_even_if_rough_or_loose():
    rough = PAGE.boxes + np.random.default_rng(0).normal(0, 2, PAGE.boxes.shape)
    for boxes in (PAGE.boxes, rough, np.add(PAGE.boxes, [-6, -6, 6, 6])):
        assert (misplacement(PAGE.pixels, boxes).boxes < 0).all()


@pytest.mark.parametrize("move", [(0, 18, 0, 18), (-25, 0, -25, 0), (0, -22, 0, 22)])
def test_boxes_that_are_near_their_text_but_not_on_it_are_out_of_place(move):
    words = PAGE.boxes[np.arange(8) % 3 > 0]
    assert (misplacement(PAGE.pixels, words + move).boxes > 0).all()


def test_the_side_that_is_off_is_told_from_the_others():
    box = np.add(PAGE.boxes[:1], [0, 0, 0, 25])
    assert (misplacement(PAGE.pixels, box).sides > 0).tolist() == [[False, False, False, True]]


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.integers(1, 90), st.integers(1, 90), st.lists(st.floats(-200, 200), min_size=4, max_size=4))
def test_any_box_on_any_image_gets_finite_odds(width, height, corners):
    gray = np.random.default_rng(0).integers(256, size=(height, width), dtype=np.uint8)
    assert np.isfinite(misplacement(gray, np.array([corners])).boxes).all()
