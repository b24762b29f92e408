"""The evidence plot: how well each reading fits, against chance."""

from __future__ import annotations

from typing import TYPE_CHECKING

from workbench.diagnosis.assessment import Assessment
from workbench.render.scene import STYLES

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_COLOURS = {"right": STYLES["right"].colour, "wrong": STYLES["wrong"].colour, "other": "#B8BEC6"}
_INK, _FAINT = "#24292F", "#57606A"


def draw_evidence(axes: Axes, assessment: Assessment) -> None:
    """One bar for each reading, best first: blue for the one that fits, orange for a wrong one in force."""
    bars = assessment.evidence
    if not bars:
        axes.set_axis_off()
        axes.text(
            0.5, 0.5, "Nothing to weigh", ha="center", va="center", color=_FAINT, transform=axes.transAxes
        )
        return
    rows, supports = range(len(bars)), [bar.support for bar in bars]
    axes.barh(rows, supports, height=0.62, color=[_COLOURS[bar.role] for bar in bars])
    for row, value in enumerate(supports):
        decimals = 1 if abs(value) < 10 else 0
        number = f"{value:+.{decimals}f}".replace("-", "−")
        at = (max(value, 0), row)
        axes.annotate(number, at, (4, 0), textcoords="offset points", va="center", fontsize=9, color=_FAINT)
    axes.axvline(0, color=_FAINT, linewidth=0.8)
    titles = [f"{bar.title} (in use)" if bar.in_force else bar.title for bar in bars]
    axes.set_yticks(rows, titles, parse_math=False, fontsize=10, color=_INK)
    for label, bar in zip(axes.get_yticklabels(), bars, strict=True):
        label.set_fontweight("normal" if bar.role == "other" else "bold")

    low, high = min(*supports, 0), max(*supports, 1)
    axes.set_xlim(low - 0.03 * (high - low), high + 0.2 * (high - low))
    axes.set_ylim(max(len(bars), 4) - 0.4, -0.6)
    axes.set_xticks([0], ["chance"], fontsize=9, color=_FAINT)
    axes.set_xlabel("Odds against chance, in powers of ten", fontsize=9, color=_FAINT)
    axes.set_title("How well each reading fits", fontsize=11, color=_INK)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
