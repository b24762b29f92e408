"""Replies built from a grammar of shapes, whose marks are known before they are read."""

import json
from unittest import mock

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from workbench.io.replies.message import read_reply
from workbench.io.replies.reply_text import read_text

NAMES = """total name position location box size point center page image type text value date ssn color x y
    width wages comments address Größe 合計 line-1 error fields""".split()
ASIDES = [
    ("tax_rates", [7, 19]),
    ("confidences", [0.9, 0.8]),
    ("scores", [0.1, 0.2, 0.3, 0.4]),
    ("period", ["2024-01-01", "2024-01-31"]),
    ("image_size", [924, 1307]),
    ("page_range", [1, 3]),
    ("rgb", [255, 0, 0]),
    ("row", 3),
    ("po", {"value": None, "bbox": None}),
    ("tags", []),
    ("remark", "see [1] and (2, 3)"),
]
SPELLINGS = [
    lambda a, b, c, d: [a, b, c, d],
    lambda a, b, c, d: {"bbox": [a, b, c, d]},
    lambda a, b, c, d: {"value": "12.00", "box_2d": [a, b, c, d], "confidence": 0.5},
    lambda a, b, c, d: {"text": "a", "boundingBox": {"x": a, "y": b, "width": c - a, "height": d - b}},
    lambda a, b, c, d: {"x1": a, "y1": b, "x2": c, "y2": d},
    lambda a, b, c, d: {"top_left": [a, b], "bottom_right": [c, d]},
    lambda a, b, c, d: {"cx": (a + c) / 2, "cy": (b + d) / 2, "w": c - a, "h": d - b},
    lambda a, b, c, d: {"polygon": [[a, b], [c, b], [c, d]]},
    lambda a, b, c, d: {"bbox": f"[{a}, {b}, {c}, {d}]"},
]
WRAPPINGS = ["{}", "```json\n{}\n```", "Here they are: {} Anything else?", "<thinking>[1, 2]</thinking>{}"]


@st.composite
def leaves(draw):
    x, y, width, height = (draw(st.integers(2, 900)) for _ in range(4))
    box = [x, y, x + width, y + height]
    return draw(st.sampled_from(SPELLINGS))(*box), [box]


@st.composite
def objects(draw, children):
    parts = draw(st.dictionaries(st.sampled_from(NAMES), children, min_size=1, max_size=4))
    members = [(name, value) for name, (value, _) in parts.items()]
    members += draw(st.lists(st.sampled_from(ASIDES), max_size=2))
    return dict(draw(st.permutations(members))), [box for _, boxes in parts.values() for box in boxes]


@st.composite
def lists(draw, children):
    parts = draw(st.lists(children, min_size=1, max_size=3))
    return [value for value, _ in parts], [box for _, boxes in parts for box in boxes]


replies = objects(st.recursive(leaves(), lambda inner: objects(inner) | lists(inner), max_leaves=6))


@settings(max_examples=250)
@example(
    ({"position": [2, 2, 4, 5], "total": [{"value": [2, 2, 4, 4]}]}, [[2, 2, 4, 5], [2, 2, 4, 4]]), "{}", repr
)
@given(replies, st.sampled_from(WRAPPINGS), st.sampled_from([json.dumps, repr]))
def test_exactly_the_marks_or_a_problem(reply, wrapping, spell):
    value, boxes = reply
    read = read_reply(wrapping.format(spell(value)))
    if read.problem:
        assert "cannot tell whether" in read.problem.message
    else:
        found = read.marks.tolist()  # One box that is given twice in one object counts once.
        assert set(map(tuple, found)) == set(map(tuple, boxes))
        assert len(found) <= len(boxes)


@settings(max_examples=100)
@given(replies, st.data())
def test_a_cut_off_reply_is_a_problem_and_shows_no_box_that_it_does_not_hold(reply, data):
    value, boxes = reply
    text = json.dumps(value)
    read = read_reply(text[: data.draw(st.integers(0, len(text) - 1))])
    assert read.problem
    assert all(box in boxes for box in read.marks.tolist())


WORDS = st.sampled_from(["", "total", "12.50", "[1, 2, 3, 4]", "{x}", 'a "b"', "合計", "items"])
OPTIONAL_KEYS = {"label": WORDS, "value": WORDS | st.none(), "text": WORDS}
OPTIONAL_KEYS |= {"score": st.sampled_from([1, 0.25]), "confidence": st.sampled_from([0, "high"])}
PLACES = st.sampled_from([{"bbox": [1, 2, 30, 40.5]}, {"x1": 1, "y1": 2, "x2": 30, "y2": 40.5}])
SURROUNDINGS = st.sampled_from(["{0}", "Here:\n```json\n{0}\n```\nDone.", "First: {0}\nThen: {0} at (5, 6)"])


def by_the_full_search(text):
    with mock.patch("workbench.io.replies.pieces.listed_marks", return_value=None):
        return read_text(text)


@settings(max_examples=300)
@given(
    st.lists(st.fixed_dictionaries({}, optional=OPTIONAL_KEYS), max_size=2),
    PLACES,
    st.booleans(),
    SURROUNDINGS,
)
def test_the_quick_reader_of_listed_boxes_agrees_with_the_full_search(entries, place, is_wrapped, around):
    boxes = [entry | place for entry in entries]
    text = around.format(json.dumps({"boxes": boxes} if is_wrapped else boxes))
    assert read_reply(text) == by_the_full_search(text)


@pytest.mark.parametrize("place", ['"bbox": [1, 2, 3, 4]', '"x1": 1, "y1": 2, "x2": 3, "y2": 4'])
@pytest.mark.parametrize("repeated", ['"value": "a", "value": "b"', '"label": "a", "label": "b"', '"y2": 9'])
def test_a_repeated_key_is_not_lost_by_the_quick_reader(place, repeated):
    text = f"[{{{place}, {repeated}}}]"
    assert read_reply(text) == by_the_full_search(text)
