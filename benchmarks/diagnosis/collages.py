"""Stand-ins for labelled photographs: cut-out things pasted on real photos, and soft things in a smear.

The pictures come from Debian's packages, which `PACKAGES` lists.
"""

from __future__ import annotations

from itertools import product
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageOps
from scipy.ndimage import find_objects

PACKAGES = (
    "tuxpaint-stamps-default tuxpaint-data opencv-doc mate-backgrounds lomiri-wallpapers-16.04 palapeli-data"
)
GROUNDS = (
    "backgrounds/*.jpg",
    "backgrounds/mate/nature/*.jpg",
    "tuxpaint/templates/*.jpg",
    "palapeli/collection/*.jpg",
    "doc/opencv-doc/examples/text/scenetext0?.jpg",
    "doc/opencv-doc/examples/text/scenetext0?.jpg",
    *(
        f"doc/opencv-doc/examples/data/{name}.*g"
        for name in ("aero?", "board", "building", "home", "left", "right", "leuven?", "graf1", "left0[18]")
    ),
)
SIZE = (640, 480)

Labelled = tuple[np.ndarray, np.ndarray]
"""RGB pixels, and (n, 4) boxes."""


class Collages:
    def __init__(self, share: Path, random: np.random.Generator) -> None:
        self.random = random
        self.grounds = [_opened(file, 1000, "RGB") for each in GROUNDS for file in sorted(share.glob(each))]
        files = [
            file for file in sorted(share.glob("tuxpaint/stamps/**/*.png")) if "symbols" not in file.parts
        ]
        stamps = [_opened(file, 360, "RGBA") for file in files]
        self.stamps = [stamp for stamp in stamps if min(stamp.size) > 30]
        if not (self.grounds and self.stamps):
            raise SystemExit(f"{share} lacks the pictures of these packages: {PACKAGES}")

    def any(self) -> Labelled:
        return self.smear() if self.random.random() < 1 / 6 else self.scene()

    def scene(self) -> Labelled:
        """Things hide each other, repeat, and often have the colours of their ground."""
        random, ground = self.random, self._ground(SIZE)
        if random.random() < 0.4:  # Walls and furniture.
            for _ in range(random.integers(2, 14)):
                thing = self._panel(random.lognormal(5.3, 0.6))
                ground.paste(thing, self._place(thing), thing)
        pixels, owner = np.array(ground, np.float32), np.zeros(SIZE[::-1], np.uint8)
        pixels += (pixels.mean(axis=(0, 1)) - pixels) * random.uniform(0, 0.5)
        is_crowd, count, areas = random.random() < 0.3, random.integers(5, 16), [0]
        kin, extent = self._stamp(), random.lognormal(4.6, 0.5)
        middle, blending = random.uniform(0.2, 0.8, 2) * SIZE, random.uniform(0, 0.9)
        for number in range(1, count + 1):
            if is_crowd and random.random() < 0.7:
                thing = self._posed(kin, extent * random.lognormal(0, 0.2))
                corner = random.normal(middle, extent * np.array([1.2, 0.7])) - np.divide(thing.size, 2)
            else:
                thing = self._thing(min(random.lognormal(5.3 - number / 8, 0.6), 520))
                corner = self._place(thing)
            areas.append(self._paste(pixels, owner, thing, np.int_(corner), number, blending))
        if random.random() < 0.12:
            pixels[:] = pixels.mean(axis=2, keepdims=True)
        return self._photographed(pixels, random.choice([0, 0, 0.5, 1, 1.6])), _visible_boxes(owner, areas)

    def smear(self) -> Labelled:
        """Round, soft things that let light through, touch and overlap, as cells, seeds or bubbles do."""
        random = self.random
        light, tints = random.uniform(170, 240, 3), random.uniform(0.05, 0.4, (2, 3))
        density, boxes = np.zeros((2, *SIZE[::-1]), np.float32), []
        radius, hollow, rim = random.uniform(20, 65), random.uniform(0, 1), random.uniform(-0.2, 0.5)
        opacity, centres = random.uniform(0.3, 1), []
        for _ in range(min(int(random.uniform(0.3, 1.3) * np.prod(SIZE) / (np.pi * radius**2)), 90)):
            is_odd = random.random() < 0.1
            radii = radius * random.lognormal(0, 0.1, 2) * (random.choice([0.35, 1.8]) if is_odd else 1)
            centre = random.uniform(0, 1, 2) * SIZE
            if centres and random.random() < 0.3:
                centre = centres[-1] + radius * random.uniform(0.7, 1.9) * _direction(random)
            if any(np.hypot(*(centre - other)) < 0.7 * radius for other in centres):
                continue
            centres.append(centre)
            low, high = (np.int_(centre + sign * 1.4 * radii.max()).clip(0, SIZE) for sign in (-1, 1))
            y, x = np.mgrid[low[1] : high[1], low[0] : high[0]]
            turned = (x - centre[0] + 1j * (y - centre[1])) * complex(*_direction(random))
            bumps = sum(random.normal(0, 0.015) * np.cos(n * np.angle(turned) + n * n) for n in (3, 4, 5))
            reach = np.hypot(turned.real / radii[0], turned.imag / radii[1]) * (1 + bumps)
            if (reach < 1).sum() < radii.prod():
                continue
            pale = hollow * random.uniform(0.2, 1) * np.exp(-np.square(np.square(reach / 0.5)))
            own = (reach < 1) * (1 - pale + rim * reach**6) * random.lognormal(0, 0.15)
            under = density[int(is_odd), low[1] : high[1], low[0] : high[0]]
            under[:] = np.maximum(under, own) + np.minimum(under, own) * (1 - opacity)
            boxes.append([x[reach < 1].min(), y[reach < 1].min(), x[reach < 1].max(), y[reach < 1].max()])
        grain = np.asarray(self._ground(SIZE).convert("L"), np.float32) / 255 - 0.5
        density *= 1 + grain * random.uniform(0, [[[0.5]], [[2]]])
        pixels = light * np.exp(-np.tensordot(density, tints, (0, 0)))
        if random.random() < 0.25:
            pixels = 255 - pixels
        return self._photographed(pixels, random.uniform(0.7, 4)), np.reshape(boxes, (-1, 4)).astype(float)

    def sheet(self) -> Labelled:
        """Cut-outs and photos in rows on a plain ground, as icons, goods and figures are."""
        random = self.random
        shade = random.choice([255, 255, 235, 30]) - random.uniform(0, 25, 3) * random.integers(2)
        sheet, boxes = Image.new("RGB", (1440, 1080), tuple(np.int_(shade))), []
        cell, caption = int(np.clip(random.lognormal(5.2, 0.5), 60, 340)), random.choice(["", "Item 12 a"])
        for left, top in product(range(20, 1440 - cell, cell), range(20, 1080 - cell, cell)):
            extent = cell * random.uniform(0.5, 0.85)
            if random.random() < 0.3:
                thing = self._ground(tuple(np.int_(extent * random.uniform(0.6, 1, 2)))).convert("RGBA")
            else:
                thing = ImageOps.contain(self._stamp(), (int(extent), int(extent)))
            bounds = thing.getchannel("A").point(lambda alpha: alpha > 128).getbbox()
            if bounds and random.random() < 0.8:
                sheet.paste(thing, (left, top), thing)
                boxes.append(np.add(bounds, [left, top] * 2))
                ImageDraw.Draw(sheet).text(
                    (left, top + thing.height + 4), caption, "gray", font_size=cell // 9
                )
        return np.asarray(sheet), np.reshape(boxes, (-1, 4)).astype(float)

    def _ground(self, size: tuple[int, int]) -> Image.Image:
        photo = self.grounds[self.random.integers(len(self.grounds))]
        extent = np.multiply(size, np.divide(photo.size, size).min() * self.random.uniform(0.3, 1))
        corner = self.random.random(2) * (photo.size - extent)
        return photo.resize(size, Image.Resampling.BILINEAR, (*corner, *(corner + extent)))

    def _stamp(self) -> Image.Image:
        return self.stamps[self.random.integers(len(self.stamps))]

    def _thing(self, extent: float) -> Image.Image:
        """A cut-out, the shape of one with another surface, something square, or one cut-out on another."""
        kind = self.random.random()
        thing = self._panel(extent) if kind < 0.15 else self._posed(self._stamp(), extent)
        if 0.15 < kind < 0.4:
            thing = Image.merge("RGBA", (*self._ground(thing.size).split(), thing.getchannel("A")))
        elif 0.4 < kind < 0.55:
            lower, top = self._posed(self._stamp(), extent * 0.8), thing.height * 2 // 3
            both = Image.new("RGBA", (max(thing.width, lower.width), top + max(lower.height, thing.height)))
            both.alpha_composite(lower, ((both.width - lower.width) // 2, top))
            both.alpha_composite(thing, ((both.width - thing.width) // 2, 0))
            thing = both
        return thing

    def _posed(self, stamp: Image.Image, extent: float) -> Image.Image:
        size = np.multiply(stamp.size, extent / max(stamp.size)) * self.random.lognormal(0, 0.2, 2)
        degrees = self.random.choice([0, 0, 0, 90, 180]) + self.random.normal(0, 8)
        thing = stamp.resize(tuple(np.int_(size.clip(6))), Image.Resampling.BILINEAR)
        return thing.rotate(degrees, Image.Resampling.BILINEAR, expand=True)

    def _panel(self, extent: float) -> Image.Image:
        size = tuple(np.int_((extent * self.random.uniform(0.25, 1, 2)).clip(6, 640)))
        surface = self._ground(size)
        plain = surface.resize((1, 1)).resize(size)
        surface, mask = Image.blend(surface, plain, self.random.random()), Image.new("L", size)
        corners = np.abs([[0, 0], [1, 0], [1, 1], [0, 1]] - self.random.random((4, 2)) ** 3 * 0.25) * size
        ImageDraw.Draw(mask).polygon(corners.ravel().tolist(), fill=255)
        surface.putalpha(mask)
        return surface

    def _place(self, thing: Image.Image) -> tuple[int, int]:
        return tuple(np.int_(self.random.uniform(0.05, 0.95, 2) * SIZE - np.divide(thing.size, 2)))

    def _paste(self, pixels, owner, thing: Image.Image, corner, number: int, blending: float) -> int:
        """Take on some of the ground's colour, and return how many pixels of the thing are in the picture."""
        low, high = corner.clip(0, SIZE), (corner + thing.size).clip(0, SIZE)
        if (high <= low).any():
            return 0
        layer = np.asarray(thing.crop(np.append(low - corner, high - corner).tolist()), np.float32)
        colours, alpha = layer[..., :3], layer[..., 3:] / 255
        region, is_inside = np.s_[low[1] : high[1], low[0] : high[0]], alpha[..., 0] > 0.5
        if not is_inside.any():
            return 0
        own, around = colours[is_inside].mean(axis=0), pixels[region].mean(axis=(0, 1))
        tone = own + (around - own) * blending * self.random.uniform(0.4, 1.1)
        colours = tone + (colours - own) * self.random.uniform(0.35, 1)
        pixels[region] += alpha * (colours - pixels[region])
        owner[region][is_inside] = number
        return int(is_inside.sum())

    def _photographed(self, pixels: np.ndarray, blur: float) -> np.ndarray:
        """Uneven light, blur and grain."""
        light = Image.fromarray(self.random.normal(1, 0.07, (3, 4)).astype("f4")).resize(SIZE)
        image = Image.fromarray((pixels * np.asarray(light)[..., None]).clip(0, 255).astype("u1"))
        pixels = np.asarray(image.filter(ImageFilter.GaussianBlur(float(blur))) if blur else image)
        grain = self.random.standard_normal((*SIZE[::-1], 1), np.float32) * self.random.uniform(0, 3)
        return (pixels + grain).clip(0, 255).astype("u1")


def _opened(file: Path, long_edge: int, mode: str) -> Image.Image:
    image = Image.open(file)
    image.draft("RGB", (long_edge, long_edge))
    image = image.convert(mode)
    image.thumbnail((long_edge, long_edge))
    return image


def _direction(random: np.random.Generator) -> np.ndarray:
    angle = random.uniform(0, 2 * np.pi)
    return np.array([np.cos(angle), np.sin(angle)])


def _visible_boxes(owner: np.ndarray, areas: list[int]) -> np.ndarray:
    """The bounds of what can be seen of each thing, unless that is very little."""
    seen, boxes = np.bincount(owner.ravel(), minlength=len(areas)), []
    for number, found in enumerate(find_objects(owner), 1):
        if found and seen[number] > max(60, 0.35 * areas[number]):
            boxes.append([found[1].start, found[0].start, found[1].stop, found[0].stop])
    return np.reshape(boxes, (-1, 4)).astype(float)
