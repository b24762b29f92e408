"""One image with Claude's boxes and points on it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Self, TypeVar

from workbench.formats.items import Item
from workbench.geometry.coordinates import Boxes, Points
from workbench.geometry.framing import Framing
from workbench.geometry.marks import Marks
from workbench.geometry.readings import Reading, reading_named
from workbench.views.scene import Scene
from workbench.views.shown import Shown

if TYPE_CHECKING:
    from workbench.diagnosis.suspicion import Suspicion
    from workbench.views.diagnosis import Diagnosis
    from workbench.views.figures import Figure
    from workbench.views.viewer import Viewer

C = TypeVar("C", Boxes, Points)


def show(
    image: Any,
    reply: Any,
    model: str | None = None,
    *,
    sent: tuple[int, int] | None = None,
    crop: tuple[int, int, int, int] | None = None,
    screen: tuple[int, int] | None = None,
    truth: Any = None,
    mapped: bool = False,
    page: int | None = None,
    dpi: float | None = None,
) -> Result:
    """Claude's boxes and points on the original image. The result displays as the viewer.

    Args:
        image: A path, bytes, a Pillow image or an array. For a PDF, also give `page` and `dpi`.
        reply: An SDK `Message`, its dict, its text, or parsed boxes.
        model: A model id, "standard" or "high". It serves a reply that names no model.
        sent: The size that you resized the image (or the crop) to before sending it.
        crop: The part of the image that you sent, as (left, top, right, bottom).
        screen: The screen's size in points, if the image is a screenshot.
        truth: True boxes in original pixels, or a COCO or records file.
        mapped: Whether your code has already mapped the numbers to original pixels.
    """
    item = Item.of(
        image, reply, model=model, sent=sent, crop=crop, screen=screen, mapped=mapped, page=page, dpi=dpi
    )
    if truth is None:
        return Result(item)
    from workbench.formats.truth import read_truth

    return Result(item, read_truth(truth, [item]).get(0))


class Result(Shown):
    def __init__(
        self, item: Item, truth: Marks | None = None, on_fix: Callable[[Item], None] | None = None
    ) -> None:
        self.item = item
        self._truth, self._on_fix = truth, on_fix
        self._corrections: dict[int, list[float]] = {}

    @property
    def problem(self) -> str | None:
        """Why this item of a batch is unusable, or None."""
        return self.item.problem

    @property
    def framing(self) -> Framing:
        """The chain of sizes. `framing.convert(result.boxes, "relative")` changes space."""
        return self.item.usable()[1]

    @property
    def boxes(self) -> Boxes:
        """In original pixels. `numpy.asarray(result.boxes)` is (n, 4), as x1, y1, x2, y2."""
        return self.item.place()[0]

    @property
    def points(self) -> Points:
        """In original pixels. A point off the image is flagged and never clamped."""
        return self.item.place()[1]

    @property
    def pdf_boxes(self) -> Boxes:
        """The boxes in the points of their PDF page."""
        return self._on_pdf(self.boxes)

    @property
    def pdf_points(self) -> Points:
        return self._on_pdf(self.points)

    @property
    def scene(self) -> Scene:
        return Scene(self.item, self.truth)

    @property
    def truth(self) -> Marks | None:
        """The true marks that were given, and those dragged into place in the viewer."""
        if not self._corrections:
            return self._truth
        given, labels = self._truth or Marks(), self.item.marks.labels
        rows = [*zip([*given.boxes.tolist(), *given.points.tolist()], given.labels, strict=True)]
        rows += [(numbers, labels[index]) for index, numbers in self._corrections.items()]
        rows.sort(key=lambda row: -len(row[0]))
        boxes, points = ([numbers for numbers, _ in rows if len(numbers) == count] for count in (4, 2))
        return Marks.of(boxes, points, [label for _, label in rows])

    def under(self, reading: Reading | str) -> Result:
        """The same numbers under another reading, such as "padded"."""
        item = self.item.replace(reading=reading_named(reading))
        item.place()  # Fails now if the reading cannot apply to this image.
        return self._with([item])

    def errors(self, reading: Reading | str = "padded") -> list[float]:
        """How many original pixels `reading` would move each box, and then each point."""
        errors: list[float] = self.scene.drift(reading).errors.tolist()
        return errors

    def figure(self, *readings: Reading | str) -> Figure:
        """The scene as a matplotlib figure. `figure("resized", "padded")` shows both, with arrows."""
        from workbench.views import figures

        return figures.overlay(self.scene, readings)

    def compare(self, left: Reading | str = "resized", right: Reading | str = "padded") -> Figure:
        """Two readings side by side."""
        from workbench.views import figures

        return figures.side_by_side(self.scene, left, right)

    def magnify(self, reading: Reading | str = "padded", count: int = 3) -> Figure:
        """The boxes that `reading` moves most, magnified: right beside wrong."""
        from workbench.views import figures

        return figures.magnified(self.scene, reading, count)

    def error_map(self, reading: Reading | str = "padded") -> Figure:
        """The error of `reading` across the image."""
        from workbench.views import figures

        return figures.error_map(self.scene, reading)

    def diagnose(self) -> Diagnosis[Result]:
        """Say whether the marks are aligned with the image, and if not, why."""
        from workbench.diagnosis.verdict import diagnose
        from workbench.views.diagnosis import Diagnosis

        self.item.usable()
        truth = None if self.truth is None else {0: self.truth}
        return Diagnosis(diagnose([self.item], truth=truth), [self.item], self)

    def suspicion(self) -> Suspicion:
        """How misplaced each box and point looks, from 0 to 1, with reasons."""
        from workbench.diagnosis.suspicion import suspicion

        return suspicion(self.item)

    def correct(self, index: int, coordinates: list[float] | None) -> None:
        """Say where mark `index` truly is, in original pixels, as a drag in the viewer does."""
        if coordinates is None:
            self._corrections.pop(index, None)
        else:
            self._corrections[range(len(self.item.marks))[index]] = list(coordinates)
        self._refresh()

    def _with(self, items: Sequence[Item]) -> Self:
        return type(self)(items[0], self.truth)

    def _take(self, items: Sequence[Item]) -> None:
        self.item = items[0]
        if self._on_fix:
            self._on_fix(self.item)
        self._refresh()

    def _refresh(self) -> None:
        if viewer := self.__dict__.get("widget"):
            viewer.refresh()

    def _on_pdf(self, coordinates: C) -> C:
        from workbench.formats.pdf import to_points

        return to_points(self.item.usable()[0], coordinates)

    def _make_widget(self) -> Viewer:
        from workbench.views.viewer import Viewer

        return Viewer(self)

    def _still(self) -> bytes:
        from workbench.views.stills import still

        return still(self.scene)

    def _repr_mimebundle_(self, **_: Any) -> dict[str, Any]:
        return {"text/plain": repr(self)} if self.problem else super()._repr_mimebundle_()

    def __repr__(self) -> str:
        if self.problem:
            return f"{self.item.image or self.item.id or 'This item'} is unusable: {self.problem}"
        scene = self.scene
        layer = scene.layer()
        lines = [f"{self.item.image}: {self.framing!r}", scene.note(self.item.reading), scene.note("padded")]
        shown = [marks for marks in (layer.boxes, layer.points) if len(marks)]
        return "\n".join([*lines, *map(repr, shown)] if shown else [*lines[:1], "No boxes or points."])
