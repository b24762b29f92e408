"""Simulated replies: true boxes, roughened, and passed through a mistake written out by hand."""

from __future__ import annotations

import json
import math
from pathlib import Path
from typing import NamedTuple

import numpy as np

from workbench.data.item import Item
from workbench.data.marks import Mark, Marks
from workbench.data.picture import Picture
from workbench.geometry.tiers import resized_size
from workbench.io.images.opening import open_image


class Scene(NamedTuple):
    picture: Picture
    boxes: np.ndarray


class Fault(NamedTuple):
    cause: str | None
    mapped: bool = False
    variant: str = ""
    also: tuple[str, ...] = ()

    def __str__(self) -> str:
        words = [self.cause or "none", *self.also, self.variant, "mapped" if self.mapped else ""]
        return " ".join(filter(None, words))


NONE = (Fault(None), Fault(None, True))
FINE = (Fault("padded", True), Fault("approximate", True))
GROSS = (
    *(Fault(cause, True) for cause in ("unscaled", "long-edge", "other-tier", "pixel-ratio", "offset")),
    *(
        Fault(cause)
        for cause in ("original", "other-tier", "normalized", "yxyx", "xywh", "exif", "sent-size")
    ),
    Fault("pixel-ratio", True, "screen"),
    Fault("offset", True, "crop"),
    Fault("offset", False, "unknown-crop"),
    Fault("sent-size", False, "odd"),
    Fault("sent-size", True),
)
NEW_CAUSES = ("letterbox", "y-up", "rotated", "cxcywh", "pdf-points")
NEW = (
    *(Fault(cause) for cause in NEW_CAUSES),
    Fault("letterbox", variant="1568"),
    Fault("cxcywh", variant="as corner"),
    Fault("y-up", mapped=True),
    Fault("letterbox", also=("normalized",)),
    Fault("rotated", also=("normalized",)),
    Fault("cxcywh", also=("normalized",)),
    Fault("normalized", also=("y-up",)),
    Fault("normalized", also=("offset",)),
    Fault("pdf-points", also=("y-up",)),
    Fault("letterbox", also=("cxcywh",)),
)
ROUGHNESS = ("2 px", "5 px", "loose", "outliers")


def load(folder: Path) -> list[Scene]:
    coco, scenes = json.loads((folder / "truth.json").read_text()), []
    for image in coco["images"]:
        boxes = np.array([row["bbox"] for row in coco["annotations"] if row["image_id"] == image["id"]])
        boxes[:, 2:] += boxes[:, :2]
        scenes.append(Scene(open_image(folder / image["file_name"]), boxes))
    return scenes


def scattered(boxes: np.ndarray, size: tuple[int, int], random: np.random.Generator) -> np.ndarray:
    """Boxes of the same sizes, anywhere on the image."""
    extent = boxes[:, 2:] - boxes[:, :2]
    corner = random.random(extent.shape) * (size - extent)
    return np.hstack([corner, corner + extent])


