import itertools

import pytest
from playwright.sync_api import expect

import workbench as wb
from tests.browser.keys import press, wait_for_tiles
from tests.browser.places import on_image
from tests.browser.test_viewer import HOSTILE
from tests.making import A4, small_batch

CELLS = (
    "batch = wb.load('review/results.jsonl', 'review/images', verdicts=log)\nbatch.gallery(view)",
    "import workbench as wb",
    """import concurrent.futures, threading
class Held(concurrent.futures.ThreadPoolExecutor):
    def submit(self, draw, item):
        return super().submit(lambda: (item.image in ("0.png", "1.png") or release.wait(60)) and draw(item))
release = threading.Event()
wb.load('review/results.jsonl', 'review/images', verdicts=log, executor=Held(1)).gallery('all')""",
)
HELD = 2
"""The cell whose gallery gets only two tiles until `release` is set."""
IN_VIEW = 8
"""Two rows of four fit in the gallery, in a window of 1280x1000."""

_numbers = itertools.count()


@pytest.fixture(scope="module")
def notebook(lab):
    _, images = small_batch(lab.folder / "review", 30, HOSTILE, (200, 1100, 700, 1200), A4)
    (images / "29.png").unlink()
    with lab.notebook(*CELLS) as opened:
        opened.run(1)
        yield opened
        assert opened.errors == []
        assert opened.page.evaluate("window.hacked") is None


@pytest.fixture
def log(lab):
    return lab.folder / f"{next(_numbers)}.sqlite"


@pytest.fixture
def other(notebook, lab, log):
    """The same batch and log in another process, as in a second notebook."""
    return wb.load(lab.folder / "review/results.jsonl", lab.folder / "review/images", verdicts=log)


def gallery(notebook, log, view="all", cell=0):
    notebook.evaluate(f"globals().update(log={str(log)!r}, view={view!r})")
    root = notebook.run(cell).locator(".cw-gallery")
    expect(root.locator(".cw-rate p")).to_be_attached()
    root.evaluate("root => (root.scrollIntoView(), root.focus())")
    if cell != HELD:
        wait_for_tiles(root)
    return root


def tile(root, index):
    return root.locator(f".cw-tile[data-index='{index}']")


def verdicts(batch):
    return [row.verdict for row in batch.rows()]


def test_a_review_by_keyboard_survives_a_restart_and_goes_on_where_it_stopped(notebook, log, other):
    root = gallery(notebook, log)
    press(root, "x", "i", "i", "0", "0", "Shift+V", "y", "r", "g", "b", "u", "b", "z")
    expect(root.get_by_role("log")).to_have_text("Undid “bad” on 3.png.")
    press(root, "ArrowLeft", "n")
    assert root.get_by_label("Note").bounding_box()["width"] > 600
    notebook.page.keyboard.type("a good box, d d x\n")
    expect(tile(root, 2)).to_contain_text("a good box, d d x")
    assert notebook.cell_count() == len(CELLS)

    notebook.restart()
    notebook.run(1)
    root = gallery(notebook, log)
    assert verdicts(other)[:4] == ["good", "bad", "unsure", None]
    expect(tile(root, 2)).to_contain_text("a good box, d d x")
    expect(tile(root, 3)).to_have_attribute("aria-selected", "true")


def test_accepting_takes_only_what_was_in_view_and_a_double_click_is_one(notebook, log, other):
    root = gallery(notebook, log)
    # All at once in the page, so that a slow machine cannot make it look like a second, deliberate key.
    root.get_by_role("button", name="Accept the rest").evaluate("""button => {
        for (const detail of [1, 2]) button.dispatchEvent(new MouseEvent("click", { detail, bubbles: true }));
        button.closest(".cw-root").dispatchEvent(new KeyboardEvent("keydown", { key: "a", bubbles: true }));
    }""")
    expect(root.locator("[data-verdict=saving]")).to_have_count(0)
    expect(root.locator(".cw-rate")).to_contain_text("good")
    assert verdicts(other) == ["good"] * IN_VIEW + [None] * (30 - IN_VIEW)
    for _ in range(3):
        wait_for_tiles(root)
        notebook.page.wait_for_timeout(800)
        expect(root.get_by_role("log").filter(has_text="Done")).to_have_count(0)
        press(root, "a")
    expect(root.get_by_role("log")).to_contain_text("Done")
    assert verdicts(other) == ["good"] * 29 + [None]


def test_tiles_show_as_they_are_ready_and_the_others_take_no_verdict(notebook, log, other):
    root = gallery(notebook, log, cell=HELD)
    expect(root.locator(".cw-tile:has(image)")).to_have_count(2)
    expect(root.locator(".cw-tile")).to_have_count(24)
    for key in ("b", "a", "b"):
        notebook.page.keyboard.press(key)
    expect(root.get_by_role("log")).to_contain_text("Accepted 1 item. 22 more")
    expect(tile(root, 1)).to_have_attribute("data-verdict", "good")
    notebook.evaluate("release.set()")
    expect(root.locator(".cw-tile:has(image)")).to_have_count(24)
    assert verdicts(other) == ["bad", "good"] + [None] * 28


