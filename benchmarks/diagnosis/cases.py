"""The trials that `accuracy` runs. Each is a method of `Trials` that yields cases."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.diagnosis.distortions import Distortion
from benchmarks.diagnosis.faults import (
    FINE,
    GROSS,
    NEW,
    NONE,
    ROUGHNESS,
    Fault,
    Scene,
    load,
    planted,
    roughened,
    scattered,
)
from workbench.data.item import Item
from workbench.data.marks import Mark, Marks

MIN_DISTORTION = 12
"""Resized pixels. A distortion counts if it moves more than a quarter of the marks further than this."""


class Case(NamedTuple):
    fault: Fault | None
    """None if no cause in the table is the right answer."""
    how: str
    items: list[Item]
    right_numbers: list[np.ndarray]
    """For each item, its marks in original pixels, with their noise but without the fault."""
    outliers: tuple[int, ...] = ()
    truth: dict[int, Marks] | None = None
    without: str | None = None
    """A cause to take out of the table for this case."""

    def errors(self, reading_for: Callable = lambda item: None) -> np.ndarray:
        """How far each mark is out of place, in resized pixels."""
        errors = []
        for item, right in zip(self.items, self.right_numbers, strict=True):
            placed = np.array(item.place(reading_for(item), clamp=False).tolist())
            pixel = item.framing.resized.width / item.framing.original.width
            errors.append(np.abs(placed - right).max(axis=1) * pixel)
        return np.concatenate(errors)


class Trials:
    """Cases from one kind of image. Model-labelled boxes are used as they are."""

    def __init__(self, folder: Path, seed: int, distortions: dict[str, Distortion]) -> None:
        self.every, self.random = load(folder), np.random.default_rng(seed)
        self.scenes = self.every[:20]
        self.roughness = ("exact",) if "labelled" in folder.name else ROUGHNESS
        self.distortions = distortions

    # Known causes

    def batch(self) -> Iterator[Case]:
        for fault in (*NONE, *FINE, *FINE[:1], *GROSS):
            # An undeclared crop is one and the same fault only on images of one size.
            yield self._case(fault, self._of_one_size() if fault.variant == "unknown-crop" else self.scenes)

    def correct(self) -> Iterator[Case]:
        return (self._case(fault, self.scenes, self.random.integers(3, 13)) for fault in NONE * 4)

    def single(self) -> Iterator[Case]:
        for fault in (*NONE * 5, *FINE * 4, *GROSS):
            case = self._case(fault, self._one(least=2))
            if fault.cause is None or case.errors().max() >= 8:
                yield case

    def clicks(self) -> Iterator[Case]:
        gross = (fault for fault in GROSS if fault.cause not in ("xywh", "offset") and not fault.variant)
        return (self._case(fault, self.scenes, 3, clicks=True) for fault in (*NONE, *gross))

    # Letterbox, y-up, rotated, cxcywh and pdf-points, alone and in pairs

    def new_batch(self) -> Iterator[Case]:
        return (self._case(fault, self.scenes) for fault in self._new_faults())

    def new_single(self) -> Iterator[Case]:
        return (self._case(fault, self._one()) for fault in self._new_faults())

    def new_truth(self) -> Iterator[Case]:
        """One image, with three true boxes that a hand has drawn."""
        for fault in self._new_faults():
            case = self._case(fault, self._one())
            true = case.right_numbers[0][:3]
            true = true + self.random.normal(0, 2, true.shape)
            yield case._replace(truth={0: Marks(map(Mark, true.tolist()))})

    # A few bad images in a batch

    def outliers(self) -> Iterator[Case]:
        faults = (Fault("normalized"), Fault("original"), Fault("offset", True), Fault("y-up"), None)
        return (self._with_outliers(fault, 8, clicks=False) for fault in faults)

    def click_outliers(self) -> Iterator[Case]:
        faults = (Fault("normalized"), Fault("pixel-ratio", True))
        return (self._with_outliers(fault, 6, clicks=True) for fault in faults)

    # Faults that diagnosis cannot know

    def unknown_batch(self) -> Iterator[Case]:
        return self._distorted(lambda: self.scenes)

    def unknown_single(self) -> Iterator[Case]:
        for _ in range(3):
            yield from self._distorted(self._one)

    def removed(self) -> Iterator[Case]:
        """One image with each cause in turn, while that cause is not in the table."""
        faults = {
            fault.cause: fault for fault in (*FINE, *GROSS, *self._new_faults())[::-1] if not fault.also
        }
        for cause, fault in faults.items():
            case = self._case(fault, self._one())
            if cause != "sent-size" and _is_distorted(case):
                yield case._replace(fault=None, how=f"{fault}, {case.how}", without=cause)

    def scattered(self) -> Iterator[Case]:
        def anywhere() -> list[Scene]:
            return [Scene(s.picture, scattered(s.boxes, s.picture.size, self.random)) for s in self.scenes]

        yield from self._unrelated(anywhere)
        yield self._without_answer(self._case(NONE[0], anywhere(), 3, clicks=True))

    def borrowed(self) -> Iterator[Case]:
        """The boxes of another image of the same kind, which may well share its layout."""

        def lent() -> list[Scene]:
            step = self.random.integers(1, len(self.scenes))
            return [
                Scene(s.picture, other.boxes * np.tile(np.divide(s.picture.size, other.picture.size), 2))
                for s, other in zip(self.scenes, self.scenes[step:] + self.scenes[:step], strict=True)
            ]

        return self._unrelated(lent)

    def _case(self, fault: Fault, scenes: list[Scene], count: int = 8, clicks: bool = False) -> Case:
        roughness = self.random.choice(self.roughness[:1] if clicks else self.roughness)
        model = str(self.random.choice(["standard", "standard", "high"]))
        seed = int(self.random.integers(1e9))
        true = [roughened(scene, count, roughness, model, self.random) for scene in scenes]
        if clicks:
            true = [(rows[:, :2] + rows[:, 2:]) / 2 for rows in true]
        items = [planted(s.picture, rows, fault, model, seed) for s, rows in zip(scenes, true, strict=True)]
        return Case(fault, f"{roughness}, {model}", items, true)

    def _one(self, least: int = 5) -> list[Scene]:
        """Any image with at least this many boxes."""
        full = [scene for scene in self.every if len(scene.boxes) >= least]
        return [full[self.random.integers(len(full))]]

    def _of_one_size(self) -> list[Scene]:
        [(commonest, _)] = Counter(scene.picture.size for scene in self.scenes).most_common(1)
        return [scene for scene in self.scenes if scene.picture.size == commonest]

    def _new_faults(self) -> list[Fault]:
        """PDF points are planted only on upright pages that are 11 inches tall at 300 dpi."""
        sizes = [scene.picture.size for scene in self.scenes]
        are_pages = all(height == 3300 and 1.25 < height / width < 1.45 for width, height in sizes)
        return [fault for fault in NEW if are_pages or fault.cause != "pdf-points"]

    def _with_outliers(self, fault: Fault | None, count: int, clicks: bool) -> Case:
        """Three images have the fault, or else boxes in random places. Nothing else tells them apart."""
        case = self._case(NONE[bool(fault and fault.mapped)], self.scenes, count, clicks)
        full = [index for index, rows in enumerate(case.right_numbers) if len(rows) >= 4]
        outliers = tuple(sorted(self.random.choice(full, 3, replace=False).tolist()))
        for index in outliers:
            item, rows = case.items[index], case.right_numbers[index]
            if fault is None:
                rows = case.right_numbers[index] = scattered(rows, item.picture.size, self.random)
            case.items[index] = planted(item.picture, rows, fault or NONE[0], item.framing.tier.name, 1)
        return case._replace(fault=fault or NONE[0], outliers=outliers)

    def _distorted(self, choose: Callable[[], list[Scene]]) -> Iterator[Case]:
        for name, distort in self.distortions.items():
            case, items = self._case(NONE[0], choose()), []
            for item, rows in zip(case.items, case.right_numbers, strict=True):
                rows = distort(rows, np.array(item.picture.size), self.random)
                items.append(planted(item.picture, rows, NONE[0], item.framing.tier.name, 0))
            case = case._replace(fault=None, how=f"{name}, {case.how}", items=items)
            if _is_distorted(case):
                yield case

    def _unrelated(self, make: Callable[[], list[Scene]]) -> Iterator[Case]:
        """Ten single images, and the whole batch."""
        for scenes in (*([scene] for scene in make()[::2]), make()):
            yield self._without_answer(self._case(NONE[0], scenes))

    @staticmethod
    def _without_answer(case: Case) -> Case:
        nowhere = [np.full_like(rows, np.inf) for rows in case.right_numbers]
        return case._replace(fault=None, how=f"{len(case.items)} images, {case.how}", right_numbers=nowhere)


def _is_distorted(case: Case) -> bool:
    return (case.errors() > MIN_DISTORTION).mean() > 0.25
