import csv
import errno
import io
import json
import os
import sqlite3
from contextlib import closing

import numpy as np
import pytest
import supervision
import yaml
from matplotlib.figure import Figure
from PIL import Image
from pycocotools.coco import COCO
from pytest import approx

import workbench as wb
from tests.making import blank, small_batch, succeeded, with_blocks, write_lines
from workbench.errors import InputError, StorageError
from workbench.io.cache import Cache, cache_folder
from workbench.io.datasets.export import FORMATS

LABELS = ["=1+1", "合計: \"due\", 'now'"]
BOXES = [[0, 0, 537.5, 760], [537.5, 760, 1075, 1520]]


@pytest.fixture
def batch(tmp_path):
    (images := tmp_path / "images").mkdir()
    blank().save(images / "scan.png")
    blank((2880, 1800)).save(images / "desk.png")
    raw = [[0, 0, 462, 653.5], [1000, 1400, 462, 653.5]]
    clicks = [{"label": "Save", "point": [1210, 756]}, {"label": "Gone", "point": [2500, 10]}]
    records = [
        {
            "image": "scan.png",
            "model": "standard",
            "boxes": [{"label": n, "bbox": b} for n, b in zip(LABELS, raw, strict=True)],
        },
        {"image": "gone.png", "id": "g", "boxes": []},
        {"image": "desk.png", "model": "high", "screen": [1440, 900], "points": clicks},
    ]
    loaded = wb.load(write_lines(tmp_path / "results.jsonl", records), images)
    loaded.mark(0, "bad", "@see me")
    return loaded


def test_records(batch, tmp_path):
    scan, gone, desk = map(json.loads, batch.export(tmp_path / "out.jsonl").read_text("utf-8").splitlines())
    assert (scan["mapped"], scan["size"], scan["problem"], scan["verdict"]) == (
        True,
        [1075, 1520],
        None,
        "bad",
    )
    assert [(box["bbox"], box["flags"]) for box in scan["boxes"]] == [
        (BOXES[0], []),
        (BOXES[1], ["out-of-bounds", "reversed"]),
    ]
    assert (gone["id"], gone["size"], gone["boxes"]) == ("g", None, [])
    assert "missing" in gone["problem"]
    assert desk["points"][0] == {
        "id": "m0",
        "label": "Save",
        "point": [1440, 900],
        "flags": [],
        "screen_point": [720, 450],
    }
    assert (desk["points"][1]["flags"], desk["points"][1]["screen_point"]) == (["out-of-bounds"], None)


@pytest.mark.parametrize("name", ["out.jsonl", "out.csv"])
def test_an_export_loads_again_and_is_not_scaled_twice(batch, tmp_path, name):
    again = wb.load(
        batch.export(tmp_path / name), tmp_path / "images", verdicts=tmp_path / "results.verdicts.sqlite"
    )
    assert (again[0].boxes.tolist(), again[0].boxes.labels) == (BOXES, LABELS)
    assert again[1].problem == batch[1].problem
    assert (again[2].points.tolist()[0], again[2].framing.screen) == ([1440, 900], (1440, 900))
    assert len(again.filter(verdict="bad")) == 1


def test_half_a_surrogate_pair_does_not_stop_an_export(tmp_path):
    _, images = small_batch(tmp_path, 1)
    batch = wb.load([succeeded("0", model="claude-\ud800pus-5")], images)
    record = json.loads(batch.export(tmp_path / "out.jsonl").read_text("utf-8"))
    assert record["model"] == "claude-\\ud800pus-5"
    assert "cannot tell the resolution tier" in record["problem"]


