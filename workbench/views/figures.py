"""The scene as matplotlib figures. Axes are in original pixels, so users can draw on them."""

from __future__ import annotations

import io
import math
import unicodedata
from collections.abc import Sequence
from functools import cache
from typing import Any

import matplotlib.figure
import matplotlib.ticker
import numpy as np
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke

from workbench.errors import InputError
from workbench.formats.images import Picture, open_image
from workbench.formats.pixels import decode
from workbench.geometry.marks import Marks
from workbench.geometry.readings import Reading
from workbench.geometry.spaces import Rect, Size
from workbench.views.labels import JAPANESE_FONTS, place_labels, short
from workbench.views.scene import STYLES, Layer, Scene, surroundings

_DPI = 100
_FONT_SIZE = 8


class Figure(matplotlib.figure.Figure):
    """A figure that shows itself in a notebook without pyplot, and whose repr says what it draws."""

    def __init__(self, width: float, height: float, summary: str = "", **options: Any) -> None:
        super().__init__(figsize=(width / _DPI, height / _DPI), dpi=_DPI, facecolor="white", **options)
        self.summary = summary

    def to_jpeg(self) -> bytes:
        file = io.BytesIO()
        self.savefig(file, format="jpeg", dpi=_DPI, pil_kwargs={"quality": 85, "subsampling": 0})
        return file.getvalue()

    def _repr_jpeg_(self) -> bytes:
        return self.to_jpeg()

    def __repr__(self) -> str:
        return f"<Figure: {self.summary}>"


def overlay(scene: Scene, readings: Sequence[Reading | str] = ()) -> Figure:
    """The image with a layer for each reading, and arrows from the first to the others."""
    readings = readings or [scene.item.reading]
    layers = [scene.layer(reading) for reading in readings]
    width, height = _panel(scene.picture.size, 900, 900)
    figure = Figure(max(width, 420), height + 28, " ".join(map(scene.note, readings)))
    axes = _axes_at(figure, (figure.bbox.width - width) / 2, 28, width, height)
    draw(axes, scene.picture, [*filter(None, [scene.truth]), *layers[::-1]])
    for reading, layer in zip(readings, layers, strict=True):
        if layer.role == "wrong" and layers[0].role == "right":
            _draw_arrows(axes, scene.drift(reading).arrows)
    _legend(figure, [*layers, *filter(None, [scene.truth])])
    return figure


def side_by_side(scene: Scene, left: Reading | str, right: Reading | str) -> Figure:
    """Two readings of the whole image, each above a magnified view of the box that differs most."""
    layers = [scene.layer(left), scene.layer(right)]
    titles = [_heading(layers[0], scene.drift(left).worst), _heading(layers[1], scene.drift(right).worst)]
    width, height = _panel(scene.picture.size, 480, 560)
    column, strip = max(width, 380), 130
    figure = Figure(2 * column + 36, height + strip + 50, f"{scene.note(left)} {scene.note(right)}")
    draw_pair(figure, scene, layers, titles, left=12, column=column, height=height, strip=strip)
    return figure


def draw_pair(
    figure: Figure,
    scene: Scene,
    layers: Sequence[Layer],
    titles: Sequence[str],
    *,
    left: int,
    column: int,
    height: int,
    strip: int,
) -> None:
    """A column for each of two layers: the whole image above a magnified strip. Lengths are in pixels."""
    size, pixels = scene.picture.size, open_image(decode(scene.picture))
    extents = np.stack([layer.extents for layer in layers]).clip(0, np.tile(size, 2))
    width, height = _panel(size, column, height)
    for number, (layer, title) in enumerate(zip(layers, titles, strict=True)):
        x, shown = left + number * (column + 12), [*filter(None, [scene.truth]), layer]
        axes = _axes_at(figure, x + (column - width) / 2, strip + 22, width, height)
        draw(axes, pixels, shown, labels=False)
        _title(axes, title, layer)
        if extents.size:
            # The mark whose move is largest for its size, since the strip must hold both places.
            moves = np.abs(extents[0] - extents[1]).max(axis=1)
            spans = extents[..., 2:].max(axis=0) - extents[..., :2].min(axis=0)
            telling = (moves / ((spans / (column, strip)).max(axis=1) + 1)).argmax()
            window = surroundings(extents[:, telling], size, column / strip)
            draw(_axes_at(figure, x, 10, column, strip), pixels, shown, window, labels=False)


