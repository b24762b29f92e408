"""Soft things on a textured ground, whose boxes follow no outline."""

from functools import cache

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from tests.diagnosis.scenes import Page, fixed, page, scattered
from workbench.diagnosis.evidence.patches import CELLS, Patches
from workbench.diagnosis.evidence.working_image import WorkingImage
from workbench.diagnosis.suspicion import suspicion
from workbench.diagnosis.verdict import diagnose

SIZE = (800, 600)


def ground(random):
    tones = random.normal((120, 130, 100), 14, (30, 40, 3)).astype(np.uint8)
    return Image.fromarray(tones).resize(SIZE, Image.Resampling.BICUBIC)


@cache
def blobs():
    random = np.random.default_rng(0)
    image, boxes = ground(random), []
    for row, column in np.ndindex(2, 4):
        corner = np.array([30 + 190 * column, 40 + 280 * row]) + random.uniform(0, (50, 120))
        boxes.append(np.hstack([corner, corner + random.uniform(70, 125, 2)]).round())
        ImageDraw.Draw(image).ellipse(boxes[-1].tolist(), tuple(random.integers(60, 200, 3).tolist()))
    return Page(np.asarray(image.filter(ImageFilter.GaussianBlur(4))), np.array(boxes))


def test_right_boxes_are_aligned_and_the_claim_is_limited():
    assert WorkingImage.of(blobs().pixels).printed == 0
    found = diagnose([blobs().item(blobs().boxes)])
    assert found.verdict == "aligned"
    assert "could go unseen" in found.explanation


def test_a_wrong_unit_is_named_and_fixed():
    item = blobs().item(blobs().scaled((1000, 1000)))
    found = diagnose([item])
    assert found.cause == "normalized"
    assert fixed(found, item) == pytest.approx(blobs().boxes, abs=0.5)


def test_moved_boxes_are_the_most_suspect():
    boxes = blobs().boxes.copy()
    boxes[[1, 6]] += [[45, 0, 45, 0], [0, -50, 0, -50]]
    scores = np.array(suspicion(blobs().item(boxes)).boxes)
    assert np.flatnonzero(scores > 0.5).tolist() == [1, 6]


def test_lines_of_text_on_a_photograph_show_a_small_fault():
    random, font = np.random.default_rng(1), ImageFont.load_default(20)
    image, places = ground(random), np.column_stack([random.uniform(40, 600, 8), np.arange(8) * 67 + 50])
    draw = ImageDraw.Draw(image)
    for place in places:
        draw.text(place, "Open until 18:00", (170, 180, 150), font)
    sign = Page(np.asarray(image), np.array([draw.textbbox(at, "Open until 18:00", font) for at in places]))
    assert WorkingImage.of(sign.pixels).printed < 0.5
    assert (
        diagnose([sign.item(sign.boxes * np.tile([800 / 812, 600 / 616], 2), mapped=True)]).cause == "padded"
    )


def test_a_faded_and_grainy_page_is_no_photograph():
    grain = np.random.default_rng(0).normal(0, 6, SIZE[::-1])
    faded = page(SIZE, count=12).pixels * 0.15 + np.linspace(150, 190, SIZE[0]) + grain
    assert WorkingImage.of(np.dstack([faded.astype(np.uint8)] * 3)).printed == 1


def test_a_photograph_of_fine_texture_is_no_page():
    grass = np.random.default_rng(0).normal(120, 35, (100, 133)).clip(0, 255).astype(np.uint8)
    assert WorkingImage.of(np.asarray(Image.fromarray(grass).resize(SIZE).convert("RGB"))).printed == 0


def test_random_boxes_on_one_photograph_of_several_are_an_outlier():
    scenes = [Page(blobs().pixels[..., order], blobs().boxes) for order in ([0, 1, 2], [2, 1, 0], [1, 0, 2])]
    items = [scene.item(scene.boxes) for scene in scenes]
    items.append(blobs().item(scattered(blobs().boxes, SIZE, 2)))
    found = diagnose(items)
    assert (found.verdict, found.outliers, bool(found.fixes)) == ("misaligned", (3,), False)


def test_a_patch_has_its_box_in_the_middle_and_marks_what_is_off_the_image():
    pixels = np.zeros((200, 200, 3), np.uint8)
    pixels[0:72, 100:172] = 200
    (patch,) = Patches(pixels, np.array([200, 200])).of(np.array([[100.0, 0, 172, 72]]))
    # The box and its slack span 96 px, so the patch spans 144, and each cell 4.5.
    is_inside = (np.arange(CELLS) >= 8) & (np.arange(CELLS) < 24)
    assert np.array_equal(patch[8:, :30, 0] > 0, np.outer(is_inside, is_inside)[8:, :30])
    assert np.flatnonzero(patch[:, 16, 4]).tolist() == list(range(8))
    assert np.flatnonzero(patch[16, :, 4]).tolist() == [30, 31]
