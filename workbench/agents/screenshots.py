"""The images in an action's result, and the frame that their coordinates are in."""

from __future__ import annotations

import re
from dataclasses import replace

from workbench.agents.actions import CAPTURES
from workbench.agents.outputs import Output
from workbench.agents.tools import Action
from workbench.geometry.spaces import Size
from workbench.io.transcripts.form import PLACEHOLDER, Image

PRUNED = Image(problem="it was pruned, or was not logged")

# How Claude Code and Windows-MCP begin to state a frame.
_STATEMENT = re.compile(r"(?:coordinate frame|Screenshot Original Size): ?\(?(?=\d)")
# A single digit before a comma or a space may be the thousands of a longer number, as in 1,080.
_EDGE = r"([1-9]\d{1,4}|[1-9](?![., ]\d))(?!\d)"
_FRAME = re.compile(rf"{_EDGE} ?[x×,] ?{_EDGE}")
_GROUPING_SPACE = re.compile(r"(?<=\d)[\u00a0\u2009\u202f](?=\d{3}(?!\d))")
_ANY_SPACE = re.compile(r"[^\S\n]+")
_OTHER_ORIGIN = re.compile(
    r"Screenshot Origin: |Screenshot Region: \((?!0,0,)|coordinate of image pixel \(0, 0\)"
)
_ASPECT_TOLERANCE = 0.02


def images_of(action: Action, output: Output) -> tuple[Image | None, Image | None]:
    """The zoomed image and the full screenshot that an action returned."""
    images = [block.image or PRUNED for block in output.blocks if block.image or block.text == PLACEHOLDER]
    if not images and _always_has_image(action) and output.outcome == "done" and not output.images_withheld:
        images = [PRUNED]
    zoomed = None
    if images and action.kind == "zoom":  # A screenshot may follow the zoomed image.
        zoomed = images.pop(0)
    return zoomed, _with_frame(images[-1], action, output) if images else None


def same_aspect(a: Size, b: Size) -> bool:
    return abs(a.width * b.height / (a.height * b.width) - 1) <= _ASPECT_TOLERANCE


def _always_has_image(action: Action) -> bool:
    """A tool called `snapshot` may return only text."""
    return action.name in CAPTURES or (action.kind == "screenshot" and "screenshot" in action.name.lower())


def _with_frame(image: Image, action: Action, output: Output) -> Image:
    if action.dialect == "toolset":
        return image
    text = _ANY_SPACE.sub(" ", _GROUPING_SPACE.sub("", output.text))
    if _OTHER_ORIGIN.search(text):
        return replace(image, size=None, problem="its tool counts from a point outside the image")
    if statement := _STATEMENT.search(text):
        if frame := _FRAME.match(text, statement.end()):
            return replace(image, stated_frame=Size(int(frame[1]), int(frame[2])))
        return replace(image, size=None, problem="its tool states a frame whose size cannot be read")
    scale = action.fields.get("scale")
    if action.dialect == "mcp" and image.size and isinstance(scale, float) and 0.1 <= scale < 1:
        return replace(image, stated_frame=Size(*(round(edge / scale) for edge in image.size)))
    return image