def magnified(scene: Scene, reading: Reading | str, count: int) -> Figure:
    """The marks that `reading` moves most, each magnified: right beside wrong."""
    layers, drift = [scene.layer(), scene.layer(reading)], scene.drift(reading)
    chosen = np.argsort(-drift.errors, kind="stable")[:count].tolist()
    if not chosen:
        raise InputError("there are no boxes or points to magnify")
    width, height, pitch = 440, 110, 140
    figure = Figure(2 * width + 36, pitch * len(chosen) + 10, scene.note(reading))
    pixels = open_image(decode(scene.picture))
    for row, index in enumerate(chosen):
        window = surroundings(np.array([each.extents[index] for each in layers]), pixels.size, width / height)
        error = f"{drift.errors[index]:.1f} px off"
        if index < len(drift.ious):
            error += f", IoU {drift.ious[index]:.2f}"
        for column, (layer, text) in enumerate(
            zip(layers, (short(layers[0].labels[index]), error), strict=True)
        ):
            axes = _axes_at(
                figure, 12 + column * (width + 12), 10 + pitch * (len(chosen) - 1 - row), width, height
            )
            draw(axes, pixels, [_only(layer, index)], window, labels=False)
            _title(axes, f"{layer.title}: {text}" if text else layer.title, layer)
    return figure


def error_map(scene: Scene, reading: Reading | str) -> Figure:
    """How far `reading` would move a point, at every place in the image."""
    size, item = scene.picture.size, scene.item
    xs, ys = np.meshgrid(np.linspace(0, size.width, 41), np.linspace(0, size.height, 41))
    conversion = item.reading.conversion(scene.framing, item.mapped)
    assert conversion is not None
    numbers = conversion.inverse.apply(np.column_stack([xs.ravel(), ys.ravel()]))
    drift = Scene(item.replace(marks=Marks.of(points=numbers))).drift(reading)
    layer = scene.layer(reading)
    width, height = _panel(size, 720, 620)
    figure = Figure(width + 110, height + 44, heading := _heading(layer, drift.worst))
    axes = _axes_at(figure, 12, 12, width, height)
    draw(axes, scene.picture, [])
    levels = matplotlib.ticker.MaxNLocator(8).tick_values(0, max(drift.worst, 1))
    shading = axes.contourf(xs, ys, drift.errors.reshape(xs.shape), levels, cmap="Oranges", alpha=0.45)
    figure.colorbar(shading, _axes_at(figure, width + 24, 12, 14, height), label="error in original pixels")
    arrows = drift.arrows.reshape(41, 41, 4)[4::8, 4::8].reshape(-1, 4)
    stretch = max(1, round(max(size) / 20 / drift.worst)) if drift.worst >= 0.05 else 1
    arrows[:, 2:] += (stretch - 1) * (arrows[:, 2:] - arrows[:, :2])
    _draw_arrows(axes, arrows)
    _title(axes, heading + f" (arrows ×{stretch})" * (stretch > 1), layer)
    return figure


def draw(
    axes: Axes, picture: Picture, layers: Sequence[Layer], window: Rect | None = None, *, labels: bool = True
) -> None:
    """Draw `window` of a picture with layers over it. The last layer gets the labels."""
    window = window or Rect(0, 0, *picture.size)
    # Shrinking first is what makes this quick; half as much again leaves room for a sharper export.
    size = window.size.within(1.5 * axes.bbox.width, 1.5 * axes.bbox.height)
    left, top, right, bottom = window
    pixels = decode(picture, size, window, fast=True)
    axes.imshow(
        pixels, extent=(left, right, bottom, top), interpolation="bilinear", interpolation_stage="data"
    )
    axes.set(xlim=(left, right), ylim=(bottom, top), xticks=[], yticks=[])
    axes.spines[:].set_color("#bbbbbb")
    _draw_layers(axes, layers, labels)


