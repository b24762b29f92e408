"""One image made ready for diagnosis, and its scores for each reading of its marks."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from workbench.data.item import Item
from workbench.data.marks import Marks
from workbench.diagnosis.evidence.pixels import PixelScorer
from workbench.diagnosis.evidence.support import Scorer, Singles, Tally, tally
from workbench.diagnosis.evidence.truth import TruthScorer
from workbench.diagnosis.evidence.working_image import WorkingImage, working_size
from workbench.geometry.conversion import IDENTITY, Conversion
from workbench.geometry.framing import Framing
from workbench.geometry.readings import Reading
from workbench.geometry.spaces import Floats
from workbench.io.images.pixels import decode

Hypothesis = Reading | None
"""A reading to try. None stands for each item's reading in force."""

_MAX_BOXES = 24
"""More boxes of one image than this take time and add little."""
_MAX_POINTS = 96
_MAX_BOXES_TO_MATCH = 400
"""Against truth, one side is cut to `_MAX_BOXES` and the other to this, so that partners stay in."""


@dataclass
class ImageEvidence:
    """An item with a fair share of its marks, and the pixels or the truth to check them against."""

    index: int
    item: Item
    framing: Framing
    zoom: Floats
    """Working pixels for each original pixel, across and down."""
    boxes: Floats
    points: Floats
    source: WorkingImage | TruthScorer
    copies: list[int] = field(default_factory=list)
    """The indices of other items with the same numbers on the same pixels."""
    _misplaced: dict[Hypothesis, Floats] = field(default_factory=dict)
    _slides: dict[Hypothesis, Singles] = field(default_factory=dict)
    _rows: dict[Hypothesis, int] = field(default_factory=dict)
    """Where each hypothesis that has been scored stands in `_tally`."""
    _tally: Tally | None = None
    _scorer: PixelScorer | None = None
    _keeps_scorer: bool = True

    @classmethod
    def of(cls, index: int, item: Item, truth: Marks | None = None) -> ImageEvidence:
        picture, framing = item.usable()
        size = working_size(framing)
        zoom = np.divide(size, framing.original)
        boxes, points = item.marks.boxes.array, item.marks.points.array
        source: WorkingImage | TruthScorer
        if truth is None:
            boxes, source = _some(boxes, _MAX_BOXES), WorkingImage.of(decode(picture, size, fast=True))
        else:
            if not len(truth.boxes):
                boxes, points = boxes[:0], np.vstack([points, (boxes[:, :2] + boxes[:, 2:]) / 2])
            max_true = _MAX_BOXES if len(boxes) > _MAX_BOXES else _MAX_BOXES_TO_MATCH
            true_boxes = _some(truth.boxes.array, max_true) * np.tile(zoom, 2)
            true_points = _some(truth.points.array, _MAX_POINTS) * zoom
            boxes = _some(boxes, _MAX_BOXES_TO_MATCH)
            source = TruthScorer(true_boxes, true_points, np.array(size, float))
        return cls(index, item, framing, zoom, boxes, _some(points, _MAX_POINTS), source)

    @property
    def count(self) -> int:
        return len(self.boxes) + len(self.points)

    @property
    def has_truth(self) -> bool:
        return isinstance(self.source, TruthScorer)

    @property
    def is_photo(self) -> bool:
        return isinstance(self.source, WorkingImage) and self.source.colours is not None

    def scorer(self) -> Scorer:
        if isinstance(self.source, TruthScorer):
            return self.source
        scorer = self._scorer or PixelScorer(self.source)
        self._scorer = scorer if self._keeps_scorer else None
        return scorer

    def save_memory(self) -> None:
        """Make the scorer afresh from now on. Its running sums take ten times the image's memory."""
        self._scorer, self._keeps_scorer = None, False

    def __getstate__(self) -> dict[str, object]:
        """The sums are quicker to make again than to send to another process."""
        return self.__dict__ | {"_scorer": None}

    def conversion(self, hypothesis: Hypothesis) -> Conversion:
        """To original pixels. Where the hypothesis cannot apply, the marks stay where they are."""
        for reading in (hypothesis, self.item.reading):
            if reading and (conversion := reading.conversion(self.framing, self.item.mapped)):
                return conversion
        return IDENTITY

    def place(self, hypotheses: Sequence[Hypothesis]) -> tuple[Floats, Floats]:
        """The boxes and the points under each hypothesis, in working pixels. Reversed boxes stay so."""
        conversions = [self.conversion(hypothesis) for hypothesis in hypotheses]
        boxes = _converted(self.boxes, np.array([each.matrix for each in conversions]))
        point_matrices = np.array([each.point_matrix for each in conversions])
        is_mirrored = np.tile(point_matrices[:, :2, :2].sum(axis=2) < 0, 2)[:, None]
        if is_mirrored.any():
            ordered = np.sort(boxes.reshape(len(boxes), len(self.boxes), 2, 2), axis=2).reshape(boxes.shape)
            boxes = np.where(is_mirrored, ordered, boxes)
        return boxes * np.tile(self.zoom, 2), _converted(self.points, point_matrices) * self.zoom

    def coordinates(self, hypotheses: Sequence[Hypothesis]) -> Floats:
        """For each hypothesis, all placed corners and points as one run of x, y, x, y."""
        return _runs(*self.place(hypotheses))

    def score(self, hypotheses: Sequence[Hypothesis]) -> Tally:
        """A tally with a row for each hypothesis. None is scored twice."""
        if new := [hypothesis for hypothesis in hypotheses if hypothesis not in self._rows]:
            self._add(new)
        assert self._tally is not None
        return self._tally.take([self._rows[hypothesis] for hypothesis in hypotheses])

    def misplaced(self, hypothesis: Hypothesis) -> Floats:
        """The log odds that each mark is out of place."""
        if hypothesis not in self._misplaced:
            scorer, ((boxes,), (points,)) = self.scorer(), self.place([hypothesis])
            log_odds = np.empty(0) if scorer.is_blank else scorer.misplaced(boxes, points)
            self._misplaced[hypothesis] = log_odds
        return self._misplaced[hypothesis]

    def slides(self, hypothesis: Hypothesis) -> Singles:
        """The odds of each box, if it slid from where the hypothesis puts it. It needs pixels."""
        if hypothesis not in self._slides:
            scorer, ((boxes,), _) = self.scorer(), self.place([hypothesis])
            assert isinstance(scorer, PixelScorer)
            self._slides[hypothesis] = scorer.slides(boxes)
        return self._slides[hypothesis]

    def _add(self, hypotheses: Sequence[Hypothesis]) -> None:
        boxes, points = self.place(hypotheses)
        places = [run.tobytes() for run in _runs(boxes, points).round(3)]
        distinct = {place: position for position, place in enumerate(places)}
        positions = list(distinct.values())
        scored = tally(self.scorer(), boxes[positions], points[positions])
        first_row = 0 if self._tally is None else len(self._tally.marks)
        rows = {place: row for row, place in enumerate(distinct, first_row)}
        self._rows.update(zip(hypotheses, (rows[place] for place in places), strict=True))
        self._tally = scored if self._tally is None else Tally.joined([self._tally, scored], np.concatenate)


def _converted(rows: Floats, matrices: Floats) -> Floats:
    return rows @ matrices[:, :-1, :-1].swapaxes(1, 2) + matrices[:, None, :-1, -1]


def _runs(boxes: Floats, points: Floats) -> Floats:
    return np.hstack([boxes.reshape(len(boxes), -1), points.reshape(len(points), -1)])


def _some(rows: Floats, most: int) -> Floats:
    """Up to `most` distinct rows, evenly spread. A repeated mark is no new evidence."""
    rows = np.unique(rows, axis=0)
    return rows.take(np.linspace(0, len(rows) - 1, min(most, len(rows))).round().astype(int), axis=0)
