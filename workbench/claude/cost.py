"""What tokens cost, from the dated prices of the facts file."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from workbench.facts.prices import prices
from workbench.facts.table import facts
from workbench.geometry.resize import image_tokens
from workbench.geometry.spaces import Size
from workbench.geometry.tiers import tier_of
from workbench.plurals import counted


class Estimate(NamedTuple):
    """What some images cost on one model. Costs are in USD, and None where the price is not known."""

    model: str
    tier: str
    images: int
    size: Size
    """The commonest size among the images. `resized` and `limit` are about this one."""
    resized: Size
    limit: str | None
    """`edge` or `tokens`, whichever decides `resized`. None if the image fits."""
    tokens: int
    cost: float | None
    """Of the images alone."""
    reply_cost: float | None
    """What the replies add if each has 1,000 tokens."""
    batch: bool
    unverified: bool

    def __repr__(self) -> str:
        return table([self])


def estimate(
    sizes: Mapping[Size, int], model: str, *, tier: str | None = None, batch: bool, per_request: int = 1
) -> Estimate:
    """The estimate for so many images of each size."""
    limits, images = tier_of(tier or model), sum(sizes.values())
    tokens = sum(image_tokens(limits.resize(size)) * count for size, count in sizes.items())
    requests = math.ceil(images / per_request)
    cost = reply_cost = None
    if price := prices(model, tokens // max(1, requests)):
        factor = (facts()["price_factors"]["batch"] if batch else 1) / 1e6
        cost, reply_cost = tokens * price.input * factor, requests * 1000 * price.output * factor
    size = max(sizes, key=sizes.__getitem__, default=Size(0, 0))
    seen = size, limits.resize(size), limits.limit(size)
    unverified = bool(price and price.unverified)
    return Estimate(model, limits.name, images, *seen, tokens, cost, reply_cost, batch, unverified)


def table(estimates: Sequence[Estimate]) -> str:
    """Estimates for the same images, side by side."""
    first = estimates[0]
    if not first.images:
        return "Nothing to send."
    rows = [("model", "tier", f"{first.size} is seen as", "limit", "tokens", "images", "replies")]
    for row in estimates:
        model = "(any)" if row.model == row.tier else row.model + (" *" if row.unverified else "")
        costs = dollars(row.cost), dollars(row.reply_cost)
        rows.append((model, row.tier, str(row.resized), row.limit or "fits", f"{row.tokens:,}", *costs))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    aligners = [str.ljust] * 4 + [str.rjust] * 3
    lines = [
        "  ".join(align(cell, width) for align, cell, width in zip(aligners, cells, widths, strict=True))
        for cells in rows
    ]
    what = counted(first.images, "image") + (" at batch prices" if first.batch else "")
    lines.append(f"Totals for {what}, if a reply has 1,000 tokens. The prompt's text is extra.")
    if any(row.unverified for row in estimates):
        lines.append("* This price is not confirmed by Anthropic.")
    return "\n".join(lines)


def dollars(amount: float | None) -> str:
    if amount is None:
        return "unknown"
    return f"${amount:,.2f}" if amount >= 0.1 else f"${amount:.4f}"
