"""Faults outside the table: search for a scale and an offset on each axis, roughly and then finely."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from workbench.diagnosis.exhibits import Exhibit
from workbench.diagnosis.hearing import Hearing
from workbench.diagnosis.ink import CELL
from workbench.diagnosis.support import Support, weigh
from workbench.diagnosis.suspects import Suspects, long_edge
from workbench.geometry.conversion import Conversion
from workbench.geometry.framing import Framing
from workbench.geometry.readings import READINGS, RESIZED, Reading, untouched
from workbench.geometry.spaces import Floats

_IMAGES, _MARKS, _PEAKS, _REFINED = 12, 40, 3, 3


class Freedom(NamedTuple):
    """What a fit may change, as directions in (scale x, scale y, offset x, offset y), and its price."""

    directions: tuple[tuple[int, int, int, int], ...]
    surprise: float


_X, _Y, _BOTH, _RIGHT, _DOWN = (1, 0, 0, 0), (0, 1, 0, 0), (1, 1, 0, 0), (0, 0, 1, 0), (0, 0, 0, 1)
_SCALE = Freedom((_BOTH,), 8)
_SHIFT = Freedom((_RIGHT, _DOWN), 11)
_SQUEEZE = Freedom((_X, _Y), 12)
_CROP = Freedom((_BOTH, _RIGHT, _DOWN), 16)
_ANY = Freedom((_X, _Y, _RIGHT, _DOWN), 21)


class Fit(NamedTuple):
    """A reading, followed by a scale about the sent region's corner and an offset in original pixels."""

    base: Reading
    freedom: Freedom
    numbers: tuple[float, ...] = (1, 1, 0, 0)

    @property
    def reading(self) -> Reading:
        shifted = any(self.numbers[2:])
        key = f"{'offset' if shifted else 'sent-size'}:fit:{self.base.key}:{self.numbers}"
        story = "are measured from another origin" if shifted else "refer to a copy of another size"
        about = "untouched" if self.base.about == "untouched" else "numbers"
        title = "Fitted offset" if shifted else "Fitted size"
        return Reading(key, title, story, partial(_adjusted, self.base, self.numbers), about)  # type: ignore[arg-type]


def _adjusted(base: Reading, numbers: tuple[float, ...], framing: Framing) -> Conversion | None:
    (across, down, right, below), (left, top) = numbers, framing.region[:2]
    after = Conversion.scaling((across, down), (right + left * (1 - across), below + top * (1 - down)))
    return (conversion := base.convert(framing)) and conversion.then(after)


def fitted(hearing: Hearing, search: bool) -> Suspects:
    """Free fits that say something new: those near the best suspect, or anywhere if `search`."""
    bench = _Bench(hearing.exhibits)
    starts = [Fit(RESIZED, _ANY)] if hearing.best == 0 else []
    if search:
        starts += sorted(bench.peaks(), key=bench.score, reverse=True)[:_REFINED]
    found: Suspects = {}
    for start in starts:
        fit = bench.refine(start)
        if not _is_news(hearing, fit):
            continue
        for variant in (fit, *map(bench.refine, bench.simpler(fit))):
            if _is_news(hearing, variant):
                found[variant.reading] = variant.freedom.surprise
    return found


def _is_news(hearing: Hearing, fit: Fit) -> bool:
    suspects = [hearing.suspects[hearing.best], fit.reading]
    moves = (np.abs(np.diff(placed, axis=0)) for e in hearing.exhibits for placed in e.place(suspects))
    return any(move.max(initial=0) >= hearing.tolerance.fitted for move in moves)


