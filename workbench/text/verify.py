"""Verify the marks of one item against its page. Every call is safe on any executor."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import msgspec

from workbench.data.item import Item
from workbench.data.marks import Mark
from workbench.data.picture import Picture
from workbench.io.cache import Cache
from workbench.text import models
from workbench.text.checks import Box, Check

if TYPE_CHECKING:
    from workbench.text.page_reader import PageReader

_METHOD = 4
"""Part of every cache key. Raise it when the results change."""
_CACHE = Cache("text", 128 << 20)


def verify_item(item: Item) -> list[Check]:
    """One check for each mark of `item.current()`, in order.

    Raises ImageError if the image cannot be decoded, and OcrMissing if it has no usable text layer and
    OCR is not installed.
    """
    picture, marks = item.usable()[0], item.current()
    if not marks.has_points and not any(text and text.strip() for text in marks.texts):
        return [Check(mark, None, None, None) for mark in marks.ids]
    key = "checks", _METHOD, picture.stamp(), models.is_installed(), marks.content(), marks.ids
    if known := _CACHE.get(key):
        return msgspec.msgpack.decode(known, type=list[Check])
    rows = marks.rows()
    values = [(value, _box(mark)) for mark in rows if (value := _value(mark)) and not mark.is_point]
    page = _page(picture, values)
    checks = [_check(page, mark) for mark in rows]
    _CACHE.put(key, msgspec.msgpack.encode(checks))
    return checks


def text_at(picture: Picture, points: Sequence[tuple[float, float]]) -> list[str | None]:
    """The phrase under or nearest to each point, in original pixels. None where there is none nearby."""
    if not len(points):
        return []
    spots = [(float(x), float(y)) for x, y in points]
    key = ("text at", _METHOD, picture.stamp(), models.is_installed(), spots)
    if known := _CACHE.get(key):
        return msgspec.msgpack.decode(known, type=list[str | None])
    page = _page(picture)
    texts = [near[0] if (near := page.words_at(spot)) else None for spot in spots]
    _CACHE.put(key, msgspec.msgpack.encode(texts))
    return texts


def _page(picture: Picture, values: Sequence[tuple[str, Box]] = ()) -> PageReader:
    from workbench.text.page_reader import PageReader  # Reading the cache needs none of what this imports.

    return PageReader(picture, values)


def _check(page: PageReader, mark: Mark) -> Check:
    value = _value(mark)
    if mark.is_point:
        return page.check_point(mark.id, value, (mark.numbers[0], mark.numbers[1]))
    if value is None:
        return Check(mark.id, None, None, None)
    return page.check_box(mark.id, value, _box(mark))


def _value(mark: Mark) -> str | None:
    return (mark.text or "").strip() or None


def _box(mark: Mark) -> Box:
    left, top, right, bottom = mark.numbers
    return left, top, right, bottom
