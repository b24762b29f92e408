"""An evaluation, or a comparison of two runs, as a figure."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from workbench.errors import ImageError
from workbench.evaluation.breakdown import breakdown
from workbench.evaluation.counts import ERROR_KINDS
from workbench.evaluation.difference import LEAST_IMAGES, Difference
from workbench.evaluation.scores import Scores
from workbench.evaluation.wording import METRIC_NAMES, figure_lines
from workbench.render.drawing import Figure, draw, text_style
from workbench.render.labels import short
from workbench.render.scene import STYLES
from workbench.render.score_cards import Card, error_cards

_MOST_LABELS = 8
_WORST_IMAGES = 3
_WIDTH, _CHARTS_HEIGHT, _IMAGES_HEIGHT = 1000, 250, 400
_GREY = "#767676"


def evaluation_figure(scores: Scores, *, with_images: bool = True) -> Figure:
    cards = error_cards(scores)
    worst = [card for card in cards.first(_WORST_IMAGES if with_images else 0) if card.views]
    aspects = [
        card.views[0].scene.picture.size.height / card.views[0].scene.picture.size.width for card in worst
    ]
    images_height = min(_IMAGES_HEIGHT, 310 * max(aspects)) + 80 if worst else 0
    figure = Figure(_WIDTH, _CHARTS_HEIGHT + images_height, figure_lines(scores)[0])
    height = _CHARTS_HEIGHT - 70

    errors = {kind: int(numbers[0]) for kind, numbers in scores.totals.errors.items()}
    _bars(
        figure.axes_at(100, images_height + 35, 330, height), "Errors by kind", errors, STYLES["wrong"].colour
    )
    by_label = _errors_by_label(scores)
    _bars(
        figure.axes_at(630, images_height + 35, 330, height), "Labels with the most errors", by_label, _GREY
    )
    for column, card in enumerate(worst):
        _draw_card(figure.axes_at(15 + 330 * column, 32, 310, images_height - 80), card)
    if worst:
        figure.legend_below(list(cards.legend.items()))
    return figure


def _errors_by_label(scores: Scores) -> dict[str, int]:
    columns = breakdown(scores, "label")
    errors = np.sum([columns[kind.replace(" ", "_")] for kind in ERROR_KINDS], axis=0, dtype=int)
    rows = np.argsort(-errors, kind="stable")[:_MOST_LABELS]
    return {columns["label"][row]: int(errors[row]) for row in rows if errors[row]}


def _bars(axes: Axes, title: str, counts: Mapping[str, int], colour: str) -> None:
    bars = axes.barh(range(len(counts)), list(counts.values()), 0.65, color=colour)
    axes.bar_label(bars, [f"{count:,}" for count in counts.values()], padding=3, size=9)
    _style(axes, title, [short(name, 22) for name in counts], len(ERROR_KINDS))
    axes.set_xlim(0, 1.12 * max([1, *counts.values()]))
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))


def _style(axes: Axes, title: str, names: list[str], least_rows: int = 1) -> None:
    axes.set_title(title, loc="left", size=10, weight="bold")
    axes.set_yticks(range(len(names)), names, **text_style("".join(names)))
    axes.set_ylim(max(len(names), least_rows) - 0.4, -0.6)
    axes.tick_params(labelsize=9, color="#bbbbbb")
    axes.tick_params(axis="y", length=0)
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.spines["bottom"].set_color("#bbbbbb")


def _draw_card(axes: Axes, card: Card) -> None:
    title = f"{short(card.title, 44)}\n{short(card.detail, 48)}"
    axes.set_anchor("NW")
    axes.set_title(title, loc="left", size=8.5, **text_style(title))
    axes.set(xticks=[], yticks=[])
    with suppress(ImageError):  # Scoring reads no pixels, so only now may an image turn out to be damaged.
        draw(axes, card.views[0].scene)


def comparison_figure(
    differences: Mapping[str, Difference], before: Mapping[str, int], after: Mapping[str, int], summary: str
) -> Figure:
    """`before` and `after` have each run's errors by kind."""
    figure = Figure(_WIDTH, 280, summary, layout="constrained")
    left, right = figure.subplots(1, 2, gridspec_kw={"wspace": 0.08})
    left.axvline(0, color="#bbbbbb", linewidth=1)
    for row, found in enumerate(differences.values()):
        colour = (
            STYLES["right"].colour if found.low > 0 else STYLES["wrong"].colour if found.high < 0 else _GREY
        )
        if found.images >= LEAST_IMAGES:
            left.plot([found.low, found.high], [row, row], color=colour, linewidth=2)
        left.plot(found.value, row, "o", color=colour)
        left.annotate(
            f"{found.value:+.3f}", (found.value, row), (0, 6), textcoords="offset points", ha="center", size=9
        )
    left.margins(x=0.15)
    has_intervals = any(found.images >= LEAST_IMAGES for found in differences.values())
    title = "After minus before, " + ("with 95% intervals" if has_intervals else "on too few images to tell")
    _style(left, title, [METRIC_NAMES[name] for name in differences])

    rows = np.arange(len(before))
    runs = ("Before", before, -0.19, STYLES["before"]), ("After", after, 0.19, STYLES["right"])
    for name, errors, shift, style in runs:
        bars = right.barh(rows + shift, list(errors.values()), 0.36, color=style.colour, label=name)
        right.bar_label(bars, [f"{count:,}" for count in errors.values()], padding=3, size=8)
    right.set_xlim(0, 1.12 * max([1, *before.values(), *after.values()]))
    right.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    right.legend(
        frameon=False, fontsize=9, ncols=2, loc="lower right", bbox_to_anchor=(1, 0.98), borderaxespad=0
    )
    _style(right, "Errors by kind", list(before))
    return figure