class _Bench:
    """A few of the images, with their witnesses kept at hand."""

    def __init__(self, exhibits: Sequence[Exhibit]) -> None:
        self.exhibits = sorted(exhibits, key=lambda e: -min(len(e.boxes) + len(e.points), 8))
        self.exhibits = self.exhibits[: _IMAGES * (1 if len(self.exhibits[0].boxes) else 3)]
        self.witnesses = [exhibit.witness() for exhibit in self.exhibits]
        self._placed: dict[Reading, list[tuple[Floats, Floats]]] = {}

    def bases(self) -> list[Reading]:
        """What may be constant through the batch: a ratio to either image, a size, or a long edge."""
        if len({(e.framing.region, e.framing.resized) for e in self.exhibits}) == 1:
            return [RESIZED]
        rows = [READINGS["normalized:1000"], long_edge(1000)]
        mapped = self.exhibits[0].item.mapped
        return [RESIZED, READINGS["original"], *rows, *map(untouched, rows if mapped else [])]

    def placed(self, base: Reading) -> list[tuple[Floats, Floats]]:
        """Each image's boxes and points under `base`, in working pixels from the region's corner."""
        if base not in self._placed:
            self._placed[base] = [
                tuple(rows[0] - np.resize(_corner(e), rows.shape[-1]) for rows in e.place([base]))
                for e in self.exhibits
            ]
        return self._placed[base]

    def supports(self, base: Reading, numbers: Floats) -> Floats:
        tallies = []
        for exhibit, witness, marks in zip(self.exhibits, self.witnesses, self.placed(base), strict=True):
            scale, offset = numbers[:, None, :2], numbers[:, None, 2:] * exhibit.zoom + _corner(exhibit)
            boxes, points = marks[0] * np.tile(scale, 2) + np.tile(offset, 2), marks[1] * scale + offset
            tallies.append(weigh(witness, boxes, points))
        return Support.of(np.sum(tallies, axis=0)).total

    def score(self, fit: Fit) -> float:
        return float(self.supports(fit.base, np.array([fit.numbers]))[0]) - fit.freedom.surprise

    def spread(self, base: Reading) -> tuple[Floats, Floats, Floats]:
        """In original pixels: where the marks start and end, and the size of a working pixel."""
        pairs = zip(self.exhibits, self.placed(base), strict=True)
        xy = np.vstack([rows.reshape(-1, 2) / e.zoom for e, marks in pairs for rows in marks])
        low, high = np.quantile(xy, [0.04, 0.96], axis=0)
        return low, np.maximum(high, low.clip(0) + 1), 1 / np.median([e.zoom for e in self.exhibits], axis=0)

    def refine(self, fit: Fit) -> Fit:
        """Climb to the nearest peak of support, in ever smaller steps."""
        low, high, pixel = self.spread(fit.base)
        pivot = (low + high) / 2 * (_RIGHT in fit.freedom.directions)
        directions = np.array(fit.freedom.directions, float) * [*pixel / (high - pivot).max(), *pixel]
        directions[:, 1] = np.where(directions[:, 0], directions[:, 0], directions[:, 1])
        directions[:, 2:] -= directions[:, :2] * pivot
        numbers = np.array(fit.numbers, float)
        for step in (6, 3, 1.5, 0.7):
            moves = np.linspace(-2, 2, 5)[:, None, None] * directions * step
            supports = self.supports(fit.base, (numbers + moves).reshape(-1, 4)).reshape(moves.shape[:2])
            numbers += moves[supports.argmax(axis=0), np.arange(len(directions))].sum(axis=0)
        return fit._replace(numbers=(*numbers[:2].round(5).tolist(), *numbers[2:].round(1).tolist()))

    def simpler(self, fit: Fit) -> Iterator[Fit]:
        """The fits with less freedom that put the marks in nearly the same place."""
        low, high, pixel = self.spread(fit.base)
        ends = np.array([low, high])
        wanted = ends * fit.numbers[:2] + fit.numbers[2:]
        for freedom in (_SCALE, _SHIFT, _SQUEEZE, _CROP):
            directions = np.array(freedom.directions)
            effects = (directions[:, None, :2] * ends + directions[:, None, 2:]).reshape(-1, 4).T
            amounts = np.linalg.lstsq(effects, (wanted - ends).ravel())[0]
            miss = np.abs((effects @ amounts).reshape(2, 2) + ends - wanted) / pixel
            if freedom.surprise < fit.freedom.surprise and miss.max() < 2 * CELL:
                yield Fit(fit.base, freedom, tuple(amounts @ directions + (1, 1, 0, 0)))

    def peaks(self) -> Iterator[Fit]:
        """The best few placements of each kind, by the rough score."""
        size = np.max([exhibit.framing.original for exhibit in self.exhibits], axis=0)
        for base in self.bases():
            low, high, pixel = self.spread(base)
            step = CELL * pixel
            scales = [np.arange(0.12, 1.05, step[a] / size[a]) * size[a] / high[a] for a in (0, 1)]
            scores = self._scan(base, *(np.column_stack([scale, 0 * scale]) for scale in scales), _MARKS)
            for row, column in _peaks(scores):
                yield Fit(base, _SQUEEZE, (scales[0][column], scales[1][row], 0, 0))
            rows = np.abs(scales[1][:, None] - scales[0]).argmin(axis=0)
            for _, column in _peaks(scores[rows, np.arange(len(rows))][None]):
                yield Fit(base, _SCALE, (scales[0][column], scales[0][column], 0, 0))
            if base.about != "untouched" and base.id in ("resized", "original"):
                yield from (Fit(base, _SHIFT, numbers) for _, numbers in self._shifts(base, 1, size, _MARKS))

        low, high, pixel = self.spread(RESIZED)
        widest, grain = (size / (high - low)).min(), 2.5 * CELL * (pixel / (high - low)).min()
        scales = np.arange(0.25, min(widest, 1.6), grain)
        crops = [peak for scale in scales for peak in self._shifts(RESIZED, scale, size, _MARKS // 4)[:1]]
        yield from (Fit(RESIZED, _CROP, numbers) for _, numbers in sorted(crops, reverse=True)[: 2 * _PEAKS])

    def _shifts(
        self, base: Reading, scale: float, size: Floats, marks: int
    ) -> list[tuple[float, tuple[float, ...]]]:
        """At one scale, the best offsets among those that keep the marks on the image."""
        low, high, pixel = self.spread(base)
        first, last = -low * scale - 0.03 * size, 1.03 * size - high * scale
        if (last <= first).any():
            return []
        xs, ys = (np.arange(first[a], last[a], CELL * pixel[a]) for a in (0, 1))
        scores = self._scan(base, *(np.column_stack([scale + 0 * at, at]) for at in (xs, ys)), marks)
        return [(scores[row, column], (scale, scale, xs[column], ys[row])) for row, column in _peaks(scores)]

    def _scan(self, base: Reading, across: Floats, down: Floats, marks: int) -> Floats:
        """The rough score of each pairing of a (scale, offset) across with one down."""
        scores = np.zeros((len(down), len(across)))
        quota = max(4, -(-marks // len(self.exhibits)))
        for exhibit, witness, (boxes, points) in zip(
            self.exhibits, self.witnesses, self.placed(base), strict=True
        ):
            rows = boxes if len(boxes) else points
            rows = rows[:: -(-len(rows) // quota)]
            xs, ys = (
                rows[:, a::2] * grid[:, :1, None] + grid[:, 1:, None] * exhibit.zoom[a] + _corner(exhibit)[a]
                for a, grid in enumerate((across, down))
            )
            scores += witness.scan(xs, ys)
            if (marks := marks - len(rows)) <= 0:
                break
        return scores


def _corner(exhibit: Exhibit) -> Floats:
    return exhibit.zoom * exhibit.framing.region[:2]


def _peaks(scores: Floats) -> list[tuple[int, int]]:
    """The highest few cells, no two of them neighbours."""
    scores, found = scores.copy(), []
    for _ in range(_PEAKS):
        row, column = divmod(int(scores.argmax()), scores.shape[1])
        found.append((row, column))
        scores[max(row - 3, 0) : row + 4, max(column - 3, 0) : column + 4] = -np.inf
    return found
