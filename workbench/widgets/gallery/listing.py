"""Which items are in each view of the gallery, and on which page."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import Executor
from typing import Any, NamedTuple

from workbench.review.events import VERDICTS
from workbench.review.filters import FLAGS, present_marks, select
from workbench.review.review import Review
from workbench.review.sampling import missed_kinds
from workbench.review.values import STATUSES
from workbench.widgets.gallery.scoring import Scoring

PAGE = 24
TITLES = {"sample": "Random sample", "rare": "Rare sizes", "all": "All", "suspicion": "Most suspicious"}

_CROPS_ON_A_PAGE = 96
_LISTINGS_KEPT = 4
"""The still picture and undo may ask for one that is no longer on show."""
_MOST_CHOICES = 300
_ITEMS_FOR_CHOICES = 2000
"""The labels on offer come from about this many items."""

Query = dict[str, Any]
"""`view`, `filters`, `crops`, and a `serial` that the browser changes to have the items listed afresh."""


class ListedPage(NamedTuple):
    indices: list[int]
    number: int
    pages: int
    total: int
    cursor: int
    scored: int
    """How many items had a suspicion when the listing was put in order."""


class _Listed(NamedTuple):
    indices: Sequence[int]
    scored: int = 0


class Listing:
    def __init__(self, review: Review, part: Sequence[int] | None, executor: Executor | None) -> None:
        """`part` is None for the whole batch, which alone has a random sample."""
        self.review, self.part, self.executor = review, part, executor
        self.indices = range(len(review.items)) if part is None else part
        self.scoring = Scoring(review, self.indices, executor)
        self.damaged: set[int] = set()
        """The items whose images turned out not to decode."""
        self._listed: dict[str, _Listed] = {}
        self._rare: tuple[object, list[int]] = (None, [])

    def views(self) -> dict[str, Sequence[int]]:
        if self.part is not None:
            return {"all": self.indices, "suspicion": self.indices}
        sample = self.review.sample().members
        if self._rare[0] != sample:
            self._rare = sample, missed_kinds(self.review.items, sample)
        return {"sample": sample, "rare": self._rare[1], "all": self.indices, "suspicion": self.indices}

    def edition(self) -> str:
        """Changes with a fix, snapping or the sample, so that the pages on show are out of date."""
        self.review.refresh()
        return str(
            hash((self.review.output_revision, *(self.review.sample().members if self.part is None else ())))
        )

    def choices(self) -> dict[str, list[str]]:
        """What each filter offers. Any other label can be typed."""
        items = [self.review.items[index] for index in self.indices]
        some = items[:: len(items) // _ITEMS_FOR_CHOICES + 1]
        labels = Counter(label for item in some for label in present_marks(item).labels)
        return {
            "label": sorted(label for label, _ in labels.most_common(_MOST_CHOICES) if label),
            "flag": list(FLAGS),
            "problem": sorted({item.problem.kind.value for item in items if item.problem}),
            "model": sorted(filter(None, {item.model_or_tier for item in items}))[:_MOST_CHOICES],
            "verdict": [*VERDICTS, "unreviewed"],
            "status": list(STATUSES) if self.review.is_verified else [],
        }

    def page(self, query: Query, number: int = 0, around: int | str | None = None) -> ListedPage:
        """A page by its number; or the one that holds the item `around`, or the first "unjudged" one."""
        listed = self._list(query)
        indices, size, cursor = listed.indices, self._page_size(query), 0
        target = self.first_unjudged(query) if around == "unjudged" else around
        if isinstance(target, int) and target in indices:
            number, cursor = divmod(indices.index(target), size)
        pages = max(1, math.ceil(len(indices) / size))
        number = min(number, pages - 1)
        on_page = list(indices[number * size : (number + 1) * size])
        return ListedPage(on_page, number, pages, len(indices), cursor, listed.scored)

    def first_unjudged(self, query: Query) -> int | None:
        return next((index for index in self._list(query).indices if self._awaits_verdict(index)), None)

    def is_done(self, query: Query) -> bool:
        """Whether the view has items that can be judged, and all of them have been."""
        history = self.review.history
        decided = {*history.judged, *history.edited}
        indices = self._list(query).indices
        # Checking that a verdict still counts looks at its file, so look first for an item without any.
        if any(index not in decided and self._awaits_verdict(index) for index in indices):
            return False
        return not decided.isdisjoint(indices) and self.first_unjudged(query) is None

    def _awaits_verdict(self, index: int) -> bool:
        return not (self.review.items[index].problem or index in self.damaged or self.review.is_judged(index))

    def _page_size(self, query: Query) -> int:
        indices = self._list(query).indices[:1000]
        if not (query["crops"] and indices):
            return PAGE
        marks = sum(len(self.review.items[index].marks) for index in indices)
        return max(1, min(PAGE, _CROPS_ON_A_PAGE * len(indices) // max(1, marks)))

    def is_listed(self, query: Query) -> bool:
        """Whether the listing for this query is at hand. One by suspicion may take a moment to make."""
        return self._key(query) in self._listed

    def _key(self, query: Query) -> str:
        return repr((query["view"], sorted(query["filters"].items()), query["serial"], self.edition()))

    def _list(self, query: Query) -> _Listed:
        """A listing stands until the query or the edition changes, so that pages do not shift."""
        key = self._key(query)
        if (listed := self._listed.get(key)) is None:
            indices, scored = self.views()[query["view"]], 0
            if query["filters"]:
                indices = select(self.review, indices, **query["filters"])
            if query["view"] == "suspicion":
                indices, scored = self.scoring.worst_first(indices)
            listed = _Listed(indices, scored)
            self._listed = dict([*self._listed.items(), (key, listed)][-_LISTINGS_KEPT:])
        return listed
