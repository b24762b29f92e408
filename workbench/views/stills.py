"""Quick still pictures, for where widgets do not run and for the report."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import suppress
from functools import cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from workbench.formats.pixels import decode, encode
from workbench.geometry.spaces import Size
from workbench.views.labels import JAPANESE_FONTS, place_labels, short
from workbench.views.scene import STYLES, Layer, Scene

_LABEL_HEIGHT = 16


def still(scene: Scene, bounds: tuple[int, int] = (900, 720)) -> bytes:
    """A JPEG of the image with its marks under the reading in force, and the truth if there is any."""
    size = scene.picture.size.within(*bounds)
    image = Image.fromarray(decode(scene.picture, size, fast=True))
    paint(image, scene.picture.size, [*filter(None, [scene.truth]), scene.layer()])
    return encode(np.asarray(image), "jpeg", Q=80, subsample_mode="off")


def paint(image: Image.Image, original: Size, layers: Sequence[Layer], *, labels: bool = True) -> None:
    """Draw layers on a scaled copy of an image of size `original`. The last layer gets the labels."""
    draw, scale = ImageDraw.Draw(image), np.tile(np.divide(image.size, original), 2)
    for layer in layers:
        colour, dashes = STYLES[layer.role]
        extents = np.clip(layer.extents * scale, -20, np.tile(image.size, 2) + 20)
        # Lines go just outside each box, so that they do not hide small text.
        for x1, y1, x2, y2 in extents[: len(layer.boxes)].round().tolist():
            draw.rectangle((x1 - 3, y1 - 3, x2 + 2, y2 + 2), outline="white")
            if not dashes:
                draw.rectangle((x1 - 2, y1 - 2, x2 + 1, y2 + 1), outline=colour, width=2)
                continue
            on, off = (round(2 * length) for length in dashes)
            for x in range(int(x1), int(x2), on + off):
                for y in (y1, y2):
                    draw.rectangle((x, y - 1, min(x + on - 1, x2), y), fill=colour)
            for y in range(int(y1), int(y2), on + off):
                for x in (x1, x2):
                    draw.rectangle((x - 1, y, x, min(y + on - 1, y2)), fill=colour)
        for x, y, *_ in extents[len(layer.boxes) :].tolist():
            draw.circle((x, y), 8, outline="white", width=4)
            draw.circle((x, y), 7, outline=colour, width=2)
            draw.circle((x, y), 1.5, fill=colour)
    if labels and layers:
        extents[len(layer.boxes) :] += (-8, -8, 8, 8)
        for text, left, top, width in place_labels(layer.labels, extents, image.size, _LABEL_HEIGHT, _width):
            draw.rounded_rectangle((left, top, left + width - 1, top + _LABEL_HEIGHT - 1), 2, fill=colour)
            draw.text((left + 4, top + _LABEL_HEIGHT - 4), text, "white", _font(text.isascii()), anchor="ls")


def contact_sheet(tiles: Sequence[tuple[Image.Image | None, str]], columns: int = 6) -> bytes:
    """A JPEG of captioned pictures in rows. A tile with no picture shows only its caption."""
    width, height, gap = 160, 150, 6
    rows = max(1, math.ceil(len(tiles) / columns))
    sheet = Image.new("RGB", (columns * (width + gap) + gap, rows * (height + 20 + gap) + gap), "#eeeeee")
    draw = ImageDraw.Draw(sheet)
    for number, (picture, caption) in enumerate(tiles):
        x, y = gap + number % columns * (width + gap), gap + number // columns * (height + 20 + gap)
        if picture:
            small = picture.resize(Size(*picture.size).within(width, height), Image.Resampling.BOX)
            sheet.paste(small, (x + (width - small.width) // 2, y + (height - small.height) // 2))
        text = short(caption, 24)
        draw.text((x + width / 2, y + height + 14), text, "#333333", _font(text.isascii()), anchor="ms")
    return encode(np.asarray(sheet), "jpeg", Q=70, optimize_coding=True)


def _width(text: str) -> float:
    return _font(text.isascii()).getlength(text) + 8


@cache
def _font(plain: bool) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    for file in () if plain else (*JAPANESE_FONTS.values(), "DejaVuSans.ttf", "arial.ttf"):
        with suppress(OSError):
            return ImageFont.truetype(file, 12)
    return ImageFont.load_default(12)
