"""The figures of one result."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import matplotlib.ticker
import numpy as np
from matplotlib.axes import Axes

from workbench.data.marks import Points
from workbench.data.picture import Picture
from workbench.errors import InputError
from workbench.geometry.spaces import Size
from workbench.io.images.opening import open_image
from workbench.io.images.pixels import decode
from workbench.render.drawing import Figure, draw, draw_arrows, text_style
from workbench.render.item_layers import ItemLayers, Named
from workbench.render.labels import short
from workbench.render.scene import STYLES, Layer, Scene, surroundings

_GRID = 41
"""How many places along each axis the error map measures."""


class Panel(NamedTuple):
    """One of two scenes that are shown side by side."""

    title: str
    scene: Scene
    layer: Layer
    """The one that is compared with the other panel's. Both have the same rows."""


def overlay(layers: ItemLayers, readings: Sequence[Named] = ()) -> Figure:
    """The image with a layer for each reading, and arrows from the first to the others."""
    options = [layers.option(reading) for reading in readings] or [layers.right]
    scene = layers.scene(*options)
    width, height = _panel(layers.picture.size, 900, 900)
    figure = Figure(max(width, 420), height + 28, " ".join(map(layers.note, options)))
    axes = figure.axes_at((figure.bbox.width - width) / 2, 28, width, height)
    draw(axes, scene)
    if options[0] is layers.right:
        for option in options[1:]:
            draw_arrows(axes, layers.drift(option).arrows)
    keys = [option.key for option in options]
    shown = [scene[key] for key in keys] + [layer for layer in scene.layers if layer.key not in keys]
    figure.legend_below([(layer.role, layer.title) for layer in shown])
    return figure


def side_by_side(layers: ItemLayers, left: Named, right: Named) -> Figure:
    """Two readings of the whole image, each above a magnified view of the box that differs most."""
    panels = []
    for reading in (left, right):
        layer = _claude(layers, reading)
        panels.append(Panel(_heading(layer, layers.drift(reading).worst), layers.scene(reading), layer))
    width, height = _panel(layers.picture.size, 480, 560)
    column, strip = max(width, 380), 130
    figure = Figure(2 * column + 36, height + strip + 50, f"{layers.note(left)} {layers.note(right)}")
    draw_pair(figure, panels, left=12, column=column, height=height, strip=strip)
    return figure


def draw_pair(
    figure: Figure, panels: Sequence[Panel], *, left: int, column: int, height: int, strip: int
) -> None:
    """A column for each of two panels: the whole image above a magnified strip. Lengths are in pixels."""
    picture = _decoded(panels[0].scene.picture)
    corners = np.stack([panel.layer.marks.corners for panel in panels]).clip(0, np.tile(picture.size, 2))
    width, height = _panel(picture.size, column, height)
    window = None
    if corners.size:
        # The mark whose move is largest for its size, since the strip must hold both places.
        moves = np.abs(corners[0] - corners[1]).max(axis=1)
        spans = corners[..., 2:].max(axis=0) - corners[..., :2].min(axis=0)
        telling = (moves / ((spans / (column, strip)).max(axis=1) + 1)).argmax()
        window = surroundings(corners[:, telling], picture.size, column / strip)
    for number, panel in enumerate(panels):
        x, scene = left + number * (column + 12), replace(panel.scene, picture=picture)
        axes = figure.axes_at(x + (column - width) / 2, strip + 22, width, height)
        draw(axes, scene, labels=False)
        _title(axes, panel.title, panel.layer)
        if window:
            draw(figure.axes_at(x, 10, column, strip), scene, window, labels=False)