def test_csv_keeps_formulas_as_text(batch, tmp_path):
    with batch.export(tmp_path / "out.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    assert list(rows[0])[:6] == ["image", "label", "x1", "y1", "x2", "y2"]
    assert (rows[0]["label"], rows[0]["note"], rows[1]["label"], len(rows)) == (
        "'=1+1",
        "'@see me",
        LABELS[1],
        5,
    )


def test_pandas(batch):
    frame = batch.to_pandas()
    assert frame["item"].tolist() == [0, 0, 1, 2, 2]
    assert frame[["x1", "y1", "x2", "y2"]][:2].to_numpy().tolist() == BOXES
    assert frame["problem"].notna().tolist() == [False, False, True, False, False]
    assert (frame["label"][0], frame["screen_x"][3], frame["verdict"][1]) == ("=1+1", 720, "bad")
    assert list(batch[:0].to_pandas().columns) == list(frame.columns)


def test_pandas_has_nan_for_the_details_of_bare_boxes_beside_an_item_with_details(tmp_path):
    blank((100, 100)).save(tmp_path / "a.png")
    box = {"bbox": [1, 2, 30, 40]}
    records = [{"image": "a.png", "boxes": [box | {"score": 0.5}]}, {"image": "a.png", "boxes": [box]}]
    bare = wb.load(records, tmp_path, model="high").to_pandas().iloc[1]
    assert all(np.isnan(bare[name]) for name in ("text", "score", "path", "fields", "claude"))


def test_coco_opens_in_pycocotools_and_supervision(batch, tmp_path):
    path = str(batch.export(tmp_path / "out.json", format="coco", include_bad=True))
    coco = COCO(path)
    second = coco.loadAnns(coco.getAnnIds(imgIds=1))[1]
    assert (second["bbox"], coco.cats[second["category_id"]]["name"]) == ([537.5, 760, 537.5, 760], LABELS[1])
    assert coco.imgs[1]["verdict"] == "bad"
    assert coco.dataset["info"]["unusable"][0]["image"] == "gone.png"
    dataset = supervision.DetectionDataset.from_coco(str(tmp_path / "images"), path)
    assert dataset.annotations[str(tmp_path / "images" / "scan.png")].xyxy.tolist() == BOXES


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.name[0] != "."}


def labelled_batch(folder, labels):
    """An image for each label, with one box."""
    small_batch(folder, len(labels))
    boxes = [[{"label": label, "bbox": [10, 20, 30, 40]}] for label in labels]
    records = [{"image": f"{number}.png", "boxes": own} for number, own in enumerate(boxes)]
    return wb.load(write_lines(folder / "results.jsonl", records), folder / "images")


def test_pycocotools_can_draw_boxes_and_points(batch, tmp_path, monkeypatch):
    axes = Figure().add_subplot()
    monkeypatch.setattr("matplotlib.pyplot.gca", lambda: axes)
    monkeypatch.setattr("matplotlib.pyplot.plot", axes.plot)
    coco = COCO(str(batch.export(tmp_path / "out.json", include_bad=True)))
    coco.showAnns(coco.loadAnns(coco.getAnnIds()), draw_bbox=True)
    assert len(axes.collections[0].get_paths()) == 4
    assert [1440] in [line.get_xdata().tolist() for line in axes.lines]


@pytest.mark.parametrize("name", ["out.jsonl", "out.csv", "out.json"])
def test_all_that_is_said_of_a_mark_comes_back(tmp_path, name):
    _, images = small_batch(tmp_path, 1)
    total = {"value": "=12", "bbox": [1, 2, 3, 4], "confidence": 0.5, "unit": ["EUR"]}
    reply = {"invoice": {"total": total, "stamp": {"point": [5, 6]}}}
    batch = wb.load([{"image": "0.png", "reply": reply, "shop": {"floor": 3}}], images)
    batch[0].delete("total")
    batch[0].undo()
    [again] = wb.load(batch.export(tmp_path / name), images)
    assert again.marks.rows() == [
        wb.Mark([1, 2, 3, 4], "total", "=12", 0.5, "invoice.total", {"unit": ["EUR"]}, "m0"),
        wb.Mark([5, 6], "stamp", None, None, "invoice.stamp", None, "m1"),
    ]
    assert again.fields == {"shop": {"floor": 3}}


