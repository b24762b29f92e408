import io
from html.parser import HTMLParser

import pytest
from PIL import Image

import workbench as wb
from tests.diagnosis import scenes
from tests.making import blank, small_batch, whole_page
from workbench.errors import InputError

HOSTILE = "<img src=x onerror=alert(1)>"


def page(batch, number=0, **query):
    gallery = batch.gallery()
    return whole_page(gallery.widget, gallery.query | query, number)


def test_pages_hold_every_item_once(tmp_path):
    batch = wb.load(*small_batch(tmp_path, 30))
    pages = [page(batch, number, view="all") for number in range(2)]
    assert [tile["index"] for each in pages for tile in each["tiles"]] == list(range(30))
    assert (pages[0]["pages"], len(pages[0]["buffers"])) == (2, 24)


def test_a_changed_or_lost_image_shows_at_once(tmp_path):
    results, images = small_batch(tmp_path, 2)
    batch = wb.load(results, images)
    page(batch)
    blank((100, 80), "black").save(images / "0.png")
    (images / "1.png").unlink()
    again = page(batch, view="all")
    assert Image.open(io.BytesIO(again["buffers"][0])).convert("L").getextrema()[1] < 5
    assert again["tiles"][1]["kind"] == "missing image"


def test_each_box_lies_inside_its_crop(tmp_path):
    blank().save(tmp_path / "a.png")
    boxes = [[0, 0, 30, 12], [400, 600, 900, 1300]]
    (tile,) = page(wb.load([{"image": "a.png", "boxes": boxes}], tmp_path, model="standard"), crops=True)[
        "tiles"
    ]
    assert [cut["row"] for cut in tile["cuts"]] == [0, 1]
    for cut, (x1, y1, x2, y2) in zip(tile["cuts"], tile["layers"][0]["marks"], strict=True):
        left, top, right, bottom = cut["window"]
        assert left <= x1 < x2 <= right
        assert top <= y1 < y2 <= bottom


def test_filters(tmp_path):
    _, images = small_batch(tmp_path, 1)
    records = [
        {"image": "0.png", "model": "high", "boxes": {"total": [1, 2, 3, 4]}},
        {"image": "0.png", "model": "standard", "boxes": {"date": [9, 9, 3, 4]}},
        {"image": "gone.png", "boxes": []},
        {"image": "0.png", "boxes": []},
    ]
    batch = wb.load(records, images)
    batch.mark(1, "bad")
    for condition, expected in [
        ({"label": "total"}, [0]),
        ({"flag": "reversed"}, [1]),
        ({"flag": True}, [1]),
        ({"problem": "missing image"}, [2]),
        ({"problem": False}, [0, 1, 3]),
        ({"empty": True}, [3]),
        ({"model": "high"}, [0]),
        ({"verdict": "bad"}, [1]),
        ({"verdict": "unreviewed"}, [0, 3]),
    ]:
        assert [tile["index"] for tile in page(batch, view="all", filters=condition)["tiles"]] == expected
        assert batch.filter(**condition).items == [batch.items[index] for index in expected]
    assert len(batch.filter(empty=False).filter(lambda result: result.boxes[0, 2] > 5)) == 1
    with pytest.raises(InputError, match="a verdict is"):
        batch.filter(verdict="fine")


class Parsed(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


def test_the_report_is_self_contained_and_keeps_labels_as_text(tmp_path):
    results, images = small_batch(tmp_path, 40, label=HOSTILE)
    (images / "0.png").unlink()
    batch = wb.load(results, images)
    sample = {item.image for item in batch.sample(0.3).items}
    outside = next(item.image for item in batch.items[1:] if item.image not in sample)
    batch.mark(outside, "bad", "</q><script>alert(2)</script>")
    report = Parsed(batch.report(tmp_path / "report.html").read_text("utf-8"))
    pictures = [attributes["src"] for tag, attributes in report.tags if tag == "img"]
    assert len(pictures) == len(sample) + 1
    assert all(source.startswith("data:image/jpeg") for source in pictures)
    assert not {"script", "link"} & {tag for tag, _ in report.tags}
    for text in (
        HOSTILE,
        "<script>alert(2)",
        repr(batch.error_rate()),
        "outside the sample",
        "the file is missing",
    ):
        assert text in report.text


def entry(tile, **changes):
    """What the browser sends for a verdict on a tile."""
    seen = tile["layers"][0]["seen"]
    return {"index": tile["index"], "seen": seen, "inForce": seen, "reading": "resized", **changes}


def test_a_damaged_image_in_the_sample_gives_way_to_another(tmp_path):
    results, images = small_batch(tmp_path, 40)
    batch = wb.load(results, images)
    size, victim = len(batch.sample(0.3)), batch.sample().items[0].image
    whole = (images / victim).read_bytes()
    start = whole.index(b"IDAT") + 8
    (images / victim).write_bytes(whole[:start] + b"\xff" * 30 + whole[start + 30 :])

    first, second = page(batch), page(batch)
    assert first["edition"] != second["edition"]  # Which makes the browser fetch the page again.
    tiles = second["tiles"]
    assert (len(tiles), victim in [tile["name"] for tile in tiles]) == (size, False)
    batch.gallery().widget.on_save([entry(tile, verdict="good") for tile in tiles], "sample")
    rate = wb.load(results, images).error_rate()
    assert (rate.met, rate.unusable, rate.population, rate.attempt) == (True, 1, 39, 1)
    (images / victim).write_bytes(whole)
    assert wb.load(results, images).error_rate().unusable == 0


def test_a_verdict_on_marks_that_a_fix_has_moved_is_refused_and_the_order_follows_the_fix(tmp_path):
    pages = [scenes.page((800, 600), seed) for seed in range(5)]
    boxes = [each.scaled((1000, 1000)) for each in pages]
    boxes[3][:2] += 90
    images = {str(number): each.pixels for number, each in enumerate(pages)}
    records = [{"id": name, "boxes": own.tolist()} for name, own in zip(images, boxes, strict=True)]
    batch = wb.load(records, images, verdicts=tmp_path / "log.sqlite")
    gallery = batch.gallery("suspicion")
    before = whole_page(gallery.widget, gallery.query)

    batch.diagnose().apply()
    assert gallery.widget.on_status(gallery.query, [])["edition"] != before["edition"]
    assert gallery.widget.on_save([entry(before["tiles"][0], verdict="good")], "all") == {
        "step": None,
        "refused": 1,
    }
    while (after := whole_page(gallery.widget, gallery.query))["scored"] < 5:
        gallery.query["serial"] += 1  # As the browser does once the scoring has finished.
    assert after["tiles"][0]["index"] == 3


def test_a_cut_off_reply_shows_its_sound_marks_and_takes_no_verdict(tmp_path):
    blank().save(tmp_path / "a.png")
    text = '[{"label": "total", "bbox": [10, 20, 30, 40]}, {"label": "date", "bbox": [50, 6'
    record = {"image": "a.png", "mapped": True, "reply": text, "assumptions": ["the page is upright"]}
    batch = wb.load([record], tmp_path)
    (tile,) = page(batch, view="all")["tiles"]
    assert (tile["kind"], tile["layers"][0]["marks"]) == ("cut off", [[10, 20, 30, 40]])
    data = batch[0].widget.data
    assert (data["problem"], list(data["assumptions"])) == (batch[0].problem, ["the page is upright"])
    assert Image.open(io.BytesIO(batch[0].widget.picture())).format == "JPEG"
    with pytest.raises(InputError, match="is unusable"):
        batch.mark(0, "good")
