"""The replay and the planner in a real JupyterLab."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.places import on_image

SETUP = "import workbench as wb; from workbench.samples import runs"
LONG = """
run = runs.browser()
run["messages"][1]["content"][0]["text"] = "<img src=x onerror='window.broken = 1'>"
run["messages"] += run["messages"][1:3] * 1000
wb.replay(run)
"""


@pytest.fixture(scope="module")
def notebook(lab):
    cells = (
        "wb.replay(runs.missed_clicks(), screen=runs.SCREEN)",
        LONG,
        "wb.plan(model='claude-opus-5-6', turns=100)",
        "run = wb.replay(runs.doubled_clicks(), screen=runs.SCREEN); run",
    )
    with lab.notebook(SETUP, *cells, "") as opened:
        opened.run(0)
        yield opened
        assert opened.errors == []


def on_screen(root, key):
    """Where a reading's mark is drawn, in the points of the simulated 1440x900 screen."""
    x1, y1, x2, y2 = on_image(root.locator(".cw-pane").first, f"[data-key='{key}']", (1440, 900), ".cw-stage")
    return (x1 + x2) / 2, (y1 + y2) / 2


def test_a_click_is_drawn_on_its_target_and_a_faulty_one_beside_it(notebook):
    root = notebook.run(1).locator(".cw-timeline")
    expect(root).to_have_attribute("data-step", "1")
    root.press("End")
    expect(root).to_have_attribute("data-step", "8")
    expect(root.locator(".cw-details")).to_contain_text("Next I will click Save.")
    expect(root.locator(".cw-details")).to_contain_text("“Save” is at or nearest to the click.")
    assert on_screen(root, "resized") == pytest.approx((1286, 790), abs=2)
    root.get_by_role("button", name="As points").click()
    assert on_screen(root, "pixel-ratio:raw") == pytest.approx((1240, 762), abs=2)
    root.press("k")
    expect(root).to_have_attribute("data-step", "7")
    expect(root.locator(".cw-note")).to_contain_text("If the executor used Claude's numbers as screen points")
    root.press("f")
    expect(root.locator(".cw-details")).to_contain_text("oversized-screenshot")
    root.press("d")
    expect(root.get_by_role("status")).to_contain_text(re.compile("^(Aligned|Undecided): "))
    assert notebook.cell_count() == 6


def test_a_long_run_lists_only_the_steps_in_view_and_words_stay_text(notebook):
    root = notebook.run(2).locator(".cw-timeline")
    root.get_by_role("option").nth(2).click()
    expect(root.locator(".cw-note")).to_contain_text('ref_1 stood for switch "Taxes"')
    root.press("f")
    expect(root.get_by_role("option", selected=True)).to_contain_text("failed")
    root.press("End")
    expect(root).to_have_attribute("data-step", "2007")
    expect(root.get_by_role("option", selected=True)).to_contain_text("2007")
    assert root.get_by_role("option").count() < 40
    expect(root.locator(".cw-details")).to_contain_text("<img src=x")
    assert root.locator("img").count() == 0


def test_a_landing_is_explained_and_the_ways_of_moving_work(notebook):
    root = notebook.run(4).locator(".cw-timeline")
    expect(root.get_by_role("option").nth(1)).to_contain_text("no change")
    expect(root.locator(".cw-pane").nth(1)).to_contain_text("from step 2")
    after = root.locator(".cw-pane .cw-stage").nth(1)
    box = after.bounding_box()
    after.click(position={"x": box["width"] * 240 / 1440, "y": box["height"] * 540 / 900})
    expect(root.get_by_role("button", name="Capture ×2")).to_have_attribute("aria-pressed", "true")
    assert notebook.evaluate("run.landed[1]") == pytest.approx((240, 540), abs=5)
    root.get_by_role("button", name="Remove the landing").click()
    expect(root.locator(".cw-details")).not_to_contain_text("missed-click")

    root.get_by_role("slider").fill("4")
    root.get_by_role("slider").press("j")
    expect(root).to_have_attribute("data-step", "5")
    root.press("g")
    root.page.keyboard.type("11\n")
    expect(root).to_have_attribute("data-step", "11")
    root.page.keyboard.type("/save click\n")
    expect(root).to_have_attribute("data-step", "15")
    expect(root.get_by_role("option")).to_have_count(2)

    root.press("1")
    root.press("Enter")
    notebook.evaluate("run.go_to(1) and None")
    expect(root).to_have_attribute("data-step", "1")
    left, top, width, height = map(float, after.locator(".cw-picture").get_attribute("viewBox").split())
    assert width < 400
    assert (left + width / 2, top + height / 2) == pytest.approx((107, 240), abs=2)


def test_the_planner_follows_its_sliders(notebook):
    root = notebook.run(3).locator(".cw-planner")
    expect(root.get_by_role("status")).to_contain_text("server-side clearing")
    expect(root.locator(".cw-plot svg")).to_be_visible()
    expect(root.locator("pre")).to_contain_text("wb.history.clearing((1280, 720)")
    root.get_by_text("Batch pruning").click()
    expect(root.locator("pre")).to_contain_text("drop_block=True")
    root.locator("input[name=turns]").fill("700")
    expect(root.get_by_role("status")).to_contain_text("No policy lasts")
    expect(root.locator(".cw-foot")).to_contain_text("700 turns")
