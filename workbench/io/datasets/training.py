"""What COCO and YOLO share: which items are fit to train on, one entry for each image, and the classes."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from workbench.data.dataset import ReviewedItem
from workbench.data.item import Item
from workbench.errors import InputError
from workbench.plurals import counted

UNLABELLED = "object"


class TrainingSet(NamedTuple):
    images: list[list[ReviewedItem]]
    """The items on each image."""
    bad: list[Item]
    """Marked bad and not edited, and so left out."""
    unusable: list[Item]

    @classmethod
    def of(cls, rows: Iterable[ReviewedItem], include_bad: bool) -> TrainingSet:
        images: dict[object, list[ReviewedItem]] = {}
        bad, unusable = [], []
        for row in rows:
            item = row.item
            if item.problem:
                unusable.append(item)
            elif row.verdict == "bad" and not item.edits and not include_bad:
                bad.append(item)
            else:
                picture = item.usable()[0]
                images.setdefault((item.image, picture.page, picture.size), []).append(row)
        return cls(list(images.values()), bad, unusable)

    @property
    def merged(self) -> list[str]:
        """The images that several items are about."""
        return [rows[0].item.name for rows in self.images if len(rows) > 1]

    def notices(self) -> list[str]:
        """What the user has to be told."""
        notices = []
        if self.bad:
            notices.append(
                f"Left out: {counted(len(self.bad), 'item')} marked bad and not edited, such as "
                f"{self.bad[0].name}. To keep such items, give include_bad=True or --include-bad."
            )
        if merged := self.merged:
            notices.append(
                f"Merged: several records are about the same image, for {counted(len(merged), 'image')} "
                f"such as {merged[0]}. The export has the marks of all of them; filter the batch to choose."
            )
        return notices


class Classes:
    """The number of each label, from 0."""

    def __init__(self, names: Sequence[str]) -> None:
        is_list = isinstance(names, Sequence) and not isinstance(names, str)
        if not is_list or not all(isinstance(name, str) for name in names) or len(set(names)) != len(names):
            raise InputError(f"classes must be a list of different labels, not {names!r:.80}")
        self.names = list(names)
        self._numbers = {name: number for number, name in enumerate(names)}
        if UNLABELLED in self._numbers:
            self._numbers.setdefault("", self._numbers[UNLABELLED])

    @classmethod
    def in_batch(cls, items: Iterable[Item], *, with_points: bool) -> Classes:
        """In the order in which Claude first used them. Labels from edits come last, and shift none."""
        given: dict[str, None] = {}
        edited: dict[str, None] = {}
        for item in items:
            if not item.problem:
                marks = item.marks if with_points or not item.marks.has_points else item.marks.boxes
                given |= dict.fromkeys(marks.labels)
                if item.edits:
                    edited |= dict.fromkeys(item.current().labels)
        return cls(list(dict.fromkeys(label or UNLABELLED for label in given | edited)))

    def numbers(self, labels: Sequence[str], item: Item) -> list[int]:
        try:
            return list(map(self._numbers.__getitem__, labels))
        except KeyError as error:
            label = error.args[0] or UNLABELLED
            raise InputError(
                f"{item.name} has the label {label!r:.80}, which is not among the classes"
            ) from None
