"""A value that the page did not confirm, as pictures and as text with its differences marked."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from workbench.data.marks import Mark, Marks
from workbench.data.picture import Picture
from workbench.geometry.spaces import Rect
from workbench.render.labels import short
from workbench.render.scene import Layer, Scene, surroundings
from workbench.review.values import Value
from workbench.text.differences import differences

CROP_SIZE = (480, 120)
_ROW_CONTEXT = np.array([-0.26, 0, 0, 0])
"""In page widths. Which of two places is the right one is told by the caption to the left of each."""

Runs = list[tuple[str, bool]]
"""A text in pieces, each with whether it differs from the other text."""


class Excerpt(NamedTuple):
    """A part of the page to show."""

    title: str
    scene: Scene
    window: Rect


def places(picture: Picture, value: Value) -> list[Excerpt]:
    """Claude's box; and for a value that is elsewhere on the page, that place too."""
    marks = [("Claude's box", Layer("claude", "Claude's box", "right", Marks([value.mark])))]
    if value.check.status == "moved" and value.check.snapped:
        marks.append(
            ("Where the text is", Layer("found", "Found", "truth", Marks([Mark(value.check.snapped)])))
        )
    aspect = CROP_SIZE[0] / CROP_SIZE[1]
    found = []
    for title, layer in marks:
        corners = layer.marks.corners.clip(0, np.tile(picture.size, 2))
        if value.mark.is_point and layer.key == "claude":
            corners = corners + np.array([-4, -1, 4, 1]) * max(picture.size) / 60
        if value.check.status == "moved":
            corners = (corners + _ROW_CONTEXT * picture.size.width).clip(0, np.tile(picture.size, 2))
        found.append(Excerpt(title, Scene(picture, (layer,)), surroundings(corners, picture.size, aspect)))
    return found


def marked_texts(value: Value) -> tuple[Runs, Runs]:
    """Claude's text and the page's."""
    claimed, found = value.mark.text or "", value.check.found or ""
    if not found or value.check.status == "unreadable":
        return [(claimed, False)], [(found, False)]
    ours, theirs = differences(claimed, found)
    return _runs(claimed, ours), _runs(found, theirs)


def remark(value: Value) -> str:
    """What else a reviewer should know about the finding."""
    others = value.check.others
    more = f"the text is also in {others:,} other {'place' if others == 1 else 'places'}" if others else ""
    return "; ".join(filter(None, [value.check.reason, more]))


def described(value: Value) -> str:
    """The finding in one line."""
    mark, check = value.mark, value.check
    there = f'the page says "{short(check.found, 60)}"' if check.found else "the page is blank"
    finding = {
        "differs": f"differs: {there} there",
        "moved": f"is elsewhere on the page; {there} in the box",
    }.get(check.status or "", f"could not be read ({check.reason})" if check.reason else "could not be read")
    return f'{short(mark.path or mark.label, 60)} "{short(mark.text or "", 60)}" {finding}'


def _runs(text: str, spans: list[tuple[int, int]]) -> Runs:
    runs, position = [], 0
    for start, end in spans:
        runs += [(text[position:start], False), (text[start:end], True)]
        position = end
    return [run for run in [*runs, (text[position:], False)] if run[0]]
