"""`diagnose`: read as many images as it takes, and say whether the marks are aligned, or why not."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Literal, NamedTuple

import numpy as np

from workbench.diagnosis import wording
from workbench.diagnosis.comparison import Comparison, compare
from workbench.diagnosis.exhibits import Exhibit
from workbench.diagnosis.hearing import Verdict
from workbench.diagnosis.inquiry import Ruling, inquire
from workbench.diagnosis.parts import Census, Part, within
from workbench.diagnosis.support import Support
from workbench.diagnosis.suspects import named
from workbench.errors import ImageError, InputError
from workbench.formats.items import Item
from workbench.geometry.marks import Marks
from workbench.geometry.readings import RESIZED, Reading
from workbench.work import each

_ROUNDS = ((10, 60), (40, 240), (80, 400))
"""The images and the marks to have read by the end of each round."""
_MOST_IMAGES, _BARS = 160, 7
_MINORITY = 0.25


class Bar(NamedTuple):
    """One reading in the evidence plot."""

    title: str
    support: float
    """Log10 of the odds that it gives against chance."""
    role: Literal["right", "wrong", "other"]
    in_force: bool


@dataclass(frozen=True)
class Assessment:
    verdict: Verdict
    explanation: str
    causes: tuple[str, ...] = ()
    """The ids of all the readings that give the fix's numbers here, likeliest first."""
    change: str | None = None
    """The change to make in the user's code."""
    example: int | None = None
    """The index of the item that shows the fault best."""
    comparison: Comparison | None = None
    evidence: tuple[Bar, ...] = ()
    images: int = 0
    """How many images the verdict rests on."""
    unreadable: dict[int, str] = field(default_factory=dict)
    fixes: tuple[tuple[Part, Reading], ...] = ()

    @property
    def cause(self) -> str | None:
        return self.causes[0] if self.causes else None

    def reading_for(self, item: Item) -> Reading | None:
        """The reading that puts this item right, or None if it needs none."""
        for part, reading in self.fixes:
            if item.framing and not item.problem and within(part, item):
                return reading if reading.conversion(item.framing, item.mapped) else None
        return None


def diagnose(
    items: Sequence[Item],
    *,
    truth: Mapping[int, Marks] | None = None,
    sample: int | None = None,
    executor: Executor | None = None,
) -> Assessment:
    """Judge the items by their pixels, or by `truth`: true marks in original pixels, by index.

    `sample` caps the images that are read. The same input always gives the same answer.
    """
    if sample is not None and (not isinstance(sample, int | np.integer) or sample < 1):
        raise InputError(f"sample must be a whole number from 1, not {sample!r:.40}")
    truth = truth or {}
    known = [index for index, marks in truth.items() if len(marks)]
    census = Census(items, known) if known else Census(items)
    cases = ((index, items[index], truth.get(index) if known else None) for index in census.order())
    docket = _Docket(islice(cases, sample), executor)

    rulings: list[Ruling] = []
    for images, marks in _ROUNDS:
        if not docket.read(images + census.parts, marks):
            break
        rulings = inquire(docket.exhibits)
        if all(ruling.finding.sure for ruling in rulings):
            break

    if rulings:
        assessment = _assessment(rulings, census)
    else:
        reason = (
            "none of the images can be read" if docket.unreadable else "there are no boxes or points to check"
        )
        assessment = Assessment("undecided", f"Undecided: {reason}.")
    pairs = [(items[index], marks) for index, marks in truth.items() if not items[index].problem]
    comparison = compare(pairs) if pairs else None
    return replace(
        assessment, comparison=comparison, images=len(docket.exhibits), unreadable=docket.unreadable
    )


Case = tuple[int, Item, Marks | None]


class _Docket:
    """The images read so far."""

    def __init__(self, cases: Iterator[Case], executor: Executor | None) -> None:
        self._cases, self._executor = cases, executor
        self.exhibits: list[Exhibit] = []
        self.unreadable: dict[int, str] = {}

    def read(self, images: int, marks: int) -> bool:
        """Read on until there are this many of both, and say whether anything was added."""
        before = len(self.exhibits)
        while cases := list(self._next(images, marks)):
            for (index, _, _), exhibit in zip(cases, each(_exhibit, cases, self._executor), strict=True):
                if isinstance(exhibit, str):
                    self.unreadable[index] = exhibit
                else:
                    self.exhibits.append(exhibit)
        return len(self.exhibits) > before

    def _next(self, images: int, marks: int) -> Iterator[Case]:
        count = len(self.exhibits)
        marks -= sum(len(exhibit.item.marks) for exhibit in self.exhibits)
        while count < _MOST_IMAGES and (count < images or marks > 0) and (case := next(self._cases, None)):
            count, marks = count + 1, marks - len(case[1].marks)
            yield case