def test_what_a_person_changed_is_exported_beside_what_claude_said(tmp_path):
    _, images = small_batch(tmp_path, 1)
    boxes = [{"label": label, "bbox": [1, 2, 3, 4]} for label in "ab"]
    batch = wb.load(
        [{"image": "0.png", "model": "claude-opus-5", "tier": "standard", "boxes": boxes}], images
    )
    batch[0].correct("a", [5, 6, 7, 8])
    batch[0].delete("b")
    record = json.loads(batch.export(tmp_path / "out.jsonl").read_text())
    [box], [deleted] = record["boxes"], record["deleted"]
    assert (record["edited"], record["tier"], deleted["label"]) == (True, "standard", "b")
    assert (box["bbox"], box["edited"], box["claude"]["bbox"]) == ([5, 6, 7, 8], True, [1, 2, 3, 4])
    [row] = batch.to_pandas().itertuples()
    assert (row.x1, row.edited, json.loads(row.claude)["bbox"]) == (5, True, [1, 2, 3, 4])
    [annotation] = json.loads(batch.export(tmp_path / "out.json").read_text())["annotations"]
    assert (annotation["bbox"], annotation["claude"]["bbox"]) == ([5, 6, 2, 2], [1, 2, 3, 4])


def test_an_export_names_the_fix_in_force(tmp_path):
    _, images = small_batch(tmp_path, 1)
    batch = wb.load([{"image": "0.png", "boxes": [[0.1, 0.25, 0.3, 0.5]]}], images)
    batch.diagnose([{"image": "0.png", "boxes": [[10, 20, 30, 40]]}]).apply()
    record = json.loads(batch.export(tmp_path / "out.jsonl").read_text())
    assert (record["fix"], record["boxes"][0]["bbox"]) == ("normalized", [10, 20, 30, 40])


def test_yolo_opens_in_supervision_and_has_what_ultralytics_needs(batch, tmp_path):
    for _ in range(2):
        with pytest.warns(wb.ExportNotice, match="points on 1 of the images"):
            out = batch.export(tmp_path / "yolo", "yolo", include_bad=True)
    assert sorted(str(path.relative_to(out)) for path in snapshot(out)) == [
        "data.yaml",
        "images/scan.png",
        "labels/scan.txt",
    ]
    description = yaml.safe_load((out / "data.yaml").read_text("utf-8"))
    assert (description["train"], description["val"], description["names"]) == ("images", "images", LABELS)
    dataset = supervision.DetectionDataset.from_yolo(
        *(str(out / name) for name in ("images", "labels", "data.yaml"))
    )
    assert dataset.annotations[str(out / "images" / "scan.png")].xyxy == approx(np.array(BOXES), abs=0.01)


def test_class_numbers_come_from_the_whole_batch_or_are_given(tmp_path):
    batch = labelled_batch(tmp_path, ["cat", "dog"])
    out = batch[1:].export(tmp_path / "out", "yolo")
    assert (out / "labels/1.txt").read_text() == "1 0.200000 0.375000 0.200000 0.250000\n"
    batch[1:].export(out, "yolo", classes=["dog"])
    assert (out / "labels/1.txt").read_text().startswith("0 ")
    assert (
        json.loads(batch[1:].export(tmp_path / "out.json").read_text())["annotations"][0]["category_id"] == 2
    )
    with pytest.raises(InputError, match="'cat', which is not among the classes"):
        batch.export(out, "yolo", classes=["dog"])


def test_yolo_removes_only_what_it_wrote_and_nobody_changed(tmp_path):
    batch = labelled_batch(tmp_path, "abc")
    out = batch.export(tmp_path / "out", "yolo")
    mine = [out / name for name in ("labels/mine.txt", "labels/2.txt", "images/mine.png", "notes.md")]
    for path in mine:
        path.write_text("mine")
    batch[:1].export(out, "yolo")
    assert [path.read_text() for path in mine] == ["mine"] * 4
    assert not (out / "labels/1.txt").exists()
    assert (out / yaml.safe_load((out / "data.yaml").read_text())["train"]).read_text() == "./images/0.png\n"
    before = snapshot(out)
    with pytest.raises(InputError, match=r"2\.txt is not from an earlier export"):
        batch.export(out, "yolo")
    assert snapshot(out) == before


