"""The gallery of a comparison, in JupyterLab."""

import pytest
from playwright.sync_api import expect

from tests.browser.places import on_image, wait_for_layout

CELL = """
import numpy as np, workbench as wb
def records(box):
    return [{"image": f"<i>{n}", "boxes": [{"label": "<b>", "bbox": box}]} for n in range(13)]
def run(box):
    return wb.load(records(box), lambda name: np.zeros((200, 400), np.uint8), mapped=True)
wb.compare(run([100, 50, 200, 150]), run([300, 20, 340, 60]), records([100, 50, 200, 150])).gallery()
"""


def test_both_runs_are_drawn_in_place_and_keys_page_open_and_overlay_them(lab):
    with lab.notebook(CELL) as notebook:
        root = notebook.run(0).locator(".cw-scores")
        card = root.locator(".cw-card:visible").first
        expect(card.locator("figcaption")).to_have_text(["Before: no errors", "After: 1 missed, 1 extra"])
        expect(card.locator(".cw-labels text")).to_have_text(["missed: <b>", "extra: <b>"])
        drawn = on_image(card.locator("figure").last, ".cw-marks[data-role=wrong]", (400, 200), ".cw-stage")
        assert drawn == pytest.approx([300, 20, 340, 60], abs=2)

        root.press("]")
        expect(root.locator(".cw-pager")).to_contain_text("Page 2 of 2")
        root.press("Enter")
        wait_for_layout(notebook.page)
        root.press("+")
        views = root.locator(".cw-open .cw-picture").evaluate_all(
            "all => all.map(one => one.getAttribute('viewBox'))"
        )
        assert views[0] == views[1] != "0 0 400 200"
        root.press("t")
        expect(root.locator(".cw-open .cw-stage")).to_have_count(1)
        expect(root.locator(".cw-open .cw-marks[data-role=before]")).to_have_count(1)
        root.press("Escape")
        expect(root.locator(".cw-open")).to_have_count(0)
        assert (notebook.errors, notebook.cell_count()) == ([], 1)
