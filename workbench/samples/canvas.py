"""A drawing surface that remembers where the labelled things are."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from workbench.data.marks import Boxes
from workbench.geometry.spaces import Size, Space

Box = tuple[float, float, float, float]

_NON_JOINER = "\N{ZERO WIDTH NON-JOINER}"
"""Between letters it turns kerning off. Versions of Pillow differ in that, and so would the samples."""


@cache
def font(size: int, bold: bool = False) -> ImageFont.FreeTypeFont:
    """DejaVu Sans, which comes with matplotlib, so that the samples are the same on every machine."""
    spec = find_spec("matplotlib")
    assert spec is not None
    fonts = Path(str(spec.origin)).parent / "mpl-data" / "fonts" / "ttf"
    file = fonts / ("DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf")
    return ImageFont.truetype(file, size, layout_engine=ImageFont.Layout.BASIC)


class Canvas:
    """Lengths are in points, and `scale` is the pixels to a point."""

    def __init__(self, width: int, height: int, colour: str, scale: int = 1) -> None:
        self.image = Image.new("RGB", (width * scale, height * scale), colour)
        self.draw, self.scale = ImageDraw.Draw(self.image), scale
        self.texts: dict[str, str] = {}
        """What is written in each labelled box that holds only text."""
        self._labels: list[str] = []
        self._boxes: list[list[float]] = []

    def mark(self, label: str, box: Sequence[float]) -> None:
        if label:
            self._labels.append(label)
            self._boxes.append([value * self.scale for value in box])

    def truth(self) -> Boxes:
        return Boxes(self._boxes, Space("original", Size(*self.image.size)), self._labels)

    def box(
        self, box: Box, fill: str | None, line: str | None = None, radius: int = 0, label: str = ""
    ) -> None:
        x1, y1, x2, y2 = (round(value * self.scale) for value in box)
        self.draw.rounded_rectangle((x1, y1, x2 - 1, y2 - 1), radius * self.scale, fill, line, self.scale)
        self.mark(label, box)

    def line(self, points: Sequence[tuple[float, float]], colour: str, width: int = 1) -> None:
        self.draw.line(
            [(x * self.scale, y * self.scale) for x, y in points], colour, width * self.scale, "curve"
        )

    def text(
        self,
        x: float,
        y: float,
        text: str,
        size: int,
        colour: str = "#222222",
        *,
        bold: bool = False,
        anchor: str = "lm",
        label: str = "",
    ) -> None:
        """`anchor` is Pillow's: "lm" puts the middle of the left edge at (x, y)."""
        place, face = (x * self.scale, y * self.scale), font(size * self.scale, bold)
        spacing = size * self.scale // 2
        unkerned = _NON_JOINER.join(text)
        self.draw.text(place, unkerned, colour, face, anchor, spacing)
        if label:
            self.texts[label] = text
            extent = self.draw.textbbox(place, unkerned, face, anchor, spacing)
            margins = (-2, -2, 2, 2)  # People, and Claude, leave a little air around text.
            self.mark(label, [edge / self.scale + air for edge, air in zip(extent, margins, strict=True)])

    def button(
        self, box: Box, text: str, fill: str, colour: str, line: str | None = None, label: str = ""
    ) -> None:
        self.box(box, fill, line, 6, label)
        self.text((box[0] + box[2]) / 2, (box[1] + box[3]) / 2, text, 13, colour, anchor="mm")
