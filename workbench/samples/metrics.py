"""A web dashboard on a 4K monitor."""

from __future__ import annotations

import itertools
import random

from workbench.samples.canvas import Canvas
from workbench.samples.case import Case

_INK, _SOFT, _LINE, _BRAND = "#1c2433", "#6b7485", "#d3d8e2", "#5b4fd6"
_STATES = {
    "Paid": ("#dcf3e4", "#17663a"),
    "Pending": ("#fcefd0", "#80570a"),
    "Refunded": ("#e6e8ee", "#4a5261"),
}


def dashboard(seed: int = 0) -> Case:
    """A 3840x2160 screenshot. Each seed gives other figures."""
    dice, page = random.Random(seed), Canvas(1920, 1080, "#f1f3f8", scale=2)
    page.box((0, 0, 230, 1080), "#1b2030")
    page.box((24, 24, 54, 54), _BRAND, radius=8)
    page.text(66, 39, "Example Shop", 17, "white", bold=True)
    for row, name in enumerate(("Overview", "Orders", "Products", "Customers", "Reports", "Settings")):
        y = 96 + 46 * row
        if row == 0:
            page.box((14, y, 216, y + 38), "#39415c", radius=6, label="current tab")
        page.box((30, y + 12, 44, y + 26), None, "#9aa3ba", 4)
        page.text(58, y + 19, name, 14, "#d5d9e6")
    page.text(30, 1046, "Sign out", 13, "#d5d9e6", label="sign out")

    page.box((230, 0, 1920, 76), "white")
    page.text(262, 38, "Overview", 22, _INK, bold=True)
    page.box((1180, 20, 1560, 56), "#f1f3f8", _LINE, 6, "search")
    page.text(1196, 38, "Search orders and products", 13, _SOFT)
    page.button((1580, 20, 1740, 56), "Last 30 days", "white", _INK, _LINE)
    page.button((1760, 20, 1888, 56), "Export", _BRAND, "white", label="export")

    figures = {
        "Revenue": f"€ {dice.randrange(120_000, 240_000):,}",
        "Orders": f"{dice.randrange(2000, 5000):,}",
        "Average order": f"€ {dice.uniform(40, 70):.2f}",
        "Conversion": f"{dice.uniform(2, 5):.1f}%",
    }
    for column, (name, value) in enumerate(figures.items()):
        x = 262 + column * 412
        page.box((x, 104, x + 390, 224), "white", _LINE, 10)
        page.text(x + 24, 134, name, 14, _SOFT)
        page.text(x + 24, 182, value, 32, _INK, bold=True, label=name.lower() * (column % 2 == 0))
        page.button((x + 292, 168, x + 366, 196), f"+{dice.uniform(1, 9):.1f}%", *_STATES["Paid"])
    _charts(page, dice)
    _orders(page, dice)
    return Case(page.image, page.truth(), seed=seed)


def _charts(page: Canvas, dice: random.Random) -> None:
    page.box((262, 246, 1290, 640), "white", _LINE, 10, "revenue chart")
    page.text(286, 278, "Revenue by day", 16, _INK, bold=True)
    for row in range(5):
        page.box((340, 320 + row * 68, 1262, 321 + row * 68), "#e9ecf2")
        page.text(326, 320 + row * 68, f"{(4 - row) * 3}k", 12, _SOFT, anchor="rm")
    for day in range(0, 30, 5):
        page.text(346 + day * 31.4, 614, f"{day + 1} Nov", 12, _SOFT, anchor="mm")
    for colour, start in (("#b9bfce", 545), (_BRAND, 500)):
        heights = itertools.accumulate((dice.uniform(-19, 12) for _ in range(29)), initial=start)
        page.line([(346 + day * 31.4, min(585, max(325, y))) for day, y in enumerate(heights)], colour, 2)
    page.box((1312, 246, 1888, 640), "white", _LINE, 10)
    page.text(1336, 278, "Sales by channel", 16, _INK, bold=True)
    lengths = sorted((dice.randrange(50, 390) for _ in range(5)), reverse=True)
    for row, name in enumerate(("Search", "Direct", "Email", "Social", "Referral")):
        y = 330 + row * 58
        page.text(1336, y + 14, name, 14, _SOFT)
        page.box(
            (1420, y, 1420 + lengths[row], y + 28), "#8d84e6", radius=4, label="top channel" * (row == 0)
        )
        page.text(1430 + lengths[row], y + 14, f"{lengths[row] / 5:.0f}k", 13, _INK)


def _orders(page: Canvas, dice: random.Random) -> None:
    page.box((262, 662, 1888, 1056), "white", _LINE, 10)
    page.text(286, 694, "Recent orders", 16, _INK, bold=True)
    columns = (286, 520, 940, 1220, 1480)
    for x, heading in zip(columns, ("ORDER", "PRODUCT", "DATE", "AMOUNT", "STATUS"), strict=True):
        page.text(x, 738, heading, 11, _SOFT, bold=True)
    products = (
        "Desk lamp",
        "Oak shelf",
        "Wool blanket",
        "Ceramic mug, set of 4",
        "Linen curtain",
        "Wall clock",
    )
    for row, product in enumerate(dice.sample(products, 5)):
        y, state = 782 + row * 48, dice.choice(list(_STATES))
        page.box((286, y - 24, 1864, y - 23), "#e9ecf2")
        cells = (
            f"#{48210 - row * 3 - dice.randrange(3)}",
            product,
            f"{30 - row} Nov 2026",
            f"€ {dice.uniform(19, 240):.2f}",
        )
        for x, cell in zip(columns, cells, strict=False):
            page.text(x, y, cell, 14, _INK, label="last order" * (row == 4 and x == columns[0]))
        page.button((1480, y - 13, 1574, y + 13), state, *_STATES[state], label="status" * (row == 2))
        page.text(1864, y, "Details", 13, _BRAND, anchor="rm")
    page.text(286, 1026, "Showing 5 of 3,482", 13, _SOFT)
    page.button((1728, 1010, 1826, 1040), "Previous", "white", _INK, "#9aa3b5")
    page.button((1834, 1010, 1864, 1040), ">", _BRAND, "white", label="next page")
