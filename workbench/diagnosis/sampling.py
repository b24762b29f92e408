"""Which images of a batch are read, and those that have been read so far."""

from __future__ import annotations

import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from itertools import chain, islice, zip_longest
from typing import NamedTuple

from workbench.data.item import Item
from workbench.data.marks import Marks
from workbench.diagnosis.evidence.image import ImageEvidence
from workbench.diagnosis.evidence.truth import TruthScorer
from workbench.diagnosis.hypotheses import from_table
from workbench.diagnosis.ranges import unusual
from workbench.diagnosis.strata import Strata
from workbench.errors import ImageError
from workbench.work import each

SMALL_BATCH = 24
"""A batch of up to this many images is read whole."""
_MAX_IMAGES = 160
_MAX_ATTEMPTS = 1000
"""Images that cannot be decoded count toward this limit only."""
_MAX_KEPT_SCORERS = 24
_MAX_UNUSUAL = 4
"""This many of the items with unusual numbers are read in any case."""


class Candidate(NamedTuple):
    """An item that may be read."""

    position: int
    item: Item
    truth: Marks | None


class ImageSampler:
    """Reads a fixed random choice of images, some of each large stratum, and those with unusual numbers."""

    def __init__(
        self,
        items: Sequence[Item],
        truth: Mapping[int, Marks],
        strata: Strata,
        limit: int | None,
        executor: Executor | None,
    ) -> None:
        """`limit` caps the images that are tried."""
        self.items, self.limit, self.executor = items, limit, executor
        self.unreadable: dict[int, str] = {}
        self.tried: set[int] = set()
        self.unusual = (
            unusual(items, strata) if strata.count() > min(SMALL_BATCH, limit or SMALL_BATCH) else []
        )
        self._truth, self._strata = truth, strata
        self._distinct: dict[object, ImageEvidence] = {}
        self._images_read = self._marks_read = 0
        at_random = strata.members()
        turns = zip_longest(at_random, self.unusual[:_MAX_UNUSUAL], *strata.members_of_largest(), at_random)
        self._order = (index for index in chain.from_iterable(turns) if index is not None)

    @property
    def images(self) -> list[ImageEvidence]:
        """The images read, without copies: the same numbers on the same pixels are no new evidence."""
        return list(self._distinct.values())

    @property
    def read_at_random(self) -> int:
        """How many of the images read are a random sample of the batch."""
        count = 0
        for index in self._strata.members():
            if index not in self.tried:
                break
            count += index not in self.unreadable
        return count

    def read(self, images: int, marks: int) -> bool:
        """Read on until there are at least this many of both, and say whether anything was new."""
        before = len(self._distinct)
        images += min(len(self.unusual), _MAX_UNUSUAL)
        while candidates := list(self._next(images, marks)):
            self._add(candidates)
        return len(self._distinct) > before

    def read_these(self, indices: Iterable[int]) -> bool:
        before = len(self._distinct)
        self._add(list(self.untried(indices, _MAX_ATTEMPTS)))
        return len(self._distinct) > before

    def untried(self, indices: Iterable[int], default_limit: int) -> Iterator[Candidate]:
        """Those that have not been tried yet, while the limit allows. Each counts as tried from then on."""
        new = (index for index in indices if index not in self.tried)
        for index in islice(new, max((self.limit or default_limit) - len(self.tried), 0)):
            self.tried.add(index)
            yield Candidate(index, self.items[index], self._truth.get(index))

    def _next(self, wanted_images: int, wanted_marks: int) -> Iterator[Candidate]:
        images, marks = self._images_read, self._marks_read
        candidates = self.untried(self._order, _MAX_ATTEMPTS)
        while images < _MAX_IMAGES and (images < wanted_images or marks < wanted_marks):
            candidate = next(candidates, None)
            if candidate is None:
                return
            images += 1
            marks += len(candidate.item.marks)
            yield candidate

    def _add(self, candidates: list[Candidate]) -> None:
        for candidate, image in zip(candidates, each(_read, candidates, self.executor), strict=True):
            if isinstance(image, str):
                self.unreadable[candidate.position] = image
                continue
            source, item = image.source, image.item
            content = candidate.truth if isinstance(source, TruthScorer) else zlib.crc32(source.gray.data)
            first = self._distinct.setdefault((item.marks, image.framing, item.reading, content), image)
            if first is not image:
                first.copies.append(image.index)
            if len(self._distinct) > _MAX_KEPT_SCORERS:
                image.save_memory()
            self._images_read += 1
            self._marks_read += image.count


def _read(candidate: Candidate) -> ImageEvidence | str:
    """The item, decoded and already scored on the table, or why it cannot be."""
    try:
        image = ImageEvidence.of(*candidate)
    except ImageError as error:
        return str(error)
    image.score(list(from_table([image])))
    return image