def magnified(layers: ItemLayers, reading: Named, count: int) -> Figure:
    """The marks that `reading` moves most, each magnified: right beside wrong."""
    pair, drift = [_claude(layers, layers.right), layers.layer(reading)], layers.drift(reading)
    chosen = np.argsort(-drift.errors, kind="stable")[:count].tolist()
    if not chosen:
        raise InputError("there are no boxes or points to magnify")
    width, height, pitch = 440, 110, 140
    figure = Figure(2 * width + 36, pitch * len(chosen) + 10, layers.note(reading))
    picture = _decoded(layers.picture)
    for row, index in enumerate(chosen):
        window = surroundings(
            np.array([layer.marks.corners[index] for layer in pair]), picture.size, width / height
        )
        error = f"{drift.errors[index]:.1f} px off"
        if not np.isnan(drift.ious[index]):
            error += f", IoU {drift.ious[index]:.2f}"
        texts = short(pair[0].marks.labels[index]), error
        for column, (layer, text) in enumerate(zip(pair, texts, strict=True)):
            axes = figure.axes_at(
                12 + column * (width + 12), 10 + pitch * (len(chosen) - 1 - row), width, height
            )
            draw(axes, Scene(picture, (replace(layer, marks=layer.marks[[index]]),)), window, labels=False)
            _title(axes, f"{layer.title}: {text}" if text else layer.title, layer)
    return figure


def error_map(layers: ItemLayers, reading: Named) -> Figure:
    """How far `reading` would move a point, at every place in the image."""
    size, conversion = layers.picture.size, layers.right.conversion
    assert conversion is not None
    xs, ys = np.meshgrid(np.linspace(0, size.width, _GRID), np.linspace(0, size.height, _GRID))
    grid = Points(conversion.inverse.apply(np.column_stack([xs.ravel(), ys.ravel()]))).bare()
    drift = ItemLayers(layers.item.replace(marks=grid, snaps=(), edits=())).drift(reading)
    layer = layers.layer(reading)
    width, height = _panel(size, 720, 620)
    figure = Figure(width + 110, height + 44, heading := _heading(layer, drift.worst))
    axes = figure.axes_at(12, 12, width, height)
    draw(axes, Scene(layers.picture))
    levels = matplotlib.ticker.MaxNLocator(8).tick_values(0, max(drift.worst, 1))
    shading = axes.contourf(xs, ys, drift.errors.reshape(xs.shape), levels, cmap="Oranges", alpha=0.45)
    figure.colorbar(shading, figure.axes_at(width + 24, 12, 14, height), label="error in original pixels")
    arrows = drift.arrows.reshape(_GRID, _GRID, 4)[4::8, 4::8].reshape(-1, 4)
    stretch = max(1, round(max(size) / 20 / drift.worst)) if drift.worst >= 0.05 else 1
    arrows[:, 2:] += (stretch - 1) * (arrows[:, 2:] - arrows[:, :2])
    draw_arrows(axes, arrows)
    _title(axes, f"{heading} (arrows ×{stretch})" if stretch > 1 else heading, layer)
    return figure


def _claude(layers: ItemLayers, reading: Named) -> Layer:
    """The reading's layer with all of Claude's marks, also those that were edited."""
    layer = layers.layer(reading)
    return replace(layer, marks=layers.item.place()) if layer.role == "right" else layer


def _decoded(picture: Picture) -> Picture:
    """The picture in memory, for a figure that draws it several times."""
    return open_image(decode(picture))


def _panel(size: Size, width: int, height: int) -> tuple[int, int]:
    scale = min(width / size.width, height / size.height)
    return math.ceil(size.width * scale - 0.5) or 1, math.ceil(size.height * scale - 0.5) or 1


def _heading(layer: Layer, worst: float) -> str:
    if layer.role == "right":
        return layer.title
    return (
        f"{layer.title}: up to {worst:.1f} px off" if worst >= 0.05 else f"{layer.title}: no difference here"
    )


def _title(axes: Axes, text: str, layer: Layer) -> None:
    axes.set_title(text, loc="left", size=10, y=1, pad=4, color=STYLES[layer.role].colour, **text_style(text))