def test_a_second_notebooks_verdicts_show_are_skipped_and_are_not_undone(notebook, log, other):
    root = gallery(notebook, log)
    for position in (1, 2, 3):
        other.mark(position, "bad", "from the other notebook")
    expect(tile(root, 3)).to_contain_text("Bad")
    press(root, "a")
    other.mark(4, "unsure")
    assert verdicts(other)[:6] == ["good", "bad", "bad", "bad", "unsure", "good"]
    press(root, "z")
    expect(root.get_by_role("log")).to_contain_text("Undid")
    press(root, "z")
    expect(root.get_by_role("log")).to_contain_text("nothing of yours")
    assert [row[1:3] for row in other.rows()][:6] == [
        (None, ""),
        *[("bad", "from the other notebook")] * 3,
        ("unsure", ""),
        (None, ""),
    ]


def test_the_gallery_follows_a_plan_and_an_edit_from_elsewhere(notebook, log, other):
    root = gallery(notebook, log, "sample")
    sample = [int(item.image.removesuffix(".png")) for item in other.sample(0.5).items]
    expect(root.locator(".cw-tile")).to_have_count(len(sample))
    other.sample()[1].correct(0, [10, 10, 500, 500])
    expect(tile(root, sample[1])).to_contain_text("Edited")
    expect(tile(root, sample[1]).locator("[data-key=edits]")).to_be_attached()
    press(root, "g")
    expect(root.locator(".cw-rate")).to_contain_text("1 good, 1 bad")


def test_undo_and_the_crops_keep_the_item_in_sight(notebook, log, other):
    root = gallery(notebook, log)
    press(root, "]", "l", "b", "m")
    expect(tile(root, 26).locator("figcaption")).to_have_text(HOSTILE)
    expect(tile(root, 26)).to_have_attribute("aria-selected", "true")
    root.get_by_label("Filter by problem").select_option("missing image")
    expect(root.locator(".cw-tile")).to_have_count(1)
    press(root, "z")
    expect(tile(root, 25)).to_have_attribute("aria-selected", "true")
    expect(tile(root, 25)).to_be_in_viewport()
    assert not any(verdicts(other))


def test_the_last_item_says_what_is_left(notebook, log):
    root = gallery(notebook, log)
    press(root, "]", *["g"] * 6)
    root.get_by_role("button", name="Go to the first without one").click()
    expect(tile(root, 0)).to_have_attribute("aria-selected", "true")


def test_the_reading_applies_to_the_whole_page_and_its_verdicts_do_not_count(notebook, log, other):
    root = gallery(notebook, log)
    press(root, "t")
    expect(root.locator(".cw-tile [data-key=padded]")).to_have_count(24)
    assert on_image(tile(root, 0), "[data-key=padded]", stage=".cw-stage")[3] == pytest.approx(1386, abs=1)
    press(root, "u")
    expect(tile(root, 0)).to_have_attribute("data-verdict", "unsure")
    assert not any(verdicts(other))
    press(root, "t")
    expect(tile(root, 0)).to_have_attribute("data-verdict", "")


def test_an_item_is_edited_and_judged_in_the_viewer(notebook, log, other):
    root = gallery(notebook, log)
    press(root, "e")
    expect(root.locator(".cw-editor")).to_be_visible()
    assert on_image(root, "[data-key=resized]")[3] == pytest.approx(1395.6, abs=0.5)
    press(root, "Shift+ArrowUp", "b")
    expect(root.locator(".cw-opened .cw-name")).to_contain_text("1.png")
    press(root, "Escape")
    expect(tile(root, 0)).to_contain_text("Edited✕ Bad")
    assert other[0].boxes[0, 3] < 1395
    press(root, "z", "z")
    expect(tile(root, 0)).to_have_attribute("data-verdict", "")


def test_a_failed_save_shows_and_can_be_tried_again(notebook, lab):
    (lab.folder / "blocked").touch()
    root = gallery(notebook, lab.folder / "blocked/v.sqlite", "sample")
    press(root, "g")
    expect(root.get_by_role("alert")).to_contain_text("cannot save to")
    expect(root.locator(".cw-tile").first).to_contain_text("Not saved")
    (lab.folder / "blocked").unlink()
    root.get_by_role("button", name="Try again").click()
    expect(root.locator(".cw-tile").first).to_contain_text("Good")
    expect(root.locator(".cw-rate")).to_contain_text("1 good")
    expect(root.get_by_role("alert")).to_have_count(0)


def test_suspicion_gives_its_reason_in_full_on_the_tile_and_in_the_viewer(notebook, log):
    root = gallery(notebook, log, "suspicion")
    expect(root.locator(".cw-notice")).to_contain_text("Worst first")
    reason = root.locator(".cw-remark p").first
    expect(reason).to_contain_text("its sides lie on a blank area")
    assert reason.evaluate("p => p.scrollHeight <= p.clientHeight && p.scrollWidth <= p.clientWidth")
    press(root, "Enter")
    expect(root.locator(".cw-magnifier")).to_contain_text("its sides lie on a blank area")
