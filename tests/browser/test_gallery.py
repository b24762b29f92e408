import pytest
from playwright.sync_api import expect

from tests.browser.test_viewer import HOSTILE, on_image
from tests.making import A4, small_batch

CELLS = (
    "import workbench as wb\nbatch = wb.load('review/results.jsonl', 'review/images')",
    "batch.gallery('all')",
    "wb.load('review/results.jsonl', 'review/images', verdicts='blocked/v.sqlite').gallery()",
    "batch.gallery('suspicion')",
)
SAID = "[[row.verdict, row.note] for row in batch.rows()]"


@pytest.fixture(scope="module")
def notebook(lab):
    _, images = small_batch(lab.folder / "review", 30, HOSTILE, (200, 1100, 700, 1200), A4)
    (images / "5.png").unlink()
    (lab.folder / "blocked").touch()
    with lab.notebook(*CELLS) as opened:
        opened.run(0)
        yield opened
        assert opened.errors == []
        assert opened.page.evaluate("window.hacked") is None


def gallery(notebook, cell):
    root = notebook.run(cell).locator(".cw-gallery")
    expect(root.locator(".cw-tile").first).to_be_visible()
    root.focus()
    return root


def tile(root, index):
    return root.locator(f".cw-tile[data-index='{index}']")


def settled(root):
    expect(root).not_to_have_attribute("aria-busy", "true")
    expect(root.locator("[data-verdict=saving]")).to_have_count(0)


def test_a_page_reviewed_by_keyboard_survives_a_restart(notebook):
    root, keyboard = gallery(notebook, 1), notebook.page.keyboard
    for key in ["x", "i", "i", "0", "0", "Shift+V", "y", "r", "g", "b", "u", "b", "z", "ArrowLeft", "n"]:
        keyboard.press(key)
    keyboard.type("a good box, d d x")
    keyboard.press("Enter")
    keyboard.press("a")
    expect(root.locator(".cw-pager")).to_contain_text("Page 2 of 2")
    keyboard.press("b")
    expect(tile(root, 24)).to_contain_text("Bad")
    settled(root)
    assert notebook.cell_count() == len(CELLS)

    notebook.restart()
    notebook.run(0)
    expected = [["good", ""]] * 24 + [["bad", ""]] + [[None, ""]] * 5
    expected[1:6] = ["bad", ""], ["unsure", "a good box, d d x"], ["good", ""], ["good", ""], [None, ""]
    assert notebook.evaluate(SAID) == expected
    root = gallery(notebook, 1)
    expect(root.locator(".cw-tile[data-verdict=good]")).to_have_count(21)
    expect(tile(root, 2)).to_contain_text("a good box, d d x")
    expect(tile(root, 5)).to_contain_text("the file is missing")


def test_the_reading_applies_to_the_whole_page_and_its_verdicts_do_not_count(notebook):
    root = gallery(notebook, 1)
    root.press("t")
    expect(root.locator(".cw-tile [data-key=padded]")).to_have_count(23)
    assert on_image(tile(root, 0), "[data-key=padded]", stage=".cw-stage")[3] == pytest.approx(1386, abs=1)
    before = notebook.evaluate(SAID)
    root.press("u")
    expect(tile(root, 0)).to_have_attribute("data-verdict", "unsure")
    assert notebook.evaluate(SAID) == before
    root.press("t")
    expect(tile(root, 0)).to_have_attribute("data-verdict", before[0][0] or "")


def test_crops_filters_and_the_viewer(notebook):
    root = gallery(notebook, 1)
    root.press("m")
    expect(tile(root, 0).locator("figcaption")).to_have_text(HOSTILE)
    root.press("Enter")
    expect(root.locator(".cw-main [data-key=resized]")).to_be_attached()
    assert on_image(root, "[data-key=resized]")[3] == pytest.approx(1395.6, abs=0.5)
    root.press("Escape")
    root.get_by_label("Filter by problem").select_option("missing image")
    expect(root.locator(".cw-tile")).to_have_count(1)


def test_a_failed_save_shows_and_can_be_tried_again(notebook, lab):
    root = gallery(notebook, 2)
    root.press("g")
    expect(root.get_by_role("alert")).to_contain_text("cannot save to")
    expect(root.locator(".cw-tile").first).to_contain_text("Not saved")
    (lab.folder / "blocked").unlink()
    root.get_by_role("button", name="Try again").click()
    expect(root.locator(".cw-tile").first).to_contain_text("Good")
    expect(root.locator(".cw-rate")).to_contain_text("1 good")
    expect(root.get_by_role("alert")).to_have_count(0)


def test_suspicion_fills_in_the_background(notebook):
    root = gallery(notebook, 3)
    expect(root.locator(".cw-notice")).to_contain_text("Worst first")
    expect(root.locator(".cw-remark").first).not_to_contain_text("1075x1520")
