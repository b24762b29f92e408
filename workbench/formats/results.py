"""Join each result to its image. No item is dropped, none stops the rest, and no pixel is decoded."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any

import msgspec

from workbench.errors import InputError
from workbench.formats import table
from workbench.formats.folder import Folder, Lookup
from workbench.formats.images import Picture, open_image, page_count
from workbench.formats.items import Item
from workbench.formats.records import Record, Unreadable, read_records, record_from
from workbench.formats.replies import Reply
from workbench.formats.shapes import writable
from workbench.geometry.framing import Framing
from workbench.geometry.marks import Marks
from workbench.geometry.models import model_or
from workbench.geometry.readings import RESIZED
from workbench.work import progress

Results = str | os.PathLike[str] | Iterable[Any]

_DESCRIBED = ("page", "dpi", "sent", "crop", "screen")
_NO_REPLY = Reply(Marks())


def read_items(results: Results, images: Folder | Lookup, model: str | None, mapped: bool) -> list[Item]:
    """One item for each result, in order."""
    items, readable = [], False
    for record in progress(_records(results), "Opening"):
        readable = readable or not isinstance(record, Unreadable)
        items.append(_item(record, images, model, mapped))
    if not readable:
        source = results if isinstance(results, str | os.PathLike) else "the input"
        raise InputError(f"{source} holds no results" + (f": {items[0].problem}" if items else ""))
    return items


def _records(results: Results) -> Iterator[Record]:
    if isinstance(results, str | os.PathLike):
        path = os.path.expanduser(results)
        return table.read_table(path) if path.lower().endswith(table.SUFFIXES) else read_records(path)
    if isinstance(results, Mapping) or hasattr(results, "model_dump"):
        results = [results]
    if not isinstance(results, Iterable):
        raise InputError(f"results must be a file or a list of results, not {type(results).__name__}")
    return (record_from(value, f"entry {number}") for number, value in enumerate(results, 1))


def _item(record: Record, images: Folder | Lookup, model: str | None, mapped: bool) -> Item:
    identifier = record.custom_id or (None if record.id is None else str(record.id))
    name, picture, framing, problem = record.image or "", None, None, None
    try:
        reply = record.answer()
    except InputError as error:
        reply, problem = _NO_REPLY, str(error)
    model = reply.model_or(model_or(record.model, model))
    mapped = mapped if record.mapped is None else record.mapped
    try:
        if name or identifier:
            name, source = images.by_name(name) if name else images.by_id(identifier or "")
            if isinstance(source, dict):
                record, source = _described(record, source), source["image"]
                name = record.image or name
            picture = _picture(source, name, record)
            framing = _framing(
                picture.size, model, record.sent, record.crop, record.screen, picture.orientation, mapped
            )
        else:
            problem = problem or "the record names no image"
    except ValueError as error:  # Ours, and the system's for a name that no file can have.
        problem = problem or str(error)
    name, model, problem = (
        writable(name),
        model and sys.intern(writable(model)),
        problem and writable(problem),
    )
    return Item(
        name, picture, framing, reply.marks, model, mapped, RESIZED, problem, identifier, reply.input_tokens
    )


def _described(record: Record, description: dict[str, Any]) -> Record:
    """The record with what the user's mapping or function adds, which a batch result cannot hold."""
    if "image" not in description or not description.keys() <= {"image", *_DESCRIBED}:
        raise InputError(f"a dict from `images` needs the key image, and may have {', '.join(_DESCRIBED)}")
    name = description["image"] if isinstance(description["image"], str | os.PathLike) else None
    added = record_from(description | {"image": name, "id": "checked"}, "the dict from `images`")
    if added.problem:
        raise InputError(added.problem)
    changes = {key: getattr(added, key) for key in description}
    return msgspec.structs.replace(record, **changes | {"image": record.image or added.image})


def _picture(source: Any, name: str, record: Record) -> Picture:
    picture = open_image(source, record.page, record.dpi, name=name)
    if record.result and record.page is None and picture.kind == "pdf" and page_count(picture) > 1:
        raise InputError(
            f"{name} has several pages, and a batch result does not say which was sent; "
            'let `images` give {"image": ..., "page": ...} for its id'
        )
    if record.size and record.size != picture.size:
        stated = "x".join(f"{edge:g}" for edge in record.size)
        raise InputError(
            f"the image has changed size: the record says {stated}, but {name} is {picture.size}"
        )
    return picture


@lru_cache(maxsize=4096)  # Items of one size and model share one framing.
def _framing(
    size: Any, model: str | None, sent: Any, crop: Any, screen: Any, orientation: int, mapped: bool
) -> Framing:
    return Framing.of(
        size, model, sent=sent, crop=crop, screen=screen, orientation=orientation, mapped=mapped
    )
