"""An invoice, as an office scanner delivers an A4 page at 130 dpi."""

from __future__ import annotations

import random

import numpy as np
from PIL import Image, ImageFilter

from workbench.samples.canvas import Canvas
from workbench.samples.case import Case

_FIRMS = ("Example Paper Co.", "Sample Print Works", "Specimen Supplies", "Placeholder Press")
_GOODS = (
    ("Copy paper, A4, 80 g, box", 24.90),
    ("Envelopes, C5, window", 18.40),
    ("Toner cartridge, black", 86.00),
    ("Archive boxes, pack of 10", 31.50),
    ("Label rolls, 57 x 32 mm", 12.75),
    ("Ring binders, blue", 3.95),
    ("Laminating pouches", 14.20),
    ("Whiteboard markers, set", 9.60),
    ("Delivery, next day", 15.00),
)
_GREY = "#5a5a5a"


def a4(seed: int = 0) -> Case:
    """A 1075x1520 scan. Each seed gives another invoice."""
    dice, page = random.Random(seed), Canvas(1075, 1520, "#fcfbf7")
    left, right = 96 + dice.randrange(-12, 12), 980 + dice.randrange(-12, 12)
    accent = dice.choice(("#2f4858", "#33435e", "#3d4a3a"))
    page.box((left, 92, left + 64, 156), accent, radius=10, label="logo")
    firm = dice.choice(_FIRMS)
    page.text(left + 32, 124, firm[0], 38, "#fcfbf7", bold=True, anchor="mm")
    page.text(left + 82, 112, firm, 25, bold=True)
    page.text(left + 82, 143, "12 Example Street, Sampleton", 15, _GREY)
    page.text(right, 118, "INVOICE", 42, accent, bold=True, anchor="rm", label="title")
    page.box((left, 190, right, 192), accent)

    top = 250 + dice.randrange(30)
    page.text(left, top, "BILL TO", 13, _GREY, bold=True)
    address = f"Demo Trading Ltd\nAccounts Payable\n{dice.randrange(2, 90)} Test Road\nMocktown"
    page.text(left, top + 22, address, 18, anchor="la", label="address")
    day = dice.randrange(1, 28)
    fields = {
        "Invoice no.": f"2026-{dice.randrange(1000, 9999)}",
        "Date": f"{day} Oct 2026",
        "Due": f"{day} Nov 2026",
    }
    for row, (name, value) in enumerate(fields.items()):
        page.text(right - 330, top + 8 + row * 44, name, 16, _GREY)
        page.text(
            right, top + 8 + row * 44, value, 18, anchor="rm", label=name.lower().replace("no.", "number")
        )

    y, net = _table(page, dice, left, right, top + 200, accent)
    for row, (name, amount) in enumerate({"Subtotal": net, "VAT 20%": net * 0.2}.items()):
        page.text(right - 330, y + 50 + row * 42, name, 17, _GREY)
        page.text(
            right - 14, y + 50 + row * 42, f"{amount:,.2f}", 18, anchor="rm", label=name.split()[0].lower()
        )
    page.box((right - 330, y + 122, right, y + 123), _GREY)
    page.text(right - 330, y + 156, "Total due", 20, bold=True)
    page.text(right - 14, y + 156, f"€ {net * 1.2:,.2f}", 24, bold=True, anchor="rm", label="total")
    page.box((left, y + 70, left + 210, y + 144), None, "#a33a3a", 8, "stamp")
    page.text(left + 105, y + 107, "RECEIVED", 27, "#a33a3a", bold=True, anchor="mm")
    _footer(page, dice, left, right)
    return Case(_scanned(page.image, seed), page.truth(), seed=seed, texts=page.texts)


def _table(
    page: Canvas, dice: random.Random, left: int, right: int, top: int, accent: str
) -> tuple[int, float]:
    columns = (right - 330, right - 170, right - 14)
    page.box((left, top, right, top + 44), accent)
    page.text(left + 14, top + 22, "Description", 16, "white", bold=True)
    for x, heading in zip(columns, ("Qty", "Unit price", "Amount"), strict=True):
        page.text(x, top + 22, heading, 16, "white", bold=True, anchor="rm")
    y, net = top + 44, 0.0
    for name, price in dice.sample(_GOODS, dice.randrange(6, 10)):
        quantity = dice.randrange(1, 14)
        page.text(left + 14, y + 26, name, 17)
        for x, cell in zip(columns, (str(quantity), f"{price:.2f}", f"{quantity * price:,.2f}"), strict=True):
            page.text(x, y + 26, cell, 17, anchor="rm")
        y, net = y + 52, net + quantity * price
        page.box((left, y - 1, right, y), "#b5b5b0")
    page.box((left, top, right, y), None, "#77776f", label="line items")
    return y, net


def _footer(page: Canvas, dice: random.Random, left: int, right: int) -> None:
    page.text(left, 1296, "Payment within 30 days to", 15, _GREY)
    account = "XX00 " + " ".join(str(dice.randrange(1000, 9999)) for _ in range(4))
    page.text(left, 1338, account, 18, label="account")
    x = start = right - 250
    while x < right - 8:
        page.box((x, 1290, end := x + dice.choice((2, 2, 3, 5)), 1350), "#222222")
        x = end + dice.choice((2, 3, 5))
    page.mark("barcode", (start, 1290, end, 1350))
    page.box((left, 1404, right, 1405), "#b5b5b0")
    page.text(left, 1444, "A specimen. Nothing on this page is real.", 13, _GREY)
    page.text(right, 1444, "Page 1 of 1", 14, anchor="rm", label="page number")


def _scanned(image: Image.Image, seed: int) -> Image.Image:
    """Soft focus, grain, dust and the shadow of the lid. Nothing moves, so the truth still holds."""
    noise = np.random.default_rng(seed)
    pixels = np.asarray(image.filter(ImageFilter.GaussianBlur(0.55)))
    height, width = pixels.shape[:2]
    shadow = (34 * np.exp(-np.arange(width) / 14) + np.linspace(0, 7, height)[:, None]).astype(np.int16)
    shadow += noise.integers(0, 7, (height, width), np.int16)
    shadow[noise.integers(0, height, 90), noise.integers(0, width, 90)] += 110
    darkening = np.dstack([shadow.astype(np.uint8)] * 3)
    return Image.fromarray(pixels - np.minimum(pixels, darkening))
