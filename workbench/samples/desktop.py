"""A laptop's desktop: 1440x900 points, captured at two pixels to a point."""

from __future__ import annotations

import random

from PIL import Image

from workbench.samples.canvas import Canvas
from workbench.samples.case import Case

_INK, _SOFT, _LINE, _BLUE = "#202124", "#74777d", "#c4c6cc", "#3671e3"
_APPS = ("#3d8bfd", "#34b36b", "#f2a33c", "#e2574c", "#8a63d2", "#2bb3c0", "#59606e", "#ec6aa5")
_FILES = (
    "Budget 2027.xlsx",
    "Floor plan.pdf",
    "Invoices",
    "Meeting notes.txt",
    "Photos",
    "Roadmap.key",
    "Scans",
)


def retina(seed: int = 0) -> Case:
    """A 2880x1800 capture whose `screen` is (1440, 900). Each seed moves the windows."""
    dice, desk = random.Random(seed), Canvas(1440, 900, "black", scale=2)
    sky = Image.new("RGB", (2, 2))
    sky.putdata([(34, 48, 104), (86, 70, 150), (52, 104, 150), (214, 132, 130)])
    desk.image.paste(sky.resize(desk.image.size, Image.Resampling.BILINEAR))
    desk.box((0, 0, 1440, 26), "#e4e4ee")
    desk.text(20, 13, "Editor", 13, _INK, bold=True)
    for column, name in enumerate(("File", "Edit", "View", "Window")):
        desk.text(92 + 50 * column, 13, name, 13, _INK, label="File menu" * (column == 0))
    desk.text(1424, 13, "Mon 9:30", 13, _INK, anchor="rm", label="clock")
    _files(desk, 70 + dice.randrange(40), 80 + dice.randrange(40))
    _editor(desk, 640 + dice.randrange(60), 190 + dice.randrange(40))
    desk.box((454, 822, 986, 892), "#d5d3e4", radius=18)
    for column, colour in enumerate(_APPS):
        x = 468 + column * 65
        desk.box((x, 832, x + 50, 882), colour, radius=12, label={0: "Files app", 7: "Trash"}.get(column, ""))
        desk.text(x + 25, 857, "FMNCEPST"[column], 24, "white", bold=True, anchor="mm")
    return Case(desk.image, desk.truth(), screen=(1440, 900), seed=seed)


def _window(desk: Canvas, x: int, y: int, width: int, height: int, title: str, label: str = "") -> None:
    desk.box((x, y, x + width, y + height), "white", "#8d8fa0", 10)
    desk.box((x + 1, y + 1, x + width - 1, y + 44), "#ececf0", radius=9)
    desk.box((x + 1, y + 30, x + width - 1, y + 44), "#ececf0")
    for number, colour in enumerate(("#ee6a5f", "#f5bd4f", "#61c454")):
        left = x + 16 + 21 * number
        desk.box((left, y + 16, left + 13, y + 29), colour, radius=6, label=label * (number == 0))
    desk.text(x + width / 2, y + 22, title, 13, _INK, bold=True, anchor="mm")


def _files(desk: Canvas, x: int, y: int) -> None:
    _window(desk, x, y, 680, 440, "Documents", "close window")
    desk.box((x + 1, y + 44, x + 150, y + 432), "#f4f4f7")
    for row, name in enumerate(("Recents", "Desktop", "Documents", "Downloads")):
        desk.text(x + 22, y + 74 + row * 30, name, 13, _INK, label="Downloads" * (row == 3))
    for row, name in enumerate(_FILES):
        middle = y + 76 + row * 40
        if row % 2:
            desk.box((x + 160, middle - 18, x + 668, middle + 18), "#f4f4f7", radius=5)
        desk.box((x + 174, middle - 9, x + 194, middle + 9), _LINE if "." in name else "#6db3f2", radius=3)
        desk.text(x + 208, middle, name, 13, _INK, label="Scans folder" * (name == "Scans"))
        desk.text(x + 420, middle, f"{3 + row * 4} Dec 2026", 12, _SOFT)


def _editor(desk: Canvas, x: int, y: int) -> None:
    _window(desk, x, y, 660, 530, "Meeting notes.txt")
    desk.text(x + 36, y + 90, "Planning, first quarter", 20, _INK, bold=True)
    notes = "Scan the invoices from the autumn.\nCheck the totals against the ledger.\nBook a room."
    desk.text(x + 36, y + 122, notes, 14, _INK, anchor="la")
    desk.box((x + 120, y + 250, x + 540, y + 460), "#f4f4f7", "#a9abb5", 12)
    desk.text(x + 146, y + 284, "Save changes before closing?", 15, _INK, bold=True)
    desk.box((x + 146, y + 314, x + 514, y + 344), "white", _LINE, 5, "file name")
    desk.text(x + 156, y + 329, "Meeting notes.txt", 13, _INK)
    desk.box((x + 146, y + 364, x + 162, y + 380), "white", _SOFT, 3, "checkbox")
    desk.text(x + 172, y + 372, "Keep a backup", 13, _INK)
    desk.button((x + 322, y + 408, x + 412, y + 438), "Cancel", "white", _INK, _LINE, "Cancel")
    desk.button((x + 424, y + 408, x + 514, y + 438), "Save", _BLUE, "white", label="Save")
