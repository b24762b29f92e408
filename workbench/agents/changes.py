"""Whether the screen changed after a click. A click that missed often changes nothing."""

from __future__ import annotations

from pathlib import Path
from typing import Literal

import numpy as np

from workbench.agents.run import Run
from workbench.agents.steps import Step
from workbench.errors import ImageError
from workbench.io.images.pixels import decode
from workbench.io.transcripts.form import Image

ScreenChange = Literal["none", "slight", "changed"]
"""A slight change is a few pixels away from the click, such as a clock's digit or a blinking caret."""

_LONG_EDGE = 960
"""Screenshots are compared at this size."""
_NOISE = 8
"""The difference in a colour channel, of 255, that compression may cause."""
_SLIGHT_SHARE = 0.0002
"""Of all pixels."""
_NEAR_SHARE = 0.05
"""Of the long edge: any change this close to the click is taken as its effect."""


def screen_change(run: Run, step: Step) -> ScreenChange | None:
    """None for a step that is no click, was not carried out, or lacks a screenshot on either side."""
    if (pair := _compared(step)) is None:
        return None
    before, after = pair
    if _same_file(before, after):
        return "none"
    try:
        pictures = before.picture(), after.picture()
        size = pictures[0].size.within(_LONG_EDGE, _LONG_EDGE)
        old, new = (decode(picture, size) for picture in pictures)
    except ImageError:
        return None
    differing = np.maximum(old, new) - np.minimum(old, new) > _NOISE
    changed = differing[..., 0] | differing[..., 1] | differing[..., 2]
    if not changed.any():
        return "none"
    frames = run.possible_frames(step, step.screenshot)
    if changed.mean() > _SLIGHT_SHARE or not (step.position and frames):
        return "changed"
    rows, columns = np.nonzero(changed)
    places = [place for place in (step.start, step.position) if place]
    clicked = [np.multiply(place, size) / frame for place in places for frame in frames]
    distance = min(np.hypot(columns - x, rows - y).min() for x, y in clicked)
    return "changed" if distance < _NEAR_SHARE * max(size) else "slight"


def left_screen_identical(step: Step) -> bool:
    """A quick test that compares files, and decodes no pixels."""
    pair = _compared(step)
    return pair is not None and _same_file(*pair)


def _same_file(a: Image, b: Image) -> bool:
    try:
        return a.load is b.load or (a.length == b.length and _content(a) == _content(b))
    except (ImageError, OSError):
        return False


def _content(image: Image) -> bytes:
    source = image.picture().source
    return Path(source).read_bytes() if isinstance(source, str) else bytes(source)


def _compared(step: Step) -> tuple[Image, Image] | None:
    before, after = step.preceding, step.following
    if not (step.is_click and step.outcome == "done" and before and after and before.load and after.load):
        return None
    return (before, after) if before.size == after.size else None
