"""Everything that the inspector shows for one item, finished, so that a toggle needs no kernel."""

from __future__ import annotations

import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from workbench.data.item import Item
from workbench.data.marks import Marks, Points
from workbench.data.picture import Picture
from workbench.facts.table import facts
from workbench.geometry.framing import Framing
from workbench.geometry.readings import RESIZED, Reading
from workbench.geometry.resize import Tier
from workbench.geometry.spaces import Size
from workbench.io.images.pixels import decode, encode
from workbench.render.item_layers import ItemLayers
from workbench.render.scene import Layer
from workbench.review.review import Review
from workbench.review.values import Value

if TYPE_CHECKING:
    from workbench.diagnosis.suspicion import Suspicion

_LARGEST_FILE = 8_000_000
_MOST_PIXELS, _LONGEST_EDGE = 100_000_000, 16_384  # What browsers decode reliably.


def browser_image(picture: Picture) -> bytes:
    """The picture at full resolution, as a file that every browser shows the same way."""
    if picture.kind in ("png", "jpeg") and picture.orientation == 1 and max(picture.size) <= _LONGEST_EDGE:
        picture.stamp()  # A clear error if the file has gone.
        data: bytes = Path(picture.source).read_bytes() if isinstance(picture.source, str) else picture.source
        unusual = picture.kind == "png" and (data[24] > 8 or b"acTL" in data[:4096])  # 16-bit, or animated.
        if len(data) <= _LARGEST_FILE and not unusual:
            return data
    scale = math.sqrt(_MOST_PIXELS / math.prod(picture.size))
    size = picture.size.within(*(min(_LONGEST_EDGE, edge * scale) for edge in picture.size))
    pixels = decode(picture, size)
    if math.prod(size) <= 1_000_000:
        return encode(pixels, "png", compression=2)
    return encode(pixels, "jpeg", Q=88, subsample_mode="off")


def inspection(
    review: Review,
    index: int,
    truth: Marks | None = None,
    reading: Reading | None = None,
    suspicion: Suspicion | None = None,
) -> dict[str, Any]:
    """The data of `Inspector` in inspector.js. `reading` is the one to open on, if not that in force."""
    item = review.items[index]
    layers = ItemLayers(item, truth, reading)
    tier, truth_layer = layers.framing.tier.name, layers.truth_layer()
    tiers = {
        name: _on_tier(layers) if name == tier else _on_other_tier(layers, name) for name in facts()["tiers"]
    }
    return {
        "name": item.name,
        "problem": item.problem and item.problem.message,
        "assumptions": item.assumptions,
        "size": layers.picture.size,
        "rows": rows_json(layers, suspicion, review.values(index) or {}),
        "tier": tier,
        "tiers": {name: data for name, data in tiers.items() if data},
        "truth": truth_layer and truth_layer.to_json(),
        "edits": edits_json(layers),
        "reading": reading and layers.option(reading).key,
        "canUndo": bool(review.edits_in_force(index)),
        "lasts": review.log.path is not None,
    }


def rows_json(
    layers: ItemLayers, suspicion: Suspicion | None, values: dict[str, Value]
) -> list[dict[str, Any]]:
    """What there is to say about each mark, in the order of `layers.ids`."""
    item = layers.item
    claude = {mark.id: mark for mark in item.place().rows()}
    current = {mark.id: mark for mark in item.current().rows()}
    snapped = {snap.mark for snap in item.snaps}
    edits = {edit.mark: edit for edit in item.edits}
    doubts = (
        dict(zip(current, zip(suspicion.marks, suspicion.reasons, strict=True), strict=True))
        if suspicion
        else {}
    )
    rows = []
    for mark_id in layers.ids:
        mark = current.get(mark_id) or claude[mark_id]
        row: dict[str, Any] = {"id": mark_id, "label": mark.label}
        optional = {
            "text": mark.text,
            "score": mark.score,
            "path": mark.path,
            "suspicion": doubts.get(mark_id),
        }
        row |= {key: value for key, value in optional.items() if value is not None}
        if mark.flags:
            row["flags"] = ", ".join(mark.flags)
        if edit := edits.get(mark_id):
            row["edit"] = "added" if edit.added else "deleted" if edit.deleted else "edited"
        if value := values.get(mark_id):
            from workbench.render.doubts import remark  # Slow to import, and few views need it.

            row["check"] = {**value.to_json(), "remark": remark(value), "isDoubt": value.is_doubt}
        if (edit and not edit.added) or mark_id in snapped:
            was = claude[mark_id]
            row["claude"] = {
                "label": was.label,
                "text": was.text,
                "numbers": np.round(was.numbers, 1).tolist(),
            }
        rows.append(row)
    return rows


