"""The gallery widget. The browser asks for pages and sends decisions; the review log is the record."""

from __future__ import annotations

import io
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import traitlets
from msgspec import UNSET
from PIL import Image

from workbench.diagnosis.suspicion import suspicion
from workbench.errors import ImageError, InputError, StorageError
from workbench.geometry.spaces import Rect
from workbench.plurals import counted
from workbench.render import stills
from workbench.render.item_layers import ItemLayers
from workbench.render.scene import STYLES
from workbench.review.review import Choice
from workbench.review.summary import decisions
from workbench.widgets.base import Answer, Widget
from workbench.widgets.display import Shown
from workbench.widgets.gallery.listing import PAGE, TITLES, Listing, Query
from workbench.widgets.gallery.pictures import Pictures, pictures
from workbench.widgets.gallery.tiles import placeholder_json, tile_json, tile_state
from workbench.widgets.shared.decisions import Deciding, Diagnosed, fix_json
from workbench.widgets.shared.inspection import browser_image, inspection
from workbench.work import each

_BADGE_COLOURS = {"good": "#00805D", "bad": "#C25400", "unsure": "#8A6D00", "edited": STYLES["edit"].colour}


class Gallery(Shown):
    """What `batch.gallery()` returns."""

    def __init__(
        self, listing: Listing, diagnose: Callable[[], Diagnosed], order: str | None, crops: bool
    ) -> None:
        views = listing.views()
        if order is not None and order not in views:
            raise InputError(f"order is one of {', '.join(views)} here, not {order!r}")
        self.listing, self.diagnose = listing, diagnose
        view = order or ("sample" if views.get("sample") else "all")
        self.query: Query = {"view": view, "crops": crops, "filters": {}, "serial": 0}

    def _make_widget(self) -> Widget:
        return GalleryWidget(self.listing, self.query, self.diagnose)

    def __repr__(self) -> str:
        view = self.query["view"]
        return f"Gallery: {TITLES[view].lower()}, {counted(len(self.listing.views()[view]), 'item')}"


