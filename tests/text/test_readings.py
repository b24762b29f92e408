"""What is made of the recogniser's output. The readings are written out here, so no model runs."""

import numpy as np
import pytest
from PIL import Image

from workbench.text import models
from workbench.text.gaps import with_gaps
from workbench.text.ink import upright_rules
from workbench.text.lines import Chances, Line
from workbench.text.strips import find_strips
from workbench.text.votes import Votes


def reading(text, rivals=None, passed_over=None):
    """Sure characters 10 pixels apart. Both options give, by position, the probabilities of others."""
    boxes, chances = [], []
    for at, character in enumerate(text.lower()):
        others = (rivals or {}).get(at, {})
        boxes.append([np.nan] * 4 if character == " " else [10 * at, 0, 10 * at + 8, 14])
        chances.append(
            Chances({character: 1 - sum(others.values()), **others}, (passed_over or {}).get(at, {}))
        )
    return Line(text, np.array(boxes, float), chances)


def is_confirmed(value, *readings):
    box = (0, 0, 10 * max(len(line.text) for line in readings), 14)
    return Votes(value, box, ([line] for line in readings)).place is not None


@pytest.mark.parametrize(
    ("value", "readings"),
    [
        ("91549", [reading("915 49")]),
        ("RM 1310481", [reading("RM 13 104 81")]),
        ("2,91549", [reading("2.91549", passed_over={5: {".": 0.1}})]),
        ("811", [reading("S11", {0: {"8": 0.4}}, {1: {".": 0.3}})]),
        ("811", [reading("S11", {0: {"8": 0.15, "5": 0.3}})]),
        ("1.87", [reading("1.87)")]),
        ("1.87", [reading("(1.87}")]),
        ("213", [reading("213", passed_over={1: {".": 0.5}}), reading("213")]),
        ("Total 12345-67", [reading("Total 12345.67", {11: {"-": 0.01}})]),
        ("1991-11-18", [reading("1991-11.18")]),
        ("1.87", [reading("1.87", passed_over={0: {"(": 0.3}})]),
        ("1.87", [reading("(1.87)", {1: {"7": 0.05}}), reading("1.87", {0: {"7": 0.05}})]),
        ("March 23, 199", [reading("March 23, 199]", {13: {"1": 0.2}})]),
        ("603.77", [reading("603.77", {2: {"1": 0.05}}), reading("601.77")]),
        ("1", [reading("1", {0: {"7": 0.05}}), reading("7")]),
        ("12", [reading("12", {0: {"7": 0.05}}), reading("72")]),
        ("1234-56", [reading("1234.56", {4: {"-": 0.01}})]),
        ("Total 1234.56-", [reading("Total 1234.56", {12: {"-": 0.01}})]),
        ("1/11/2024", [reading("111/2024", passed_over={2: {"/": 0.3}})]),
        ("11/1/2024", [reading("111/2024", passed_over={1: {"/": 0.3}})]),
        ("Kowalski", [reading("Kowoloki", {3: {"a": 0.01}, 5: {"s": 0.01}})]),
    ],
)
def test_a_value_that_may_be_another_is_not_confirmed(value, readings):
    assert not is_confirmed(value, *readings)


@pytest.mark.parametrize(
    ("value", "line"),
    [
        ("811", reading("S11", {0: {"8": 0.4}})),
        ("0123456789", reading("01 23 45 67 89")),
        ("359-0520", reading("359-0520", passed_over={6: {".": 0.5}})),
        ("26/03/1987", reading("26:031987", {2: {"/": 0.01}}, {5: {"/": 0.3}})),
        ("1991-11-18", reading("1991-11.18", {7: {"-": 0.01}})),
        ("Kowalski", reading("Kowoloki", {3: {"a": 0.3}, 5: {"s": 0.2}})),
    ],
)
def test_a_slip_that_changes_no_number_is_forgiven(value, line):
    assert is_confirmed(value, line)


def test_a_reading_just_beside_the_box_still_votes():
    unsure, sure = reading("1", {0: {"7": 0.05}}), reading("7")
    beside = Line(sure.text, np.add(sure.boxes, (3, 0, 3, 0)), sure.chances)
    assert Votes("1", (-2, 0, 3, 14), [[unsure]]).place
    assert not Votes("1", (-2, 0, 3, 14), [[unsure], [beside]]).place


def test_one_garbled_reading_does_not_make_a_doubt_of_a_clear_other_number():
    garbled, clear = reading("9273", {at: {"8": 0.6} for at in range(4)}), reading("7", {0: {"1": 0.02}})
    assert Votes("9", (0, 0, 40, 14), [[garbled]]).doubt
    assert not Votes("9", (0, 0, 40, 14), [[clear], [clear], [garbled]]).doubt


def printed(text, lefts, rule_columns=(), dash=None):
    """`text` as blocks of ink 16 pixels wide, with what lies in the gaps between them filled in.

    `dash` is the first column and the shade of a pale level stroke.
    """
    mask, rules = np.zeros((48, 200), bool), np.zeros(200, bool)
    for left in lefts:
        mask[10:38, left : left + 16] = True
    rules[list(rule_columns)] = True
    boxes = np.array([[left, 10, left + 16, 38] for left in lefts], float)
    line = Line(text, boxes, reading(text).chances)
    pixels = np.where(mask, 0, 255).astype(np.uint8)
    if dash:
        left, shade = dash
        pixels[24:27, left : left + 10] = shade
    return with_gaps(line, boxes[:, ::2].mean(axis=1), pixels, mask, rules)


def test_a_point_that_has_vanished_is_told_by_its_room():
    assert is_confirmed_in_print("91549", [20, 40, 60, 80, 100])
    assert not is_confirmed_in_print("91549", [20, 40, 60, 90, 110])
    assert not is_confirmed_in_print("5231", [20, 40, 60, 90])
    assert not is_confirmed_in_print("35", [20, 58])


def test_a_pale_stroke_beside_a_number_may_be_its_minus():
    lefts = [40, 60, 80]
    assert not is_confirmed_in_print("286", lefts, dash=(27, 215))
    assert not is_confirmed_in_print("286", lefts, dash=(102, 180))
    assert is_confirmed_in_print("286", lefts, dash=(27, 245))  # The grain of the paper.


def is_confirmed_in_print(text, lefts, dash=None):
    return Votes(text, (10, 8, 140, 40), [[printed(text, lefts, dash=dash)]]).place is not None


def test_a_rule_parts_two_cells_but_not_the_boxes_of_single_characters():
    assert printed("1234", [20, 40, 60, 80], [58]).text == "12\t34"
    assert printed("1234", [20, 40, 60, 80], [38, 58, 78]).text == "1234"


def test_short_rows_that_the_detector_runs_together_are_parted(monkeypatch):
    pixels, core = np.full((96, 64), 255, np.uint8), np.zeros((96, 64), np.float32)
    for top in (24, 38, 52):
        pixels[top : top + 12, 22:30] = pixels[top : top + 12, 33:41] = 0
    core[28:60, 25:38] = 1
    monkeypatch.setattr(models, "detect", lambda _: core)
    strips = find_strips(Image.fromarray(pixels), (0, 0, 64, 96), 1)
    assert [strip.middle for strip in strips] == [30, 44, 58]


def test_ones_that_stand_above_each_other_are_no_rule():
    pixels = np.full((96, 120), 255, np.uint8)
    pixels[:, 20:24] = 0
    pixels[:, 60:64] = 0
    pixels[[28, 29, 66, 67], 60:64] = 255
    pixels[30:66, 80:100] = 0
    rules = upright_rules(pixels)
    assert rules[20:24].all()
    assert not rules[40:].any()
