import multiprocessing
import os
import pickle
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest
from matplotlib import font_manager
from PIL import Image, ImageDraw, ImageFont

import workbench as wb
from tests.text.pages import HEIGHT, WIDTH, box_of, check, grey, image_of, item_of, pdf, shown
from tests.text.statement import write_statements
from workbench.errors import ImageError
from workbench.geometry.overlap import iou
from workbench.io.images.opening import open_image
from workbench.text import models
from workbench.text.checks import Check, OcrMissing
from workbench.text.page_reader import PageReader
from workbench.text.verify import text_at, verify_item

ROWS = {
    "number": ("INV-2024-0042", 20, 20),
    "date": ("Date 03/14/2024", 20, 35),
    "long": ("112.00", 200, 60),
    "negative": ("-47.00", 200, 75),
    "total": ("1,234.50", 200, 90),
    "again": ("1,234.50", 200, 120),
    "name": ("JOHNSON TRADING", 20, 130),
    "street": ("71 HARBOUR ROAD", 20, 142),
}
CONTENT = "".join(shown(*row) for row in ROWS.values())
BOX = {name: box_of(*row) for name, row in ROWS.items()}
BLANK = (40, 380, 140, 400)
INVISIBLE = "3 Tr"


@pytest.fixture(scope="module")
def layer():
    return pdf(CONTENT)


@pytest.fixture(scope="module")
def scan(layer):
    return open_image(grey(layer))