def _draw_layers(axes: Axes, layers: Sequence[Layer], labels: bool) -> None:
    halo = [withStroke(linewidth=2.2, foreground="white", alpha=0.55)]
    for layer in layers:
        colour, dashes = STYLES[layer.role]
        style: dict[str, Any] = {
            "facecolors": "none",
            "edgecolors": colour,
            "linewidths": 1.1,
            "path_effects": halo,
        }
        style["linestyles"] = [(0, dashes)] if dashes else "solid"
        corners = layer.boxes.array[:, [[0, 1], [2, 1], [2, 3], [0, 3]]]
        axes.add_collection(PolyCollection(list(corners), gid=layer.key, **style), autolim=False)
        if len(layer.points):
            x, y = layer.points.array.T
            axes.scatter(x, y, s=110, gid=layer.key, **style)
            axes.scatter(x, y, s=5, color=colour)
    if labels and layers:
        _draw_labels(axes, layers[-1])


def _draw_labels(axes: Axes, layer: Layer) -> None:
    axes.apply_aspect()
    (left, right), (bottom, top) = axes.get_xlim(), axes.get_ylim()
    scale, em = axes.bbox.width / (right - left), _FONT_SIZE * axes.figure.dpi / 72
    extents = (layer.extents - (left, top, left, top)) * scale
    extents[len(layer.boxes) :] += (-9, -9, 9, 9)

    def measure(text: str) -> float:
        wide = (unicodedata.east_asian_width(c) in "WF" or c in "MWmw@%" for c in text)
        return em * (
            sum(1 if w else 0.75 if c.isupper() else 0.62 for c, w in zip(text, wide, strict=True)) + 0.6
        )

    room = (axes.bbox.width, (bottom - top) * scale)
    plate = {"facecolor": STYLES[layer.role].colour, "edgecolor": "none", "pad": 1.2}
    for text, x, y, _ in place_labels(layer.labels, extents, room, 1.7 * em, measure):
        place = (left + (x + 0.25 * em) / scale, top + (y + 0.85 * em) / scale)
        axes.text(*place, text, color="white", size=_FONT_SIZE, va="center", bbox=plate, **text_style(text))


def _draw_arrows(axes: Axes, arrows: Any) -> None:
    start, move = arrows[:, :2], arrows[:, 2:] - arrows[:, :2]
    if len(arrows):
        options: dict[str, Any] = {
            "angles": "xy",
            "scale_units": "xy",
            "scale": 1,
            "units": "dots",
            "width": 1.4,
            "minlength": 0,
        }
        axes.quiver(*start.T, *move.T, color="#222222", headwidth=4.5, zorder=3, **options)


def text_style(text: str) -> dict[str, Any]:
    """Options that keep a user's text literal, in a font that has its characters."""
    return {"parse_math": False, "usetex": False, **({} if text.isascii() else {"family": _wide_fonts()})}


@cache
def _wide_fonts() -> list[str]:
    installed = set(font_manager.get_font_names())
    return ["DejaVu Sans", *(family for family in JAPANESE_FONTS if family in installed)]


def _panel(size: Size, width: int, height: int) -> tuple[int, int]:
    scale = min(width / size.width, height / size.height)
    return math.ceil(size.width * scale - 0.5) or 1, math.ceil(size.height * scale - 0.5) or 1


def _axes_at(figure: Figure, left: float, bottom: float, width: float, height: float) -> Axes:
    across, down = figure.bbox.width, figure.bbox.height
    return figure.add_axes((left / across, bottom / down, width / across, height / down))


def _heading(layer: Layer, worst: float) -> str:
    if layer.role == "right":
        return layer.title
    return (
        f"{layer.title}: up to {worst:.1f} px off" if worst >= 0.05 else f"{layer.title}: no difference here"
    )


def _title(axes: Axes, text: str, layer: Layer) -> None:
    axes.set_title(text, loc="left", size=10, y=1, pad=4, color=STYLES[layer.role].colour, **text_style(text))


def _legend(figure: Figure, layers: Sequence[Layer]) -> None:
    styles = [STYLES[layer.role] for layer in layers]
    lines = [
        Line2D([], [], color=colour, linestyle=(0, dashes) if dashes else "-") for colour, dashes in styles
    ]
    titles = [layer.title for layer in layers]
    figure.legend(
        lines, titles, loc="lower center", ncols=len(lines), frameon=False, fontsize=9, borderaxespad=0.1
    )


def _only(layer: Layer, index: int) -> Layer:
    boxes, points, count = layer.boxes, layer.points, len(layer.boxes)
    kept = (boxes[index : index + 1], points[max(0, index - count) : max(0, index - count + 1)])
    return Layer(
        layer.key,
        layer.title,
        layer.role,
        type(boxes)(kept[0], boxes.space),
        type(points)(kept[1], points.space),
    )