def edits_json(layers: ItemLayers) -> list[dict[str, Any]]:
    return [layer.to_json(layers.ids) for layer in layers.edit_layers()]


def readings_json(layers: ItemLayers, *, measured: bool = False) -> list[dict[str, Any]]:
    """A layer for each reading. One that repeats an earlier layer only names it, as its `twin`."""
    entries, ids = [], layers.ids
    for option in layers.options:
        twin = layers.twin(option)
        # The layer in force may have snapped marks and lack edited ones, so it cannot stand in for another.
        if twin is option or (twin is layers.right and (layers.item.edits or layers.item.snaps)):
            entry = layers.layer(option).to_json(ids)
            if measured and option is not layers.right:
                drift = layers.drift(option)
                entry["errors"], entry["arrows"] = (
                    drift.errors.round(1).tolist(),
                    drift.arrows.round(1).tolist(),
                )
                entry["ious"] = [None if math.isnan(iou) else iou for iou in drift.ious.round(2).tolist()]
        else:
            entry = {"key": option.key, "title": option.title, "role": "wrong", "twin": twin.key}
        entry["harmless"] = twin is layers.right and option is not twin
        if measured:
            entry["note"] = layers.note(option)
        entries.append(entry)
    return entries


def _on_tier(layers: ItemLayers) -> dict[str, Any]:
    framing = layers.framing
    width, height = framing.original
    corners = Points([[0, 0], [width, 0], [0, height]], framing.space("original"))
    spaces = ["original", "sent", "resized", "screen", "relative"]
    if framing.sent == framing.original and not framing.crop:
        spaces.remove("sent")
    if not framing.screen:
        spaces.remove("screen")
    seen = Layer("seen", "Resized", "right", framing.convert(layers.item.place(), "resized"))
    return {
        "layers": readings_json(layers, measured=True),
        # Three corners of the picture in each space. The readout is a position along the edges between.
        "rulers": {name: framing.convert(corners, name).tolist() for name in spaces},
        "chain": str(framing) if framing.tier_stated else f"{framing} · no model given",
        "seen": {
            "size": framing.resized,
            "padded": framing.padded,
            "patch": facts()["resize"]["patch"],
            "region": framing.region,
            "rotation": framing.rotation,
            "layer": seen.to_json(layers.ids),
            "note": _what_claude_saw(framing),
        },
    }


def _on_other_tier(real: ItemLayers, tier: str) -> dict[str, Any] | None:
    """What the numbers would mean on another tier. If that moves them, it is drawn as a mistake."""
    item = on_tier(real.item, tier)
    layers = ItemLayers(item)
    if (conversion := layers.right.conversion) is None:
        return None
    data = _on_tier(layers)
    if real.right.conversion and not conversion.same_as(real.right.conversion):
        worst = item.place(clamp=False).distance(real.item.place(clamp=False)).max(initial=0)
        note = f"Divided by {layers.framing.resized}, they would be up to {worst:.1f} px off."
        data["layers"][0] |= {"role": "wrong", "note": note, "marks": _unclamped(item)}
        data["seen"]["layer"]["role"] = "wrong"
    return data


def on_tier(item: Item, tier: str) -> Item:
    """The item as if a model of this tier had answered, without its snapping and edits."""
    framing = item.true_framing
    # A fix that only corrects the framing is already allowed for in it.
    reading = RESIZED if framing != item.framing and not item.mapped else item.reading
    return item.replace(
        framing=framing._replace(tier=Tier.named(tier), tier_stated=True), reading=reading, snaps=(), edits=()
    )


def _unclamped(item: Item) -> Any:
    return Layer("", "", "wrong", item.place(clamp=False)).to_json()["marks"]


def _what_claude_saw(framing: Framing) -> str:
    tier, resized = framing.tier, framing.resized
    shrunk = {
        None: f"The image fits the {tier.name} tier, so Claude saw it at {resized}",
        "edge": f"The edge limit of {tier.edge} px shrank the image to {resized}",
        "tokens": f"The budget of {tier.tokens} tokens shrank the image to {resized}",
    }[tier.limit(framing.sent)]
    extra = Size(framing.padded.width - resized.width, framing.padded.height - resized.height)
    strips = [f"{px} px at the {side}" for px, side in zip(extra, ("right", "bottom"), strict=True) if px]
    padding = f"Padding adds {' and '.join(strips)}" if strips else "It needs no padding"
    return f"{shrunk}. {padding}. Each square is one of its {framing.tokens} tokens."
