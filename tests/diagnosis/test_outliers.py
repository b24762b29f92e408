"""A few images that do not fit the frame of the rest, though nothing else tells them apart."""

import json

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

import workbench as wb
from tests.diagnosis.scenes import fixed, page, scattered
from tests.making import write_lines
from workbench.cli import main
from workbench.diagnosis.verdict import diagnose

PHONE = (360, 800)
SCREENS = [page(PHONE, seed) for seed in range(12)]


def in_thousandths(positions):
    return [s.item(s.scaled((1000, 1000)) if n in positions else s.boxes) for n, s in enumerate(SCREENS)]


@pytest.mark.parametrize("wrong", [{3, 8}, set(range(12)) - {3, 8}], ids=["two wrong", "two right"])
def test_the_two_odd_images_are_named_and_only_wrong_ones_are_moved(wrong):
    items = in_thousandths(wrong)
    found = diagnose(items)
    assert (found.verdict, found.cause, found.outliers) == ("misaligned", "normalized", (3, 8))
    assert {position for position, item in enumerate(items) if found.reading_for(item)} == wrong
    for screen, item in zip(SCREENS, items, strict=True):
        assert fixed(found, item) == pytest.approx(screen.boxes)


def test_a_clean_batch_has_no_outliers():
    random = np.random.default_rng(0)
    found = diagnose([screen.item(screen.boxes + random.normal(0, 3, (8, 4))) for screen in SCREENS])
    assert (found.verdict, found.outliers) == ("aligned", ())


def test_each_outlier_gets_its_own_cause_or_none():
    items = in_thousandths({1})
    items[4] = SCREENS[4].item(SCREENS[4].boxes - [30, 55, 30, 55])
    items[9] = SCREENS[9].item(scattered(SCREENS[9].boxes, PHONE, 0)).replace(image="poor.png")
    found = diagnose(items)
    assert found.outliers == (1, 4, 9)
    causes = [reading and reading.id for reading in (found.reading_for(items[n]) for n in found.outliers)]
    assert causes == ["normalized", "offset", None]
    assert "No cause was found for poor.png." in found.explanation


def test_outliers_are_found_among_clicks():
    items = [
        s.item(points=s.centres * (0.5 if n in (2, 7) else 1), mapped=True) for n, s in enumerate(SCREENS)
    ]
    found = diagnose(items)
    assert (found.cause, found.outliers) == ("pixel-ratio", (2, 7))
    assert fixed(found, items[7]) == pytest.approx(SCREENS[7].centres)


def test_outliers_are_found_among_clicks_that_land_on_other_things():
    """Half of the halved clicks hit a word, as on a full screen, so neither image is plainly wrong."""
    items = [screen.item(points=screen.centres, mapped=True) for screen in SCREENS]
    for number in (2, 7):
        image, halved = Image.fromarray(SCREENS[number].pixels), SCREENS[number].centres / 2
        for place in halved[::2]:
            ImageDraw.Draw(image).text(place, "Help", 20, ImageFont.load_default(18), "mm")
        items[number] = SCREENS[number]._replace(pixels=np.asarray(image)).item(points=halved, mapped=True)
    found = diagnose(items)
    assert (found.cause, found.outliers) == ("pixel-ratio", (2, 7))


def test_a_few_clicks_that_suit_another_frame_are_named_but_not_moved():
    """Two clicks can land on something by luck, under one of so many readings."""
    items = [screen.item(points=screen.centres, mapped=True) for screen in SCREENS]
    items[2] = SCREENS[2].item(points=SCREENS[2].centres[:2] / 2, mapped=True)
    found = diagnose(items)
    assert (found.verdict, found.outliers, bool(found.fixes)) == ("misaligned", (2,), False)


def test_aligned_admits_that_one_image_of_wrong_clicks_could_hide():
    clicks = [screen.item(points=screen.centres) for screen in SCREENS]
    assert "one image whose clicks are off may not stand out" in diagnose(clicks).explanation
    assert "stand out" not in diagnose(in_thousandths(set())).explanation


def test_the_same_numbers_on_another_image_are_not_moved_with_an_outlier():
    """The second image shows the first one's content 40 px lower, and has the same reply."""
    lower = SCREENS[0]._replace(pixels=np.roll(SCREENS[0].pixels, 40, axis=0))
    items = [lower.item(SCREENS[0].boxes), *(screen.item(screen.boxes) for screen in SCREENS[:5])]
    found = diagnose(items)
    assert [found.reading_for(item) is not None for item in items] == [True] + [False] * 5


def large_batch(count, wrong):
    random, items = np.random.default_rng(0), []
    for position in range(count):
        screen = SCREENS[position % 12]
        boxes = screen.boxes + random.normal(0, 1, (8, 4))
        items.append(screen.item(boxes * 1000 / np.tile(PHONE, 2) if position in wrong else boxes))
    return items


def test_the_range_of_the_numbers_picks_out_three_images_among_thousands():
    found = diagnose(large_batch(2000, {17, 800, 1999}), sample=30)
    assert found.outliers == (17, 800, 1999)


def test_in_a_mixed_batch_images_that_were_not_read_are_not_moved():
    right = set(range(0, 200, 10))
    items = large_batch(200, set(range(200)) - right)
    found = diagnose(items, sample=30)
    moved = {position for position, item in enumerate(items) if found.reading_for(item)}
    assert moved
    assert not moved & right
    assert "170 more were not read, and are left alone; sample=200 reads them all." in found.explanation


def test_aligned_says_how_many_were_read_and_what_could_still_be_off():
    # 0.78 ** 12 is 0.0507, and 0.77 ** 12 is 0.0434.
    explanation = diagnose(large_batch(500, ())).explanation
    assert "12 of 500 images were read, so up to 23% of the images could still be off" in explanation


def test_check_lists_the_outliers_and_a_saved_fix_moves_only_them(tmp_path, capsys):
    records = []
    for position, (screen, item) in enumerate(zip(SCREENS[:6], in_thousandths({4}), strict=False)):
        Image.fromarray(screen.pixels).save(tmp_path / f"{position}.png")
        records.append({"image": f"{position}.png", "boxes": item.marks.tolist()})
    results = write_lines(tmp_path / "results.jsonl", records)

    assert main(["check", str(results), "--images", str(tmp_path), "--json"]) == 1
    printed = json.loads(capsys.readouterr().out)
    assert (printed["outliers"], printed["also"]) == ([4], [])
    assert [item["cause"] for item in printed["items"]] == [None] * 4 + ["normalized", None]

    diagnosis = wb.load(results, tmp_path).diagnose()
    assert diagnosis.outliers == (4,)
    diagnosis.apply()
    batch = wb.load(results, tmp_path)
    for screen, result in zip(SCREENS, batch, strict=False):
        assert np.asarray(result.boxes) == pytest.approx(screen.boxes)
    assert batch.diagnose().verdict == "aligned"
