import itertools

import pytest
from playwright.sync_api import expect
from pytest import approx

from tests.browser.places import on_image, on_screen, screen_box, screen_boxes

HOSTILE = "<img src=x onerror=window.hacked=1>"
CELLS = (
    f"""import numpy as np, workbench as wb
page = np.full((1520, 1075), 255, np.uint8)
result = wb.show(page, {{{HOSTILE!r}: [200, 1100, 700, 1200]}}, "standard", truth=[[232, 1279, 814, 1396]])
result""",
    """corners = np.random.default_rng(0).uniform(-30, 900, (2000, 2))
boxes = [{"label": f"合計金額 {n}", "bbox": [x, y, x + 40, y + 25]} for n, (x, y) in enumerate(corners)]
display(wb.show(page, boxes[:70], "standard"), wb.show(page, boxes, "standard"))""",
    """true = np.array([[100, 100, 400, 300], [600, 1100, 1000, 1400], [500, 600, 600, 700]])
shifted = wb.show(page, true - [60, 40, 60, 40], mapped=True)
shifted""",
)


@pytest.fixture(scope="module")
def notebook(lab):
    with lab.notebook(*CELLS) as opened:
        yield opened
        assert opened.errors == []


@pytest.fixture(scope="module")
def viewer(notebook):
    root = notebook.run(0).locator(".cw-viewer")
    expect(root.locator(".cw-main .cw-marks[data-key=resized]")).to_be_attached()
    return root


def drag(root, start, end):
    mouse = root.page.mouse
    mouse.move(*on_screen(root, *start))
    mouse.down()
    mouse.move(*on_screen(root, *end), steps=3)
    mouse.up()
    expect(root.locator(".cw-main [data-key=draft]")).to_have_count(0)


def test_the_overlay_lies_on_the_true_box_and_toggles_without_the_kernel(notebook, viewer):
    true = [232.7, 1279.3, 814.4, 1395.6]
    assert on_image(viewer, "[data-key=resized]") == approx(true, abs=0.5)
    assert on_image(viewer, "[data-key=truth]") == approx([232, 1279, 814, 1396], abs=0.5)
    notebook.page.evaluate("""() => {
        window.sent = 0;
        // The view does tell the kernel what it shows, for the still picture, but waits for no answer.
        const { kernel } = jupyterapp.shell.currentWidget.sessionContext.session;
        kernel.anyMessage.connect((_, { direction, msg }) => {
            const isFromWidget = direction === "send" && msg.header.msg_type === "comm_msg";
            window.sent += isFromWidget && msg.content.data.content?.type !== "showing";
        });
    }""")
    viewer.get_by_role("button", name="Padded").click()
    assert on_image(viewer, "[data-key=padded]") == approx([232.7, 1270.5, 814.4, 1386.0], abs=0.5)
    expect(viewer.locator("tbody td")).to_have_text([HOSTILE, "9.5", "0.85"])
    viewer.press("c")
    expect(viewer.locator(".cw-main .cw-marks")).to_have_count(3)
    assert on_image(viewer, ".cw-arrows")[1::2] == approx([1386.0, 1395.6], abs=0.5)
    viewer.press("t")
    viewer.press("m")
    assert on_image(viewer, "[data-key=resized][data-role=wrong]") == approx([200, 1100, 700, 1200], abs=0.5)
    viewer.get_by_role("button", name="Unscaled").click()
    expect(viewer.locator(".cw-note:visible")).to_contain_text("The same as Resized")
    viewer.press("m")
    viewer.press("1")
    assert notebook.page.evaluate("[window.sent, window.hacked]") == [0, None]


def test_zoom_pan_and_the_magnifier_keep_the_box_in_place(viewer):
    fitted = screen_box(viewer, ".cw-main image")
    for key in ("+", "+", "ArrowDown", "ArrowRight"):
        viewer.press(key)
    zoomed = screen_box(viewer, ".cw-main image")
    assert (zoomed[2] - zoomed[0]) / (fitted[2] - fitted[0]) == approx(2.25, abs=0.01)
    for stage in (".cw-main", ".cw-side"):
        assert on_image(viewer, "[data-key=resized]", stage=stage) == approx(
            [232.7, 1279.3, 814.4, 1395.6], abs=0.5
        )
    lens = screen_box(viewer, ".cw-side image")
    assert lens[2] - lens[0] >= 1074.9
    viewer.press("0")


def test_the_pointer_in_every_space_and_what_claude_saw(viewer):
    viewer.locator(".cw-main").hover()
    for space, expected in {"original": [537.5, 760], "resized": [462, 653.5]}.items():
        text = viewer.locator(f"[data-space={space}]").text_content().removeprefix(space)
        assert [float(number) for number in text.split(",")] == approx(expected, abs=3)
    viewer.press("s")
    expect(viewer.locator(".cw-note:visible")).to_contain_text("1568 tokens shrank the image to 924x1307")
    assert on_image(viewer, ".cw-padding", (924, 1307)) == approx([0, 0, 924, 1316], abs=0.5)
    assert on_image(viewer, "[data-key=seen]", (924, 1307)) == approx([200, 1100, 700, 1200], abs=0.5)
    viewer.press("s")


def test_labels_stay_inside_and_apart_and_a_crowd_is_drawn_whole(notebook, viewer):
    viewers = notebook.run(1).locator(".cw-viewer")
    some, crowd = viewers.first, viewers.nth(1)
    expect(some.locator(".cw-labels text").first).to_contain_text("合計金額")
    image, *plates = screen_boxes(some, ".cw-main image", ".cw-labels rect")
    assert len(plates) > 30
    for plate in plates:
        assert all(image[i] - 0.1 <= plate[i] and plate[i + 2] <= image[i + 2] + 0.1 for i in (0, 1))
    for a, b in itertools.combinations(plates, 2):
        assert any(min(a[i + 2], b[i + 2]) - max(a[i], b[i]) < 0.1 for i in (0, 1))
    crowd.press("2")
    assert crowd.locator(".cw-main [data-key=padded]").get_attribute("d").count("M") == 2000


def test_dragging_two_boxes_names_the_cause_and_one_click_fixes_it(notebook, viewer):
    root = notebook.run(2).locator(".cw-viewer")
    root.get_by_role("button", name="Edit", exact=True).click()
    for x, y in ((190, 160), (740, 1210)):
        drag(root, (x, y), (x + 60, y + 40))
    root.press("d")
    expect(root.get_by_role("status")).to_contain_text("Misaligned")
    assert notebook.evaluate("shifted.boxes.tolist()")[2] == [440, 560, 540, 660]
    root.get_by_role("button", name="Apply the fix").click()
    expect(root.get_by_role("note")).to_contain_text("Fix applied: offset")
    assert notebook.evaluate("float(abs(shifted.boxes - true).max())") < 4

    root.press("d")
    expect(root.get_by_role("status")).to_contain_text("Aligned")
    root.get_by_role("button", name="Undo the fix").click()
    expect(root.get_by_role("note")).to_have_count(0)
    assert notebook.evaluate("shifted.boxes.tolist()")[2] == [440, 560, 540, 660]
