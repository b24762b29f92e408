"""Editing by mouse and by keys, and what is left of it after a restart and in a saved notebook."""

import base64
import io

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect
from pytest import approx

from tests.browser.lab import VIEWPORT
from tests.browser.places import on_screen, screen_box, wait_for_layout
from tests.browser.test_viewer import drag
from tests.making import blank

CELLS = (
    "import workbench as wb\n"
    "boxes = {'total': [100, 100, 400, 300], 'date': [600, 1100, 1000, 1400]}\n"
    "result = wb.show('edited.png', boxes, mapped=True)\nresult",
    "import workbench as wb\nwb.show('damaged.png', [[100, 100, 400, 300]], mapped=True)",
)
MARKS = "[[mark.label, mark.text, *map(round, mark.numbers)] for mark in result.marks.rows()]"


@pytest.fixture(scope="module")
def notebook(lab):
    blank().save(lab.folder / "edited.png")
    with lab.notebook(*CELLS) as opened:
        yield opened
        assert opened.errors == []


@pytest.fixture
def editor(notebook, lab):
    (lab.folder / "edited.png.verdicts.sqlite").unlink(missing_ok=True)
    root = notebook.run(0).locator(".cw-viewer")
    root.get_by_role("button", name="Edit", exact=True).click()
    return root


def saved(notebook, root):
    expect(root.locator(".cw-main [data-key=draft]")).to_have_count(0)
    return notebook.evaluate(MARKS)


def test_the_mouse_moves_resizes_and_adds_but_a_slip_is_a_click(notebook, editor):
    mouse = notebook.page.mouse
    x, y = on_screen(editor, 250, 200)
    mouse.move(x, y)
    mouse.down()
    mouse.move(x + 2, y + 1)
    mouse.up()
    assert notebook.evaluate("len(result.item.edits)") == 0

    drag(editor, (250, 200), (350, 260))
    drag(editor, (1000, 1400), (900, 1300))
    editor.get_by_role("button", name="Add box").click()
    drag(editor, (300, 900), (100, 700))
    editor.get_by_role("button", name="Add point").click()
    mouse.click(*on_screen(editor, 800, 500))
    expect(editor.locator("tbody tr")).to_have_count(4)
    expected = [200, 160, 500, 360, 600, 1100, 900, 1300, 100, 700, 300, 900, 800, 500]
    assert [number for row in saved(notebook, editor) for number in row[2:]] == approx(expected, abs=3)


def test_the_keys_do_it_all_and_it_can_be_undone_after_a_restart(notebook, editor):
    keyboard = notebook.page.keyboard
    editor.locator("tbody tr").first.click()
    for key in ["Shift+ArrowRight"] * 3 + ["Alt+ArrowDown"] * 2 + ["r"]:
        editor.press(key)
    keyboard.type("sum d d\n")
    keyboard.press("v")
    keyboard.type("12.00\n")
    for key in ("j", "Delete", "p"):
        keyboard.press(key)
    expect(editor.locator("tbody tr")).to_have_count(3)
    (label, text, x1, y1, x2, y2), point = saved(notebook, editor)
    step = (x1 - 100) / 3
    assert (label, text, y1, x2, y2) == ("sum d d", "12.00", 100, 400 + 3 * step, 300 + 2 * step)
    assert step >= 1
    assert point[2:] == approx([538, 760], abs=1)

    notebook.restart()
    editor.press("z")
    expect(editor.get_by_role("alert")).to_have_text(
        "The kernel behind this view has gone. Run the cell again to go on; all that was saved is kept."
    )
    root = notebook.run(0).locator(".cw-viewer")
    for key in "ezz":
        root.press(key)
    expect(root.locator("[data-edit=deleted]")).to_have_count(0)
    assert [row[0] for row in saved(notebook, root)] == ["sum d d", "date"]


def test_every_control_is_in_sight_of_the_picture_in_a_narrow_window(notebook, editor):
    notebook.page.set_viewport_size({"width": 760, "height": 800})
    editor.press("Escape")
    notebook.page.wait_for_function("root => root.offsetWidth < 760", arg=editor.element_handle())
    wait_for_layout(notebook.page)
    editor.evaluate("root => root.scrollIntoView()")
    bottom = screen_box(editor, ".cw-main")[3]
    assert bottom < 780
    assert all(0 < button.bounding_box()["y"] < bottom for button in editor.get_by_role("button").all())
    editor.get_by_role("button", name="Labels").click()
    expect(editor.locator(".cw-main .cw-labels text")).to_have_count(0)
    width = np.diff(screen_box(editor, ".cw-main image")[::2])
    editor.get_by_role("button", name="Zoom to box").click()
    assert np.diff(screen_box(editor, ".cw-main image")[::2]) > 2 * width
    notebook.page.set_viewport_size(VIEWPORT)


def test_a_damaged_image_is_said_to_be_so_although_the_browser_draws_some_of_it(notebook, lab):
    whole = (lab.folder / "edited.png").read_bytes()
    start = whole.index(b"IDAT") + 200
    (lab.folder / "damaged.png").write_bytes(whole[:start] + b"\xff" * 30 + whole[start + 30 :])
    expect(notebook.run(1).get_by_role("alert")).to_contain_text("damaged.png: it is damaged")
    notebook.command("notebook:clear-cell-output")


def test_a_saved_notebook_reopens_with_the_latest_picture(notebook, editor):
    picture = notebook.page.locator(".jp-RenderedImage img")
    first = picture.get_attribute("src")
    expect(picture).to_be_hidden()
    editor.press("a")
    expect(picture).not_to_have_attribute("src", first)
    notebook.save_and_reopen()
    expect(picture).to_be_visible()
    expect(notebook.page.get_by_text("Run the cell again")).to_be_visible()
    expect(notebook.page.get_by_text("model not found")).to_be_attached()
    expect(notebook.page.get_by_text("model not found")).to_be_hidden()
    pixels = np.asarray(
        Image.open(io.BytesIO(base64.b64decode(picture.get_attribute("src").partition(",")[2])))
    )
    assert (np.abs(pixels.astype(int) - (0xAA, 0x33, 0x77)).sum(axis=2) < 40).sum() > 200
