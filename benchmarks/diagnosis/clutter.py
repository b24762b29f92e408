"""Stand-ins for photographs: lumpy, textured things heaped on a textured ground."""

from __future__ import annotations

from random import Random

import numpy as np
from PIL import Image, ImageDraw
from scipy.ndimage import gaussian_filter

SIZE = (640, 480)


def texture(random: np.random.Generator, contrast: float) -> np.ndarray:
    """Noise whose power falls with frequency, as in natural images."""
    frequency = np.hypot(np.fft.fftfreq(SIZE[1])[:, None], np.fft.rfftfreq(SIZE[0])) + 0.004
    noise = np.fft.irfft2(
        np.fft.rfft2(random.normal(size=SIZE[::-1])) / frequency ** random.uniform(0.8, 1.9)
    )
    return noise / noise.std() * contrast


def shape(random: np.random.Generator, centre: np.ndarray, radius: float) -> np.ndarray:
    """The mask of a few overlapping ellipses, polygons and bars."""
    mask = Image.new("1", SIZE)
    for part in range(random.integers(1, 5)):
        corners = random.choice([4, 4, 5, 7, 40, 40, 40])
        angles = (np.arange(corners) + 0.5) * 2 * np.pi / corners
        radii = radius * random.uniform(0.5 if part == 0 else 0.1, 1, 2)
        turn = np.exp(1j * random.normal(0, random.choice([0.05, 1])))
        outline = (radii[0] * np.cos(angles) + 1j * radii[1] * np.sin(angles)) * turn
        outline += complex(*(centre + random.normal(0, radius / 2 * (part > 0), 2)))
        ImageDraw.Draw(mask).polygon([(z.real, z.imag) for z in outline], fill=1)
    return np.asarray(mask)


def heap(seed: Random) -> tuple[Image.Image, np.ndarray]:
    """As in a photograph, the things stand out from their ground, which is often plain or out of focus."""
    random = np.random.default_rng(seed.getrandbits(32))
    textures, spread = [texture(random, 1) for _ in range(4)], random.uniform(20, 70)
    pixels, owner = 128 + textures[0] * random.uniform(3, 30), np.zeros(SIZE[::-1], int)

    def paint(mask: np.ndarray, tone: float, grain: float) -> None:
        pixels[mask] = tone + textures[random.integers(4)][mask] * random.uniform(2, grain)

    for _ in range(random.integers(0, 70)):
        litter = shape(random, random.random(2) * SIZE, random.lognormal(3.4, 1))
        paint(litter, random.normal(128, spread * 0.6), 16)
    pixels = gaussian_filter(pixels, seed.choice([0, 0, 0.7, 1.2, 2.5]))
    things = range(1, random.integers(4, 12))
    for thing in things:
        centre = random.uniform(0.05, 0.95, 2) * SIZE
        radius = min(random.lognormal(4.6 - thing / 7, 0.6), 220)
        mask, tone = shape(random, centre, radius), random.normal(128, spread)
        paint(mask, tone, 30)
        owner[mask] = thing
        for _ in range(random.integers(0, 30)):
            detail = shape(random, random.normal(centre, radius / 1.6), radius * random.uniform(0.03, 0.4))
            paint(mask & detail, random.normal(tone, spread), 30)
    seen = (np.nonzero(owner == thing) for thing in things)
    boxes = np.array([(x.min(), y.min(), x.max() + 1, y.max() + 1) for y, x in seen if len(x) > 100], float)
    boxes += random.normal(0, 0.8, boxes.shape) * ((boxes > 0) & (boxes < SIZE * 2))
    pixels = gaussian_filter(pixels + random.normal(0, 2, pixels.shape), seed.choice([0.5, 0.5, 0.7, 1, 2]))
    image = Image.fromarray(pixels.clip(0, 255).astype("u1"))
    return image.resize((SIZE[0] * 5, SIZE[1] * 5), Image.Resampling.BICUBIC), boxes * 5
