"""The finished data of a gallery's tiles, as tile.js takes it."""

from __future__ import annotations

from collections import Counter
from typing import Any

from workbench.render.item_layers import ItemLayers
from workbench.review.digests import seen_digest
from workbench.review.filters import flags_of
from workbench.review.review import Review
from workbench.widgets.gallery.pictures import MOST_CROPS, Pictures
from workbench.widgets.shared.inspection import edits_json, readings_json


def placeholder_json(review: Review, index: int, crops: bool) -> dict[str, Any]:
    """Enough to keep a tile's place until it is ready: its name, and how many crops it will have."""
    item = review.items[index]
    count = min(len(item.current()), MOST_CROPS) if crops and item.can_be_drawn else 0
    return {"index": index, "name": item.name, "crops": count}


def tile_json(review: Review, index: int, pictures: Pictures) -> dict[str, Any]:
    item = review.items[index]
    tile: dict[str, Any] = {"index": index, "name": item.name, "cuts": []}
    if problem := item.problem or pictures.problem:
        tile |= {"problem": problem.message, "kind": problem.kind.value}
    if not pictures.cuts:
        return tile
    layers = ItemLayers(item)
    readings = readings_json(layers)
    # A verdict is about the marks on show, so each reading has a digest to file it under.
    for entry, option in zip(readings, layers.options, strict=True):
        if "twin" not in entry:
            entry["seen"] = seen_digest(
                item.output() if layers.twin(option) is layers.right else option.item.place(), pictures.digest
            )
    current = item.current()
    captions = {
        mark.id: " ".join(filter(None, [mark.label, mark.text and f"“{mark.text}”"]))
        for mark in current.rows()
    }
    row_of = {mark: row for row, mark in enumerate(layers.ids)}
    cuts = [
        {"window": cut.window, "row": row_of.get(cut.mark or ""), "caption": captions.get(cut.mark or "")}
        for cut in pictures.cuts
    ]
    return tile | {
        "cuts": cuts,
        "layers": readings,
        "edits": edits_json(layers),
        "marks": len(current),
        "flags": [*sorted(flags_of(item)), *_doubts(review, index)],
        "assumptions": item.assumptions,
        "detail": " · ".join(filter(None, [str(layers.picture.size), item.model_or_tier])),
        "suspicion": pictures.suspicion and [pictures.suspicion.image, pictures.suspicion.reason],
        **tile_state(review, index),
    }


def tile_state(review: Review, index: int) -> dict[str, Any]:
    """The part of a tile that changes as people review. A new `version` means that it must be drawn anew."""
    item = review.items[index]
    return {
        "opinions": {seen: opinion._asdict() for seen, opinion in review.all_opinions(index).items()},
        "version": str(hash((item.reading, item.snaps, item.edits, review.values(index) is None))),
    }


def _doubts(review: Review, index: int) -> list[str]:
    """Such as "differs: 2"."""
    counts = Counter(value.check.status for value in (review.values(index) or {}).values() if value.is_doubt)
    return [f"{status}: {count}" for status, count in counts.items()]
