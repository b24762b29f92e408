"""What scanners and fax machines do to a page."""

from __future__ import annotations

from random import Random

import numpy as np
from PIL import Image, ImageFilter

Labelled = tuple[Image.Image, np.ndarray]


def scanned(image: Image.Image, boxes: np.ndarray, random: Random) -> Labelled:
    """Skew, blur, dim and speckle a page. Each box becomes the bounds of its turned corners."""
    degrees, noise = random.uniform(-0.8, 0.8), np.random.default_rng(random.getrandbits(32))
    image = image.convert("L").rotate(degrees, Image.Resampling.BILINEAR, fillcolor=image.getpixel((0, 0))[0])
    pixels = np.asarray(image.filter(ImageFilter.GaussianBlur(random.uniform(0.6, 1.8))), np.float32)
    pixels = pixels * np.linspace(0.7, 0.85, image.width) + 30 + noise.normal(0, 7, pixels.shape)
    pixels[noise.random(pixels.shape) < 4e-4] = 0
    cos, sin, centre = np.cos(np.radians(degrees)), np.sin(np.radians(degrees)), np.divide(image.size, 2)
    corners = (boxes[:, [[0, 1], [2, 1], [0, 3], [2, 3]]] - centre) @ [[cos, -sin], [sin, cos]] + centre
    return Image.fromarray(pixels.clip(0, 255).astype("u1")), np.hstack([corners.min(1), corners.max(1)])


def at_low_resolution(image: Image.Image, boxes: np.ndarray, random: Random) -> Labelled:
    """A page that was kept at 65 to 100 dpi, and then enlarged."""
    kept, size = (
        tuple(np.int_(np.multiply(image.size, edge / max(image.size))))
        for edge in (random.uniform(720, 1100), 2000)
    )
    enlarged = image.resize(kept, Image.Resampling.BOX).resize(size, Image.Resampling.BICUBIC)
    return enlarged, boxes * np.tile(np.divide(size, image.size), 2)


def faxed(image: Image.Image, boxes: np.ndarray, random: Random) -> Labelled:
    """A scan in black and white alone, with strokes that clot or break."""
    image, boxes = scanned(image, boxes, random)
    pixels = np.asarray(image)
    limit = np.median(pixels, axis=0).astype(float) * random.uniform(0.72, 0.86)
    return at_low_resolution(Image.fromarray(pixels > limit).convert("L"), boxes, random)


def worn(image: Image.Image, boxes: np.ndarray, random: Random) -> Labelled:
    """Any of these, or none."""
    wear = random.choice((None, scanned, scanned, at_low_resolution, faxed))
    return wear(image, boxes, random) if wear else (image, boxes)