def _exhibit(case: Case) -> Exhibit | str:
    """The item, decoded and already weighed against the table, or why it cannot be."""
    try:
        exhibit = Exhibit.of(*case)
    except ImageError as error:
        return str(error)
    exhibit.hear(list(named([exhibit])))
    return exhibit


def _assessment(rulings: list[Ruling], census: Census) -> Assessment:
    rulings = sorted(rulings, key=lambda ruling: -census.count(ruling.part))
    faulty = [
        (r, r.finding.reading) for r in rulings if r.finding.verdict == "misaligned" and r.finding.reading
    ]
    doubtful = [ruling for ruling in rulings if ruling.finding.verdict == "undecided"]

    def scope(ruling: Ruling) -> str:
        images = f"{census.count(ruling.part):,} of {census.count():,} images"
        return f"in the {images} {' and '.join(map(str, ruling.part))}, " * bool(ruling.part)

    doubts = [scope(ruling) + wording.undecided(ruling) for ruling in doubtful]
    if not faulty:
        if sum(census.count(ruling.part) for ruling in doubtful) > _MINORITY * census.count():
            text = _joined("Undecided: ", [*doubts, *wording.clues(doubtful[0].hearing.exhibits)])
            return Assessment("undecided", text, evidence=_bars(doubtful[0]))
        main = next(ruling for ruling in rulings if ruling.finding.verdict == "aligned")
        text = _joined("Aligned: ", [scope(main) + wording.aligned(main), *doubts])
        return Assessment("aligned", text, evidence=_bars(main))

    main, examples = faulty[0][0], [_example(ruling) for ruling, _ in faulty]
    sentences, changes = [], []
    for (ruling, reading), example in zip(faulty, examples, strict=True):
        fault, change = wording.misaligned(reading, example, wording.noun(ruling.hearing.exhibits))
        sentences.append(scope(ruling) + fault)
        changes.append(change)
    causes = _causes(main, examples[0])
    if len({exhibit.framing for exhibit in main.hearing.exhibits}) > 1:
        sentences.append(f"These figures are for {examples[0].item.image}.")
    if causes[1:]:
        sentences.append(f"Here {' and '.join(causes)} give the same numbers.")
    sentences += [*wording.clues(main.hearing.exhibits), *doubts]
    if len(faulty) + len(doubtful) < len(rulings):
        sentences.append("The other images are aligned.")
    return Assessment(
        "misaligned",
        _joined("Misaligned: ", sentences),
        causes,
        changes[0],
        examples[0].index,
        evidence=_bars(main),
        fixes=tuple((ruling.part, reading) for ruling, reading in faulty),
    )


def _joined(opening: str, sentences: list[str]) -> str:
    return " ".join([opening + sentences[0], *(text[0].upper() + text[1:] for text in sentences[1:])])


def _causes(ruling: Ruling, example: Exhibit) -> tuple[str, ...]:
    hearing = ruling.hearing
    readings = (hearing.suspects[column] for column in hearing.alike(hearing.best))
    # If the default fits, the mistake is the reading that the user put in its place.
    ids = (example.item.reading.id if row == RESIZED else row.id for row in readings if row)
    return tuple(dict.fromkeys(ids))


def _example(ruling: Ruling) -> Exhibit:
    """The image that gains most from the fix."""
    hearing = ruling.hearing
    now, fixed = (Support.of(hearing.tallies[:, column]).total for column in (0, hearing.best))
    return hearing.exhibits[int((fixed - now).argmax())]


def _bars(ruling: Ruling) -> tuple[Bar, ...]:
    """The reading in force, and the best of the others that differ in name and in numbers."""
    hearing, verdict = ruling.hearing, ruling.finding.verdict
    bars: dict[str, Bar] = {}
    shown: set[int] = set()
    for column in (0, hearing.best, *np.argsort(-hearing.scores, kind="stable").tolist()):
        title = wording.title(hearing.suspects[column], hearing.exhibits[0])
        if column not in shown and title not in bars and len(bars) < _BARS:
            shown.update(hearing.alike(column))
            role: Literal["right", "wrong", "other"] = "other"
            if verdict != "undecided" and column in (0, hearing.best):
                role = "right" if column == hearing.best else "wrong"
            bars[title] = Bar(title, float(hearing.support.total[column] / np.log(10)), role, column == 0)
    return tuple(sorted(bars.values(), key=lambda bar: -bar.support))