def roughened(
    scene: Scene, count: int, roughness: str, model: str, random: np.random.Generator
) -> np.ndarray:
    """Some of the scene's boxes, in original pixels, with errors stated in resized pixels."""
    size, boxes = scene.picture.size, random.permutation(scene.boxes)[:count]
    pixel = size[0] / resized_size(size, model)[0]
    boxes = boxes + random.normal(0, {"exact": 0, "5 px": 5}.get(roughness, 2) * pixel, boxes.shape)
    if roughness == "loose":
        boxes += random.uniform(3, 9, boxes.shape) * pixel * [-1, -1, 1, 1]
    if roughness == "outliers":
        stray = np.flatnonzero(random.random(len(boxes)) < 0.1)[: len(boxes) // 4]
        boxes[stray] = scattered(boxes[stray], size, random)
    return on_image(boxes, size)


def on_image(boxes: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """The boxes with their corners in order, and clamped to the image."""
    return np.sort(boxes.reshape(-1, 2, 2), axis=1).reshape(-1, 4).clip(0, (*size, *size))


def planted(picture: Picture, true: np.ndarray, fault: Fault, model: str, seed: int) -> Item:
    """An item whose numbers, (n, 4) boxes or (n, 2) points, suffer from the fault."""
    size, pairs, random = np.array(picture.size), true.shape[1] // 2, np.random.default_rng(seed)
    xy, declared = true.reshape(-1, 2), {}
    resized = np.array(resized_size(picture.size, model))
    other = np.array(resized_size(picture.size, "high" if model == "standard" else "standard"))
    raw, origin = xy * resized / size, np.minimum(random.integers(30, 300, 2), size // 8)
    match fault.cause, fault.mapped, fault.variant:
        case cause, _, _ if cause in NEW_CAUSES or fault.also:
            numbers = combined(true, size, fault, model, random)
        case (None, True, _) | ("original", False, _):
            numbers = xy
        case (None, False, _) | ("unscaled", True, _):
            numbers = raw
        case "padded", True, _:
            numbers = raw * size / (np.ceil(resized / 28) * 28)
        case "approximate", True, _:
            numbers = raw / min(1, 1568 / size.max(), math.sqrt(1.15e6 / size.prod()))
        case "long-edge", True, _:
            numbers = raw / min(1, (1568 if model == "standard" else 2576) / size.max())
        case "other-tier", mapped, _:
            numbers = raw * size / other if mapped else xy * other / size
        case "pixel-ratio", True, variant:
            numbers, declared = xy / 2, {"screen": (size // 2).tolist()} if variant else {}
        case "offset", True, variant:
            numbers, declared = xy - origin, {"crop": (*origin.tolist(), *picture.size)} if variant else {}
        case "offset", False, _:
            region = np.round(size * 0.97 - origin)
            numbers = (xy - origin) * resized_size(region, model) / region
        case "normalized", False, _:
            numbers = xy / size * random.choice([1, 100, 1000, 1000])
        case "yxyx", False, _:
            numbers = raw[:, ::-1]
        case "xywh", False, _:
            numbers = np.hstack([raw[::2], raw[1::2] - raw[::2]])
        case "exif", False, _:
            numbers, declared = np.column_stack([raw[:, 1], resized[0] - raw[:, 0]]), {"orientation": 6}
            numbers = np.sort(numbers.reshape(-1, pairs, 2), axis=1)
        case "sent-size", _, "odd":
            numbers = xy / size * random.integers(600, 1000, 2)
        case "sent-size", _, _:
            numbers = xy / size * (1280, 720)
    numbers = numbers.reshape(true.shape)
    orientation = declared.pop("orientation", 1)
    item = Item.of(picture, Marks(map(Mark, numbers.tolist())), model=model, mapped=fault.mapped, **declared)
    return item.replace(framing=item.framing._replace(orientation=orientation))


def combined(
    true: np.ndarray, size: np.ndarray, fault: Fault, model: str, random: np.random.Generator
) -> np.ndarray:
    """The numbers after one or two faults, step by step as they would come about."""
    causes, xy, sent = {fault.cause, *fault.also}, true.reshape(-1, 2), None
    if "offset" in causes:
        xy = xy - random.choice([-1, 1], 2) * random.integers(25, 90, 2)
    if "letterbox" in causes:
        xy, size = xy + (size.max() - size) // 2, np.array([size.max()] * 2)
        sent = (1568, 1568) if fault.variant == "1568" else None
    for _ in range(random.integers(1, 4) if "rotated" in causes else 0):
        xy, size = np.column_stack([size[1] - xy[:, 1], xy[:, 0]]), size[::-1]
    if "y-up" in causes:
        xy = xy * [1, -1] + [0, size[1]]

    if "normalized" in causes:
        xy = xy / size * random.choice([1, 1, 1000])
    elif "pdf-points" in causes:
        xy = xy * 792 / size.max()
    elif not fault.mapped:
        xy = xy / size * resized_size(sent or tuple(size), model)
    if true.shape[1] == 2:
        return xy
    low, high = np.sort(xy.reshape(-1, 2, 2), axis=1).swapaxes(0, 1)
    if "cxcywh" not in causes:
        return np.hstack([low, high])
    centres, extents = (low + high) / 2, high - low
    return np.hstack([centres, centres + extents if fault.variant == "as corner" else extents])


def moved(boxes: np.ndarray, size: tuple[int, int], random: np.random.Generator) -> np.ndarray:
    """Each box shifted in any direction by 30 to 80% of its own size, and clamped to the image."""
    angle = random.uniform(0, 2 * np.pi, len(boxes))
    direction = np.column_stack([np.cos(angle), np.sin(angle)])
    shift = direction * random.uniform(0.3, 0.8, (len(boxes), 1)) * (boxes[:, 2:] - boxes[:, :2])
    return (boxes + np.tile(shift, 2)).clip(0, (*size, *size))