class GalleryWidget(Deciding, Widget):
    script = "gallery/gallery.js"
    data = traitlets.Dict().tag(sync=True)
    revision = traitlets.Int().tag(sync=True)
    """Grows when the review log does. The browser then asks for the `status`."""
    scoring = traitlets.Dict().tag(sync=True)
    slow = ("page", "tiles", "open", "diagnose")

    def __init__(self, listing: Listing, query: Query, diagnose: Callable[[], Diagnosed]) -> None:
        self._listing, self._review, self._query, self._diagnose = listing, listing.review, query, diagnose
        self._review.refresh()
        super().__init__(data={"query": query, "choices": listing.choices()}, revision=self._review.revision)

    def follow(self) -> object:
        self._review.refresh()
        self.revision, self.scoring = self._review.revision, self._listing.scoring.progress()
        return self.revision, self.showing

    def close(self) -> None:
        self._listing.scoring.stop()
        super().close()

    # Reading

    def on_page(self, query: Query, number: int = 0, around: int | str | None = None) -> Answer:
        """Which items are on a page. No image is read: the browser then asks for their `tiles`."""
        revision = {"edition": self._listing.edition(), "revision": self._review.revision}
        page = self._listing.page(query, number, around)
        place = {name: getattr(page, name) for name in ("number", "pages", "total", "cursor", "scored")}
        items = [placeholder_json(self._review, index, query["crops"]) for index in page.indices]
        return {**place, **revision, "scoring": self._listing.scoring.progress(), "items": items}

    def on_tiles(self, query: Query, indices: list[int]) -> Iterator[Answer]:
        """The tile of each item in this order, as soon as its pictures are ready."""
        draw = partial(pictures, crops=query["crops"], scored=query["view"] == "suspicion")
        items = [self._review.items[index] for index in indices]
        drawn = each(draw, items, self._listing.executor, ahead=PAGE)
        for index, item, shown in zip(indices, items, drawn, strict=True):
            self._note_damage(index, is_damaged=bool(shown.problem and not item.problem))
            with self._review.lock:
                tile = tile_json(self._review, index, shown)
            yield {"tile": tile, "buffers": [cut.jpeg for cut in shown.cuts]}

    def _note_damage(self, index: int, is_damaged: bool) -> None:
        """An image of the sample that does not decode gives way to another, which changes the edition."""
        if not is_damaged:
            self._listing.damaged.discard(index)
            return
        self._listing.damaged.add(index)
        with suppress(StorageError):  # The page can still be looked at. A verdict will meet the same error.
            self._review.set_aside([index])

    def on_status(self, query: Query, indices: list[int]) -> Answer:
        """All that may have changed with the log: for these tiles, and for the gallery as a whole."""
        listing, review = self._listing, self._review
        with review.lock:
            edition = listing.edition()
            views = [
                {
                    "value": name,
                    "text": TITLES[name] if name == "suspicion" else f"{TITLES[name]} {len(own):,}",
                }
                for name, own in listing.views().items()
                if own or name in ("all", query["view"])
            ]
            status = {"revision": review.revision, "edition": edition, "views": views, "rate": self._rate()}
            status["fix"] = fix_json(review, listing.part)
            status["tiles"] = {str(index): tile_state(review, index) for index in indices}
        is_current = query["view"] != "suspicion" or listing.is_listed(query)
        return status | {"done": is_current and listing.is_done(query)}

    def on_open(self, index: int, scored: bool) -> Answer:
        picture = self._review.items[index].drawable()[0]
        return self.on_inspect(index, scored) | {"buffers": [browser_image(picture)]}

    def on_inspect(self, index: int, scored: bool) -> Answer:
        with self._review.lock:
            self._review.refresh()
            item = self._review.items[index]
            doubts = suspicion(item) if scored and not item.problem else None
            return {"data": inspection(self._review, index, suspicion=doubts)}

    def _rate(self) -> Answer:
        if self._listing.part is not None:
            return {"text": "A chosen part of the batch. The error rate rests on the random sample alone."}
        rate = self._review.error_rate()
        return {
            "text": repr(rate),
            "tally": {name: getattr(rate, name) for name in ("good", "bad", "unsure", "unreviewed")},
        }

    # Deciding. Each answer comes only once the decision is on disk. `step` is for `on_undo`.

    def on_save(self, entries: list[dict[str, Any]], view: str, only_unjudged: bool = False) -> Answer:
        """A verdict is refused if the marks or the sample have changed since its tile was drawn."""
        with self._review.lock:
            self._review.refresh()
            current = [entry for entry in entries if "verdict" not in entry or self._is_as_shown(entry, view)]
            choices = [
                Choice(
                    entry["index"],
                    entry.get("verdict", UNSET),
                    entry.get("note", UNSET),
                    entry["seen"],
                    entry["reading"],
                )
                for entry in current
            ]
            step = self._review.judge(choices, only_unjudged=only_unjudged)
        return {"step": step, "refused": len(entries) - len(current)}

    def _is_as_shown(self, entry: dict[str, Any], view: str) -> bool:
        index = entry["index"]
        if view == "sample" and index not in self._review.sample().members:
            return False
        try:
            return not self._review.items[index].problem and self._review.seen(index) == entry["inForce"]
        except ImageError:
            return False

    def on_edit(self, index: int, action: str, arguments: dict[str, Any], scored: bool = False) -> Answer:
        step = self._edit(index, action, arguments)
        return {"step": None if action == "undo" else step, **self.on_inspect(index, scored)}

    def on_undo(self, step: int) -> Answer:
        return {"undone": self._review.undo(step) is not None}

    # The still picture

    def picture(self) -> bytes:
        query = self.showing.get("query", self._query)
        around = None if self.showing else "unjudged"
        page = self._listing.page(query, self.showing.get("number", 0), around)
        items = [self._review.items[index] for index in page.indices]
        shown = each(pictures, items, self._listing.executor, ahead=PAGE)
        cells = [self._thumbnail(index, own) for index, own in zip(page.indices, shown, strict=True)]
        heading = f"{TITLES[query['view']]}, page {page.number + 1:,} of {page.pages:,}"
        lines = [heading, *decisions(self._review, self._listing.indices), self._rate()["text"]]
        return stills.to_jpeg(stills.captioned(stills.contact_sheet(cells), "\n".join(lines)))

    def _thumbnail(self, index: int, shown: Pictures) -> stills.Thumbnail:
        item = self._review.items[index]
        if item.problem or shown.problem:
            return stills.Thumbnail(None, item.name, "unusable")
        image = Image.open(io.BytesIO(shown.cuts[0].jpeg))
        image.draft("RGB", (image.width // 2, image.height // 2))
        stills.paint(image, Rect(0, 0, *item.usable()[0].size), ItemLayers(item).scene().layers, labels=False)
        badge = "edited" if item.edits else self._review.opinion(index).verdict
        return (
            stills.Thumbnail(image, item.name, badge, _BADGE_COLOURS[badge])
            if badge
            else stills.Thumbnail(image, item.name)
        )