def test_yolo_beside_the_users_own_images_never_takes_them_for_its_own(tmp_path):
    batch = labelled_batch(tmp_path, "ab")
    batch.export(tmp_path, "yolo")
    batch[:1].export(tmp_path, "yolo")
    assert sorted(os.listdir(tmp_path / "images")) == ["0.png", "1.png"]


def test_a_yolo_folder_of_the_first_release_is_exported_to_again(tmp_path):
    (tmp_path / "out/labels").mkdir(parents=True)
    (tmp_path / "out/data.yaml").write_text('# Exported by Coordinate Workbench\nnc: 1\nnames:\n  - "x"\n')
    for name in ("0.txt", "other.txt"):
        (tmp_path / "out/labels" / name).write_text("old")
    out = labelled_batch(tmp_path, "a").export(tmp_path / "out", "yolo")
    assert [(out / "labels" / name).read_text()[:3] for name in ("0.txt", "other.txt")] == ["0 0", "old"]


@pytest.mark.parametrize("format", ["coco", "yolo"])
def test_training_formats_say_what_they_leave_out_or_merge(tmp_path, format):
    def exported(batch):
        out = batch.export(tmp_path / "out", format)
        if format == "coco":
            return len(json.loads(out.read_text())["annotations"])
        return sum(len(path.read_text().splitlines()) for path in out.glob("labels/*"))

    batch = labelled_batch(tmp_path, "abc")
    batch.mark(0, "bad")
    batch.mark(1, "bad")
    batch[1].correct(0, label="c")
    with pytest.warns(wb.ExportNotice, match="1 item marked bad"):
        assert exported(batch) == 2
    with pytest.warns(wb.ExportNotice, match=r"several records.*0\.png"):
        assert exported(wb.load([{"image": "0.png", "boxes": [[1, 2, 3, 4]]}] * 2, tmp_path / "images")) == 2


@pytest.mark.parametrize("name", ["book.pdf", "book.tif"])
def test_pages_are_written_as_images(tmp_path, name):
    second = with_blocks((120, 80), [(10, 20, 30, 40)])
    blank((100, 80)).save(tmp_path / name, save_all=True, append_images=[second])
    batch = wb.load(
        [{"image": name, "page": n, "dpi": 72, "boxes": [[10, 20, 30, 40]]} for n in (1, 2)], tmp_path
    )
    coco = json.loads(batch.export(tmp_path / "out/coco.json").read_text())
    batch.export(tmp_path / "out", "yolo")
    tasks = json.loads(batch.export(tmp_path / "out/tasks.json", "label-studio", image_url="").read_text())
    for file in (coco["images"][1]["file_name"], "images/book-page2.png", tasks[1]["data"]["image"]):
        with Image.open(tmp_path / "out" / file) as image:
            assert (image.format, image.size) == ("PNG", (120, 80))
            assert max(image.getpixel((20, 30))) < 30
    for images in (tmp_path, tmp_path / "out"):
        assert wb.load(tmp_path / "out/coco.json", images)[1].boxes.tolist() == [[10, 20, 30, 40]]
    with pytest.warns(wb.ExportNotice, match="cannot open"):
        batch.export(io.BytesIO(), "coco")


def test_label_studio_tasks_are_in_percent(tmp_path):
    _, images = small_batch(tmp_path, 1)
    reply = [{"label": "total", "text": "12", "score": 0.5, "bbox": [10, 20, 30, 40]}, {"point": [50, 60]}]
    batch = wb.load([{"image": "0.png", "reply": reply, "shop": "north"}], images)
    [task] = json.loads(batch.export(tmp_path / "tasks.json", "label-studio").read_text())
    assert task["data"] == {"image": "/data/local-files/?d=0.png", "shop": "north"}
    box, text, point = task["predictions"][0]["result"]
    assert box["value"] == {
        "x": 10,
        "y": 25,
        "width": 20,
        "height": 25,
        "rotation": 0,
        "rectanglelabels": ["total"],
    }
    assert (box["score"], text["id"], text["value"]["text"]) == (0.5, box["id"], ["12"])
    assert (point["type"], point["value"]["x"], point["value"]["y"]) == ("keypointlabels", 50, 75)


