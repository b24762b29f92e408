"""Join each result to its image. No item is dropped, none stops the rest, and no pixel is decoded."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import partial
from typing import Any

import msgspec

from workbench.data.dataset import Dataset
from workbench.data.item import Item, Problem
from workbench.data.picture import FIRST_PAGE, Picture
from workbench.errors import ImageError, InputError, Kind
from workbench.facts.models import model_and_tier
from workbench.io.datasets.coco_reader import RenderedRecord
from workbench.io.datasets.extent_or_size import UnsettledRecord
from workbench.io.datasets.finder import Finder
from workbench.io.datasets.logs import sent_size
from workbench.io.datasets.records import LoggedRecord, Record, Unreadable, record_from
from workbench.io.datasets.sources import Source
from workbench.io.images.opening import open_image, page_count
from workbench.io.replies.pages import by_page, of_one_image
from workbench.io.replies.reply import Reply
from workbench.work import in_chunks, progress

_DESCRIBED = ("page", "dpi", "sent", "crop", "padding", "rotation", "screen", "reply_image")
_WITH_PAGES = ("pdf", "tiff")
_RECORDS_AT_ONCE = 100


def read_dataset(source: Source, images: Finder, model: str | None, mapped: bool) -> Dataset:
    """The items of each result, in order."""
    items: list[Item] = []
    readable = False
    # Reading several records, and then their images, is a fifth quicker than taking turns.
    for records in in_chunks(progress(source, "Opening"), _RECORDS_AT_ONCE):
        for record in records:
            readable = readable or not isinstance(record, Unreadable)
            items += items_of(record, images, model, mapped)
    if not readable:
        reason = f": {items[0].problem.message}" if items and items[0].problem else ""
        raise InputError(f"{source.path or 'the input'} holds no results{reason}")
    return Dataset(items, source.path, source.encoding)


def items_of(record: Record, images: Finder, model: str | None, mapped: bool) -> list[Item]:
    """The record's item, or one for each page that its reply names.

    `model` and `mapped` serve a record that does not say.
    """
    name = record.image or ""
    try:
        reply = record.answer()
    except InputError as error:
        reply = Reply(problem=Problem.of(error))
    try:
        record, name, source = _found(record, images)
        picture = open_image(source, record.page, record.dpi, name=name)
    except ValueError as error:  # Ours, and the system's for a name that no file can have.
        return [_item(record, reply, None, name, model, mapped, error)]
    if reply.pages or not reply.marks.is_plain:
        reply = of_one_image(reply, record.reply_image)
        pages = by_page(reply, record.page, partial(page_count, picture))
        if list(pages) != [record.page]:
            open_page = partial(open_image, picture.source, dpi=record.dpi, name=name)
            return [
                _of_page(msgspec.structs.replace(record, page=page), own, open_page, name, model, mapped)
                for page, own in pages.items()
            ]
        reply = pages[record.page]
    return [_item(record, reply, picture, name, model, mapped)]


def _found(record: Record, images: Finder) -> tuple[Record, str, Any]:
    """The record, with what `images` adds to it; the image's name; and what `open_image` takes."""
    if record.image:
        name, source = images.by_name(record.image)
    elif record.identifier:
        name, source = images.by_id(record.identifier)
    else:
        raise InputError("the record names no image", Kind.BROKEN_LINE)
    if isinstance(source, dict):
        record = _described(record, source)
        return record, record.image or name, source["image"]
    if isinstance(record, RenderedRecord) and isinstance(source, str) and not os.path.exists(source):
        return _found(record.as_rendered(), images)
    return record, name, source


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


def _of_page(
    record: Record,
    reply: Reply,
    open_page: Callable[..., Picture],
    name: str,
    model: str | None,
    mapped: bool,
) -> Item:
    try:
        return _item(record, reply, open_page(record.page), name, model, mapped)
    except ImageError as error:
        return _item(record, reply, None, name, model, mapped, error)


def _item(
    record: Record,
    reply: Reply,
    picture: Picture | None,
    name: str,
    model: str | None,
    mapped: bool,
    error: Exception | None = None,
) -> Item:
    """`error` says why there is no picture."""
    sent, asked = record.sent, None
    assumptions: tuple[str, ...] = ()
    if picture is not None:
        try:
            if record.size or record.assumptions or picture.orientation > 1 or picture.kind in _WITH_PAGES:
                assumptions = _checked(record, picture, name)
            if isinstance(record, UnsettledRecord) and record.doubt:
                reply = record.doubt.settled(reply, picture.size, sent)
            elif isinstance(record, LoggedRecord) and record.request:
                asked = record.request.model
                sent, doubts = sent_size(record.request, sent, record.crop, picture.size)
                assumptions += () if record.padding or record.rotation else doubts
        except ImageError as failure:
            picture, error = None, failure
    model, tier = model_and_tier(reply.model, record.model, asked, model)

    def build(problem: Problem | None) -> Item:
        return Item.of(
            picture,
            reply.marks,
            image=name,
            id=record.identifier,
            model=model,
            tier=record.tier or tier,
            sent=sent,
            crop=record.crop,
            padding=record.padding,
            rotation=record.rotation,
            screen=record.screen,
            mapped=mapped if record.mapped is None else record.mapped,
            input_tokens=reply.input_tokens,
            usage=reply.usage,
            fields=reply.fields_with(record.fields),
            problem=problem,
            assumptions=assumptions + reply.assumptions,
        )

    try:
        return build(reply.problem or (Problem.of(error) if error else None))
    except InputError as failure:
        return build(Problem.of(failure))


def _checked(record: Record, picture: Picture, name: str) -> tuple[str, ...]:
    """What has to be assumed of the picture. An error if the record cannot be about it."""
    if record.size and record.size != picture.size:
        stated = "x".join(f"{edge:g}" for edge in record.size)
        raise ImageError(
            f"the image has changed size: the record says {stated}, but {name} is {picture.size}"
        )
    assumptions = picture.assumptions if record.assumptions is None else record.assumptions
    if picture.kind in _WITH_PAGES and record.page is None and page_count(picture) > 1:
        if record.result or isinstance(record, LoggedRecord):
            raise ImageError(
                f"{name} has several pages, and a batch result or a log does not say which was sent; "
                'let `images` give {"image": ..., "page": ...} for its id',
                Kind.AMBIGUOUS_IMAGE,
            )
        return (*assumptions, FIRST_PAGE)
    return assumptions
