"""Draw a scene on matplotlib axes. The axes are in original pixels, so users can draw on them too."""

from __future__ import annotations

import io
import unicodedata
from collections.abc import Sequence
from functools import cache
from typing import Any

import matplotlib.figure
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import PolyCollection
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke

from workbench.geometry.spaces import Floats, Rect
from workbench.io.images.pixels import decode
from workbench.render.axes_image import add_image
from workbench.render.labels import JAPANESE_FONTS, label_targets, place_labels
from workbench.render.scene import STYLES, Layer, Role, Scene

_DPI = 100
_FONT_SIZE = 8
_POINT_RADIUS = 9


class _Canvas(FigureCanvasAgg):
    def print_png(
        self, filename_or_obj: Any, *, metadata: Any = None, pil_kwargs: Any = None, **_: Any
    ) -> None:
        """On these figures, level 3 compresses about as well as the usual 6 and takes half the time."""
        options = {"compress_level": 3, **(pil_kwargs or {})}
        super().print_png(filename_or_obj, metadata=metadata, pil_kwargs=options)  # type: ignore[no-untyped-call]


class Figure(matplotlib.figure.Figure):
    """A figure that shows itself in a notebook without pyplot, and whose repr says what it draws."""

    def __init__(self, width: float, height: float, summary: str = "", **options: Any) -> None:
        super().__init__(figsize=(width / _DPI, height / _DPI), dpi=_DPI, facecolor="white", **options)
        self.summary = summary
        _Canvas(self)

    def axes_at(self, left: float, bottom: float, width: float, height: float) -> Axes:
        """New axes at this place, in pixels."""
        across, down = self.bbox.width, self.bbox.height
        return self.add_axes((left / across, bottom / down, width / across, height / down))

    def legend_below(self, entries: Sequence[tuple[Role, str]]) -> None:
        """For each role, a line in its style with a title."""
        lines = [
            Line2D([], [], color=colour, linestyle=(0, dashes) if dashes else "-")
            for colour, dashes in (STYLES[role] for role, _ in entries)
        ]
        titles = [title for _, title in entries]
        self.legend(
            lines, titles, loc="lower center", ncols=len(lines), frameon=False, fontsize=9, borderaxespad=0.1
        )

    def to_jpeg(self) -> bytes:
        file = io.BytesIO()
        self.savefig(file, format="jpeg", dpi=_DPI, pil_kwargs={"quality": 85, "subsampling": 0})
        return file.getvalue()

    def _repr_jpeg_(self) -> bytes:
        return self.to_jpeg()

    def __repr__(self) -> str:
        return f"<Figure: {self.summary}>"


def draw(axes: Axes, scene: Scene, window: Rect | None = None, *, labels: bool = True) -> None:
    """Draw `window` of the scene, or all of it."""
    window = window or Rect(0, 0, *scene.picture.size)
    # Shrinking first is what makes this quick; half as much again leaves room for a sharper export.
    size = window.size.within(1.5 * axes.bbox.width, 1.5 * axes.bbox.height)
    left, top, right, bottom = window
    pixels = decode(scene.picture, size, window, fast=True)
    add_image(axes, pixels, window)
    axes.set(xlim=(left, right), ylim=(bottom, top), xticks=[], yticks=[])
    axes.spines[:].set_color("#bbbbbb")
    for layer in scene.layers:
        _draw_layer(axes, layer)
    if labels:
        _draw_labels(axes, scene.layers)


def _draw_layer(axes: Axes, layer: Layer) -> None:
    colour, dashes = STYLES[layer.role]
    style: dict[str, Any] = {
        "facecolors": "none",
        "edgecolors": colour,
        "linewidths": 1.1,
        "linestyles": [(0, dashes)] if dashes else "solid",
        "path_effects": [withStroke(linewidth=2.2, foreground="white", alpha=0.55)],
    }
    corners, is_point = layer.marks.corners, layer.marks.is_point
    outlines = corners[~is_point][:, [[0, 1], [2, 1], [2, 3], [0, 3]]]
    axes.add_collection(PolyCollection(list(outlines), gid=layer.key, **style), autolim=False)
    if layer.marks.has_points:
        x, y = corners[is_point, :2].T
        axes.scatter(x, y, s=110, gid=layer.key, **style)
        axes.scatter(x, y, s=5, color=colour)


def _draw_labels(axes: Axes, layers: Sequence[Layer]) -> None:
    axes.apply_aspect()
    (left, right), (bottom, top) = axes.get_xlim(), axes.get_ylim()
    scale, em = axes.bbox.width / (right - left), _FONT_SIZE * axes.figure.dpi / 72
    texts, colours, extents = label_targets(
        layers, lambda corners: (corners - (left, top, left, top)) * scale, _POINT_RADIUS
    )

    def measure(text: str) -> float:
        return em * (sum(map(_character_width, text)) + 0.6)

    room = (axes.bbox.width, (bottom - top) * scale)
    for index, text, x, y, _ in place_labels(texts, extents, room, 1.7 * em, measure):
        place = (left + (x + 0.25 * em) / scale, top + (y + 0.85 * em) / scale)
        plate = {"facecolor": colours[index], "edgecolor": "none", "pad": 1.2}
        axes.text(*place, text, color="white", size=_FONT_SIZE, va="center", bbox=plate, **text_style(text))


def _character_width(character: str) -> float:
    """Roughly, in ems. Asking the font would take longer than the rest of the figure."""
    if unicodedata.east_asian_width(character) in "WF" or character in "MWmw@%":
        return 1
    return 0.75 if character.isupper() else 0.62


def draw_arrows(axes: Axes, arrows: Floats) -> None:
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