def test_crops_are_cut_from_the_original():
    result = wb.show(with_blocks((200, 100), [(20, 40, 60, 80)]), [[10, 20, 30, 40], [5, 25]], sent=(100, 50))
    box, point = result.crops()
    assert (box.size, box.getextrema(), point.size) == ((40, 40), ((0, 0),) * 3, (42, 64))
    assert result.crops(margin=5)[0].size == (50, 50)


@pytest.mark.parametrize(
    "name",
    ["results.jsonl", "images/../results.jsonl", "alias", "images/scan.png", "results.verdicts.sqlite"],
)
def test_an_input_is_never_overwritten(batch, tmp_path, name):
    (tmp_path / "alias").symlink_to(tmp_path / "results.jsonl")
    before = (tmp_path / name).read_bytes()
    for write in (lambda path: batch.export(path, "jsonl"), batch.report):
        with pytest.raises(InputError, match="never overwritten"):
            write(tmp_path / name)
    assert (tmp_path / name).read_bytes() == before


@pytest.mark.parametrize(
    ("fault", "raised"),
    [
        (KeyboardInterrupt(), KeyboardInterrupt),
        (OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)), StorageError),
    ],
)
@pytest.mark.parametrize("format", FORMATS)
def test_ctrl_c_or_a_full_disk_at_any_step_leaves_one_whole_export(
    tmp_path, monkeypatch, format, fault, raised
):
    first, second = labelled_batch(tmp_path / "1", "abc"), labelled_batch(tmp_path / "2", "xy")
    out, real, states = tmp_path / "folder" / "out", os.replace, []
    for batch in (second, first):
        batch.export(out, format)
        states.append(snapshot(out.parent))
    for step in range(100):
        calls = iter(range(100))

        def replace(source, target, step=step, calls=calls):
            if next(calls) == step:
                raise fault
            real(source, target)

        with monkeypatch.context() as patch:
            patch.setattr(os, "replace", replace)
            try:
                second.export(out, format)
                break
            except raised:
                assert snapshot(out.parent) in states
    assert (step > 0, snapshot(out.parent)) == (True, states[0])


def test_two_images_cannot_share_a_yolo_file(tmp_path):
    for name in ("a.png", "a.jpg"):
        blank((50, 50)).save(tmp_path / name)
    batch = wb.load([{"image": name, "boxes": []} for name in ("a.png", "a.jpg")], tmp_path)
    with pytest.raises(InputError, match="would share"):
        batch.export(tmp_path / "out", "yolo")


@pytest.mark.parametrize("damage", [lambda data: b"junk" * 999, lambda data: data[:4096] + b"?" * 9000])
def test_a_damaged_cache_is_started_anew(damage):
    Cache("test", limit=10**6).put("key", b"old")
    path = cache_folder() / "test.sqlite"
    path.write_bytes(damage(path.read_bytes()))
    cache = Cache("test", limit=10**6)
    assert (cache.get("key"), cache.put("key", b"new"), cache.get("key")) == (None, True, b"new")


def test_a_cache_of_the_first_release_is_kept_and_leaves_wal_mode():
    Cache("test", limit=10**6).put("key", b"old")
    with closing(sqlite3.connect(cache_folder() / "test.sqlite")) as db:
        db.execute("PRAGMA journal_mode = WAL")
    assert Cache("test", limit=10**6).get("key") == b"old"
    assert (cache_folder() / "test.sqlite").read_bytes()[18:20] == b"\x01\x01"  # WAL is version 2.


def test_a_cache_is_bounded_and_private():
    cache = Cache("test", limit=200_000)
    for number in range(100):
        assert cache.put(number, bytes([number]) * 10_000)
    assert (cache.get(0), cache.get(99)) == (None, bytes([99]) * 10_000)
    assert sum(cache.get(number) is not None for number in range(100)) <= 20
    assert all(path.stat().st_mode & 0o077 == 0 for path in cache_folder().iterdir())


def test_a_cache_that_cannot_be_written_is_empty(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("WORKBENCH_CACHE", str(tmp_path / "file" / "cache"))
    cache = Cache("test", limit=1000)
    assert (cache.put("key", b"value"), cache.get("key")) == (False, None)
