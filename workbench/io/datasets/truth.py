"""The truth for some results, from any source. `truth_sources.py` reads, and `truth_join.py` joins."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import Any

from workbench.data.item import Item
from workbench.data.truth import Task, Truth, TruthFile
from workbench.errors import InputError, Kind, SpaceError
from workbench.io.datasets.coco_reader import is_coco
from workbench.io.datasets.label_studio_reader import is_label_studio
from workbench.io.datasets.records import Unreadable
from workbench.io.datasets.screenspot_reader import is_screenspot
from workbench.io.datasets.sources import Source, path_of
from workbench.io.datasets.truth_join import join
from workbench.io.datasets.truth_sources import read_truth_file
from workbench.io.datasets.typed_tables import is_dataframe
from workbench.io.replies.message import parse_reply
from workbench.io.replies.pages import by_page
from workbench.io.replies.reply import Reply


def read_truth(source: Any, results: Sequence[Item], *, with_missing: bool = False) -> Truth:
    """The true marks for `results`, in original pixels.

    For a single result, `source` may also be anything that `show` takes as a reply.
    `with_missing` keeps the truth that no result is about.
    """
    if _is_reply(source):
        if len(results) != 1:
            raise InputError(
                "the truth for a batch must be a file, a folder, or records that name their image"
            )
        return Truth([_for_one(parse_reply(source), results[0])])
    try:
        file = read_truth_file(source, has_pages=has_pages(results))
    except InputError as error:
        path = path_of(source)
        if path and len(results) == 1 and error.kind == Kind.BROKEN_LINE and _holds_no_records(source):
            return Truth([_for_one(parse_reply(path.read_bytes()), results[0])], path)
        raise
    return join(file, results, with_missing=with_missing)


def has_pages(results: Sequence[Item]) -> bool:
    return any(item.picture and item.picture.is_page for item in results)


def _holds_no_records(source: Any) -> bool:
    return all(isinstance(record, Unreadable) for record in Source(source))


def _is_reply(source: Any) -> bool:
    if isinstance(source, str):
        return any(bracket in source for bracket in "[{") and not os.path.exists(source)
    if isinstance(source, os.PathLike | TruthFile) or is_coco(source) or is_dataframe(source):
        return False
    rows = [source] if isinstance(source, Mapping) else source
    is_records = isinstance(rows, list | tuple) and rows and all(map(_names_an_image, rows))
    return not is_records


def _names_an_image(row: Any) -> bool:
    if not isinstance(row, Mapping):
        return False
    is_record = "image" in row or "custom_id" in row or ("id" in row and ("boxes" in row or "points" in row))
    return is_record or is_screenspot(row) or is_label_studio(row)


def _for_one(reply: Reply, result: Item) -> Task:
    picture, framing = result.usable()
    marks = reply.marks
    if picture.is_page:
        marks = by_page(reply, picture.page, lambda: 2).get(picture.page, Reply()).whole().marks
    if marks.space not in (None, framing.space("original")):
        raise SpaceError(
            f"the truth is in {marks.space}, but {framing.space('original')} is needed; "
            'convert it with framing.convert(truth, "original")'
        )
    placed = Item.of(picture, marks, mapped=True).current(clamp=False)
    return Task((result.image, picture.page), (0,), (0,), placed)