@pytest.fixture(params=["layer", "scan"])
def page(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def without_ocr(monkeypatch):
    monkeypatch.setattr(models, "is_installed", lambda: False)


def fits(snapped, box):
    return iou(np.array(snapped), np.array(box)) > 0.7


def drawn(text, size=24, shades=None):
    """One line in DejaVu Sans, which comes with matplotlib, and its box. `shades` makes characters pale."""
    font = ImageFont.truetype(font_manager.findfont("DejaVu Sans"), size)
    image = Image.new("L", (360, 90), 255)
    draw = ImageDraw.Draw(image)
    for at, character in enumerate(text):
        draw.text((30 + font.getlength(text[:at]), 30), character, (shades or {}).get(character, 0), font)
    return open_image(image), draw.textbbox((30, 30), text, font)


def test_right_values_are_confirmed_and_snapped(page):
    claims = [
        ("inv-2024-0042", BOX["number"]),
        ("14 March 2024", box_of("03/14/2024", 50, 35)),
        ("-47", BOX["negative"]),
        ("1234.5", BOX["total"]),
        ("Johnson Trading, 71 Harbour Road", (*BOX["name"][:2], *BOX["street"][2:])),
    ]
    checks = verify_item(
        item_of(page, *((text, np.add(box, (4, -4, 3, -3)).tolist()) for text, box in claims))
    )
    assert [each.status for each in checks] == ["match"] * 5
    assert all(fits(each.snapped, box) for each, (_, box) in zip(checks, claims, strict=True))
    assert checks[3].found == "1,234.50"


def test_wrong_values_differ(page):
    claims = [
        ("1,284.50", BOX["total"], "1,234.50"),
        ("12.00", box_of("12.00", 206, 60), "112.00"),  # The box clips the first digit.
        ("47.00", box_of("47.00", 206, 75), "-47.00"),
        ("11200", BOX["long"], "112.00"),
        ("Johnsen Trading", BOX["name"], "JOHNSON TRADING"),
        ("Approved", BLANK, ""),
    ]
    checks = verify_item(item_of(page, *((text, box) for text, box, _ in claims)))
    assert [(each.status, each.found, each.snapped) for each in checks] == [
        ("differs", found, None) for *_, found in claims
    ]


def test_a_box_on_the_wrong_row_shows_the_nearest_place_and_the_rival(page):
    moved = check(page, "1,234.50", BOX["negative"])
    assert (moved.status, moved.found, moved.others) == ("moved", "-47.00", 1)
    assert fits(moved.snapped, BOX["total"])


def test_a_value_of_two_lines_is_found_far_from_its_box(page):
    moved = check(page, "Johnson Trading 71 Harbour Road", (380, 360, 560, 400))
    assert (moved.status, moved.found) == ("moved", "")
    assert fits(moved.snapped, (*BOX["name"][:2], *BOX["street"][2:]))


def test_points(page):
    on_name = (100, 254)
    assert text_at(page, [on_name, (480, 114), (300, 420)]) == ["JOHNSON TRADING", "112.00", None]
    plain, right, wrong = verify_item(
        item_of(page, (None, on_name), ("Johnson Trading", on_name), ("112", on_name))
    )
    assert (plain.status, right.status, wrong.status) == (None, "match", "moved")
    assert plain.found == right.found == wrong.found == "JOHNSON TRADING"


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
def test_turned_and_cropped_pages(rotation, without_ocr):
    picture = pdf(
        shown("TOTAL", 100, 60) + shown("88.10", 100, 72), f"/Rotate {rotation} /CropBox [30 50 280 200]"
    )
    rows, columns = np.nonzero(grey(picture) < 128)
    ink = columns.min(), rows.min(), columns.max() + 1, rows.max() + 1
    found = check(picture, "Total 88.10", [float(edge) for edge in ink])
    assert found.status == "match"
    assert found.snapped == pytest.approx(ink, abs=1.5)


@pytest.mark.parametrize("turns", [1, 3])
def test_text_that_runs_up_or_down_an_image(turns):
    pixels = np.rot90(grey(pdf(shown("80217345", 100, 60))), turns)
    rows, columns = np.nonzero(pixels < 128)
    ink = [float(edge) for edge in (columns.min(), rows.min(), columns.max() + 1, rows.max() + 1)]
    assert fits(check(open_image(pixels), "80217345", ink).snapped, ink)


def test_light_on_dark(layer):
    assert fits(check(open_image(255 - grey(layer)), "112.00", BOX["long"]).snapped, BOX["long"])


@pytest.mark.parametrize("order", ["invisible", "under the scan"])
def test_the_old_ocr_of_a_scan_is_not_believed(layer, order):
    wrong = shown("172.00", 200, 60, INVISIBLE if order == "invisible" else "")
    picture = pdf(image_of(grey(layer)) + wrong if order == "invisible" else wrong + image_of(grey(layer)))
    checks = verify_item(item_of(picture, ("172.00", BOX["long"]), ("112.00", BOX["long"])))
    assert [each.status for each in checks] == ["differs", "match"]


@pytest.mark.parametrize("first_code", ["e000", "0100"], ids=["private use", "other letters"])
def test_a_garbled_layer_gives_way_to_the_pixels(first_code):
    assert (
        check(pdf(CONTENT, to_unicode=f"<21> <7e> <{first_code}>"), "112.00", BOX["long"]).status == "match"
    )


def test_a_layer_that_covers_only_part_of_the_page(layer, monkeypatch):
    picture = pdf(image_of(grey(layer)[100:130, 380:500], 190, 50, 60, 15) + shown("Page 1", 20, 200))
    assert check(picture, "112.00", BOX["long"]).status == "match"
    monkeypatch.setattr(models, "is_installed", lambda: False)
    unread = check(picture, "112.00", BOX["long"])
    assert unread.status == "unreadable"
    assert "OCR is not installed" in unread.reason


def test_text_that_is_painted_over_does_not_pass(without_ocr):
    picture = pdf(CONTENT + f"1 g 195 {HEIGHT - 64} 60 14 re f")
    assert check(picture, "112.00", BOX["long"]).status == "unreadable"


def test_a_value_that_was_painted_out_and_retyped():
    picture = pdf(CONTENT + f"1 g 195 {HEIGHT - 64} 60 14 re f 0 g\n" + shown("985.00", 200, 60))
    assert check(picture, "112.00", BOX["long"]).status == "differs"
    assert check(picture, "985.00", BOX["long"]).status == "match"


def test_a_faint_minus_is_not_overlooked():
    picture = pdf(shown("-", 200, 75, "0.75 g") + shown("57.00", 206, 75))
    assert check(open_image(grey(picture)), "57.00", BOX["negative"]).status != "match"


def test_a_decimal_point_that_has_vanished_is_not_overlooked():
    picture = open_image(grey(pdf(shown("915", 200, 75) + shown("49", 221, 75))))
    assert check(picture, "91549", box_of("915.49", 200, 75)).status == "unreadable"


@pytest.mark.parametrize(
    ("printed", "mark", "shade", "size"),
    [("2.13", ".", 255, 14), ("47.10", ".", 255, 12), ("-28.96", "-", 200, 14)],
)
def test_a_faded_point_or_minus_cannot_be_left_out(printed, mark, shade, size):
    without = printed.replace(mark, "")
    picture, box = drawn(printed, size, {mark: shade})
    assert check(picture, without, box).status != "match"
    picture, box = drawn(without, size)
    assert check(picture, without, box).status == "match"


def test_numbers_in_narrow_cells_do_not_run_together():
    cells = pdf(shown("303.2", 100, 60) + shown("1101", 132, 60) + f"130.7 {HEIGHT - 80} 0.8 50 re f")
    assert check(open_image(grey(cells)), "1101", box_of("1101", 132, 60)).found == "1101"


def test_letters_that_are_passed_over_do_not_join_two_numbers():
    picture, box = drawn("3ж5000")
    assert check(picture, "35000", box).status == "unreadable"


def test_a_missing_character_in_small_print_is_only_a_doubt():
    picture, box = drawn("48150", size=12)
    assert check(picture, "481.50", box).status == "unreadable"
    assert check(picture, "48950", box).status == "differs"


def test_a_script_that_the_recogniser_lacks():
    picture, box = drawn("Счёт 4711")
    assert check(picture, "Счёт 4711", box).status == "unreadable"
    assert check(picture, "Акт 4711", box).status == "unreadable"
    assert check(picture, "서울 4711", box).status == "unreadable"
    assert check(picture, "4711", box).status == "match"


def test_noise_is_unreadable_not_different():
    noise = np.random.default_rng(0).integers(0, 255, (20, 60), np.uint8).repeat(4, 0).repeat(4, 1)
    assert check(open_image(noise), "112.00", (80, 30, 160, 46)).status == "unreadable"


def test_a_box_off_the_page(layer):
    beyond = (2 * WIDTH + 10, 100, 2 * WIDTH + 80, 120)
    assert check(layer, "112.00", beyond).status == "moved"
    assert check(layer, "Nowhere", beyond).status == "unreadable"


@pytest.fixture
def readings(monkeypatch):
    """Grows by one for each strip that the recogniser is shown."""
    widths, recognise = [], models.recognise

    def counted(pixels):
        widths.append(pixels.shape[1])
        return recognise(pixels)

    monkeypatch.setattr(models, "recognise", counted)
    return widths


@pytest.fixture(scope="module")
def table():
    """Sixty numbers from 100 up, in six columns of ten."""
    cells = (shown(str(100 + at), 10 + 50 * (at // 10), 20 + 20 * (at % 10)) for at in range(60))
    return open_image(grey(pdf("".join(cells))))


def test_a_short_number_with_one_wrong_digit_is_not_sought_all_over_the_page(table, readings):
    found = check(table, "150", box_of("100", 10, 20))
    assert (found.status, found.found) == ("differs", "100")
    assert len(readings) < 20


def test_a_search_of_the_page_stops_at_the_nearest_place(table, readings):
    found = check(table, "121", box_of("100", 10, 20))
    assert found.status == "moved"
    assert fits(found.snapped, box_of("121", 110, 40))
    assert len(readings) < 60


def test_many_marks_on_one_page(page, readings):
    checks = verify_item(item_of(page, *[("112.00", BOX["long"]), ("-47.00", BOX["negative"])] * 200))
    assert {each.status for each in checks} == {"match"}
    assert len(readings) <= len(ROWS)


def test_without_ocr_only_pixels_are_refused(layer, scan, without_ocr):
    assert check(layer, "112.00", BOX["long"]).status == "match"
    assert check(layer, "Invented", BOX["long"]).status == "differs"
    assert check(scan, None, BOX["long"]) == Check("m0", None, None, None)
    with pytest.raises(OcrMissing, match=r"pip install .*\[ocr\]") as raised:
        check(scan, "112.00", BOX["long"])
    assert str(pickle.loads(pickle.dumps(raised.value))) == str(raised.value)


def test_the_cache_follows_the_file_and_the_marks(tmp_path, monkeypatch):
    path = tmp_path / "page.pdf"
    path.write_bytes(pdf(CONTENT).source)
    item = item_of(open_image(path, dpi=144), ("112.00", BOX["long"]))
    first = verify_item(item)
    with monkeypatch.context() as patch:
        patch.delattr(PageReader, "check_box")
        assert verify_item(item) == first
    assert (first[0].status, check(item.picture, "113.00", BOX["long"]).status) == ("match", "differs")
    path.write_bytes(pdf(shown("113.00", 200, 60)).source)
    assert verify_item(item)[0].status == "differs"


def test_snapped_pages_are_not_read_again_after_a_restart(tmp_path, monkeypatch):
    results, images = write_statements(tmp_path)
    wb.load(results, images=images).verify().apply(moved=True)
    monkeypatch.delattr(PageReader, "check_box")
    assert wb.load(results, images=images).verify().counts == {"match": 8, "differs": 2}


def test_a_truncated_image_is_an_error(layer, tmp_path):
    path = tmp_path / "page.png"
    Image.fromarray(grey(layer)).save(path)
    picture = open_image(path)
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(ImageError):
        check(picture, "112.00", BOX["long"])


@pytest.mark.parametrize("kind", ["threads", "processes"])
def test_executors(layer, scan, kind):
    items = [
        item_of(picture, (ROWS[name][0], BOX[name]))
        for picture in (layer, scan)
        for name in ("long", "total")
    ]
    spawn = multiprocessing.get_context("spawn")
    with ThreadPoolExecutor(4) if kind == "threads" else ProcessPoolExecutor(1, spawn) as executor:
        found = [checks[0].found for checks in executor.map(verify_item, items)]
    assert found == ["112.00", "1,234.50"] * 2


def test_a_text_layer_loads_only_what_it_needs():
    script = """
import sys
from tests.text.pages import box_of, check, pdf, shown
assert check(pdf(shown("12.00", 20, 20)), "12.00", box_of("12.00", 20, 20)).status == "match"
assert check(pdf(shown("3 May 2024", 20, 20)), "2024-05-03", box_of("3 May 2024", 20, 20)).status == "match"
assert not {"PIL", "babel", "rapidfuzz", "numpy.ma"} & set(sys.modules)
assert check(pdf(shown("12.00", 20, 20)), "13.00", box_of("12.00", 20, 20)).status == "differs"
print(sorted({"onnxruntime", "rapidocr", "cv2"} & set(sys.modules)))
"""
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    assert subprocess.check_output([sys.executable, "-c", script], env=environment, text=True).strip() == "[]"
