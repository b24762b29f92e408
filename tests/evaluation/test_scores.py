"""The figures of one run, against pycocotools and against sums done by hand."""

import json

import numpy as np
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

import workbench as wb
from tests.evaluation.runs import SIZE, A, B, C, box, errors, failed, record, run


def random_coco(seed, with_scores):
    """Crowded images with crowds, repeats, wrong labels, tied scores and one image of over 100 boxes."""
    random = np.random.default_rng(seed)
    ids = random.permutation(40)[:12].tolist()
    annotations, detections = [], []
    for image in ids:
        for _ in range(130 if image == ids[0] else random.integers(0, 12)):
            is_crowd, label = random.random() < 0.1, 1 if image == ids[0] else int(random.integers(1, 4))
            xywh = np.r_[random.integers(30, 300, 2), random.integers(30, 300 if is_crowd else 120, 2)]
            place = {"image_id": image, "category_id": label, "bbox": xywh.tolist()}
            annotations.append(place | {"id": len(annotations) + 1, "iscrowd": int(is_crowd), "area": 1})
            for _ in range(random.choice([0, 1, 1, 1, 2])):
                found = (xywh + random.integers(-12, 13, 4)).tolist()
                own = int(random.integers(1, 5)) if random.random() < 0.15 else label
                score = round(random.random(), 1) if with_scores else 1
                detections.append({"image_id": image, "category_id": own, "bbox": found, "score": score})
    images = [{"id": n, "file_name": f"{n}.png", "width": SIZE[0], "height": SIZE[1]} for n in ids]
    categories = [{"id": n, "name": f"class {n}"} for n in range(1, 5)]
    return {"info": {}, "images": images, "annotations": annotations, "categories": categories}, detections


def as_run(coco, detections, with_scores):
    marks = {image["id"]: [] for image in reversed(coco["images"])}
    for each in detections:
        x, y, width, height = each["bbox"]
        details = {"score": each["score"]} if with_scores else {}
        marks[each["image_id"]].append(
            box([x, y, x + width, y + height], f"class {each['category_id']}", **details)
        )
    return run(*(record(f"{image}.png", *own) for image, own in marks.items()))


def by_pycocotools(coco, detections, most=100):
    truth = COCO()
    truth.dataset = coco
    truth.createIndex()
    evaluation = COCOeval(truth, truth.loadRes([dict(each) for each in detections]), "bbox")
    evaluation.params.maxDets = [1, 10, most]
    evaluation.params.areaRng, evaluation.params.areaRngLbl = [[0, 1e10]], ["all"]
    evaluation.evaluate()
    evaluation.accumulate()
    return evaluation


@pytest.mark.parametrize(("seed", "with_scores"), [(0, True), (1, True), (2, False)])
def test_map_and_counts_equal_those_of_pycocotools(seed, with_scores):
    coco, detections = random_coco(seed, with_scores)
    batch = as_run(coco, detections, with_scores)
    score = batch.evaluate(coco)
    precision = by_pycocotools(coco, detections).eval["precision"][:, :, :3, 0, 2]
    assert (score.map, score.map50) == pytest.approx((precision.mean(), precision[0].mean()))
    assert score.by("label")["map"][:3].tolist() == pytest.approx(precision.mean(axis=(0, 1)))
    assert ("depends on their order" in repr(score)) == (not with_scores)

    images = list(filter(None, by_pycocotools(coco, detections, most=1000).evalImgs))
    for step, iou in ((0, 0.5), (5, 0.75)):
        score = batch.evaluate(coco, iou=iou)
        counted = np.concatenate(
            [each["dtMatches"][step][~each["dtIgnore"][step].astype(bool)] for each in images]
        )
        assert (score.predicted, score.matched) == (len(counted), np.count_nonzero(counted))
        assert score.true == sum(not each["iscrowd"] for each in coco["annotations"])


def test_each_error_has_its_kind():
    true = [box(A, "a"), box(B, "b"), box(C, "c"), box([0, 700, 50, 750], "d")]
    given = [box(A, "a"), box([102, 100, 200, 200], "a"), box(B, "x"), box([700, 500, 760, 700], "c")]
    score = run(record("1.png", *given, box([0, 0, 9, 9], "d"))).evaluate([record("1.png", *true)])
    assert errors(score) == {"missed": 1, "extra": 1, "duplicate": 1, "wrong label": 1, "loose box": 1}
    assert (score.precision, score.recall, score.f1) == pytest.approx((1 / 5, 1 / 4, 2 / 9))
    assert (score.click_accuracy, score.text_accuracy) == (None, None)
    rows = score.to_pandas().set_index("grade")
    assert rows.loc["loose box", "iou"] == pytest.approx(0.3)
    assert rows.loc["wrong label", ["label", "true_label"]].tolist() == ["x", "b"]
    assert rows.loc["missed", "true_place"] == [0, 700, 50, 750]


@pytest.mark.parametrize(
    ("given", "true", "options", "recall"),
    [
        (["banana", "banana"], ["a", "b"], {}, 0),
        (["banana", "banana"], ["a", "b"], {"labels": False}, 1),
        (["Total ", "DUE"], ["total", "due"], {}, 1),
        (["é", "é"], ["e\u0301", " é"], {}, 1),
        (["a", "A"], ["A", "a"], {}, 0),
        (["a", "b"], ["", ""], {}, 1),
        (["", ""], ["object", "object"], {}, 1),
        (["", ""], ["a", "b"], {}, 0),
    ],
)
def test_labels(given, true, options, recall):
    truth = [record("1.png", *map(box, (A, B), true))]
    assert run(record("1.png", *map(box, (A, B), given))).evaluate(truth, **options).recall == recall


def test_failed_and_missing_results_are_misses_but_a_part_is_scored_on_its_own_items():
    truth = [record(f"{n}.png", box(A)) for n in range(5)]
    batch = run(truth[0], truth[1], failed("2.png"), failed("3.png", "expired"), record("other.png", box(A)))
    score = batch.evaluate(truth)
    assert (score.recall, score.precision) == (2 / 5, 1)
    assert score.failures == {"refused": 1, "expired": 1, "missing from the results": 1}
    assert "1 of 5 results, such as other.png" in repr(score)
    assert batch.evaluate(truth, skip_missing=True).recall == 2 / 4
    assert batch[1:3].evaluate(truth).recall == 1 / 2
    assert batch.filter(problem=False).evaluate(truth).recall == 1


def test_a_run_in_which_everything_failed_scores_zero():
    score = run(failed("1.png")).evaluate([record("1.png", box(A))])
    assert (score.precision, score.recall, score.f1, score.map) == (None, 0, 0, 0)
    assert "None is usable" in repr(score)


def test_a_result_whose_image_is_missing_is_joined_by_its_id(tmp_path):
    batch = wb.load([{"custom_id": "a", "result": {"type": "expired"}}], tmp_path)
    assert batch.evaluate([record("scans/a.png", box(A))]).failures == {"expired": 1}


def test_a_crop_is_scored_on_the_truth_inside_it():
    mostly_in, mostly_out = [240, 0, 340, 50], [280, 250, 380, 290]
    truth = [record("1.png", *map(box, (A, B, mostly_in, mostly_out)))]
    given = map(box, (A, [240, 0, 300, 50], [280, 250, 300, 290]))
    left, right = record("1.png", *given, crop=[0, 0, 300, 300]), record("1.png", crop=[390, 0, 600, 300])
    score = run(left).evaluate(truth)
    assert (score.true, score.predicted, score.matched, score.map) == (2, 2, 2, 1)
    assert errors(run(left, right).evaluate(truth)) == {"missed": 1}


SAVE, DELETE = record("s.png", box(A, "Save"), id="save"), record("s.png", box(B, "Delete"), id="delete")
ON_SAVE, ON_DELETE = box([150, 150], "click"), box([450, 150], "click")


@pytest.mark.parametrize(
    ("results", "accuracy"),
    [
        ([record("s.png", ON_SAVE, id="save"), record("s.png", ON_DELETE, id="delete")], 1),
        ([record("s.png", ON_DELETE, id="save"), record("s.png", ON_DELETE, id="delete")], 1 / 2),
        ([record("s.png", ON_DELETE, id="save"), record("s.png", ON_SAVE, id="delete")], 0),
        ([record("s.png", ON_SAVE, id="save"), failed("s.png", id="delete")], 1 / 2),
        ([record("s.png", ON_SAVE, id="save")], 1 / 2),
        ([record("s.png", ON_SAVE, ON_DELETE, id="save"), record("s.png", ON_DELETE, id="delete")], 2 / 3),
        ([record("s.png", ON_DELETE), record("s.png", ON_DELETE)], 1 / 2),
        ([record("s.png", ON_DELETE, id="1"), record("s.png", ON_SAVE, id="2")], 1),
        ([record("s.png", box([450, 150], "Save"), box([150, 150], "Delete"))], 0),
    ],
)
def test_clicks_are_joined_by_id_and_each_target_counts_once(results, accuracy):
    score = run(*results).evaluate([SAVE, DELETE])
    assert (score.click_accuracy, score.f1, score.map) == (accuracy, None, None)


def test_the_tolerance_is_a_radius_around_a_true_point():
    batch, truth = run(record("1.png", box([109, 112]))), [record("1.png", box([100, 100]))]
    assert [batch.evaluate(truth, tolerance=px).click_accuracy for px in (10, 14.9, 15)] == [0, 0, 1]


def test_a_click_goes_to_the_smallest_target_under_it():
    truth = [record("1.png", box([0, 0, 600, 600], "panel"), box(A, "button"))]
    assert run(record("1.png", ON_SAVE, ON_DELETE)).evaluate(truth).click_accuracy == 1


def test_results_on_one_image_are_parts_of_one_answer_or_repeats_of_it():
    truth = [record("1.png", box(A, "a"), box(B, "b"))]
    parts = run(record("1.png", box(A, "a")), record("1.png", box(B, "b"))).evaluate(truth)
    repeats = run(truth[0], record("1.png", box(A, "a"), box(C, "b"))).evaluate(truth)
    assert (parts.true, parts.matched, repeats.true, repeats.matched) == (2, 2, 4, 3)


def test_texts_are_compared_as_values():
    true = box(A, text="1,200.00"), box(B, text="12.00"), box(C, text="x"), box([0, 0, 9, 9], text="y")
    given = box(A, text="$1200.00"), box(B, text="1200"), box(C)
    score = run(record("1.png", *given)).evaluate([record("1.png", *true)])
    assert (score.text_accuracy, score.errors["wrong text"]) == (1 / 2, 1)
    assert "none to compare with: 2" in repr(score)


def test_by_label_size_model_and_own_columns():
    small = [0, 0, 20, 20]
    truth = [record("1.png", box(A, "a"), box(small, "b"), source="fax"), record("2.png", box(A, "a"))]
    first = record("1.png", box(A, "a"), model="claude-haiku-4-5", meta={"vendor": "x"})
    score = run(first, record("2.png", box(B, "a"), model="claude-opus-5", meta={"vendor": "y"})).evaluate(
        truth
    )
    assert score.by("label")["recall"].to_dict() == {"a": 0.5, "b": 0}
    assert score.by("size")["recall"].to_dict() == {"small": 0, "large": 0.5}
    assert score.by("model")["precision"].to_dict() == {"claude-haiku-4-5": 1, "claude-opus-5": 0}
    assert score.by("meta.vendor")["map50"].to_dict() == {"x": 0.5, "y": 0}
    assert score.by("source")["true"].to_dict() == {"fax": 2, "(none)": 1}
    with pytest.raises(wb.InputError, match=r"no column 'vendor'.*meta"):
        score.by("vendor")


def test_a_wrong_frame_is_told_first_with_the_score_of_the_fix():
    true = np.random.default_rng(0).integers(100, 700, (4, 6, 2)) + np.zeros((4, 6, 1))
    true = np.dstack([true, true + 40])
    truth = [record(f"{n}.png", *map(box, own.tolist())) for n, own in enumerate(true)]
    batch = run(*(record(f"{n}.png", *map(box, (own / 2).tolist())) for n, own in enumerate(true)))
    score = batch.evaluate(truth)
    assert score.f1 < 0.1
    assert repr(score).startswith("The frame is wrong")
    assert "F1 would be 1.000" in repr(score).splitlines()[0]
    fixed = batch.diagnose(truth).apply().evaluate(truth)
    assert (fixed.f1, fixed.frame_fault) == (1, None)


def test_a_review_is_truth_for_what_was_vouched_for_and_edits_are_no_merit_of_the_run():
    batch = run(*(record(f"{n}.png", box(A), box(B)) for n in range(5)))
    with pytest.raises(wb.InputError, match="no truth yet"):
        batch.evaluate(batch)
    batch.mark(0, "good")
    batch.mark(1, "bad")
    batch[1].correct(1, C)
    batch.mark(2, "bad")
    batch.mark(3, "unsure")
    score = batch.evaluate(batch)
    assert (score.true, score.matched, errors(score)) == (4, 3, {"missed": 1, "extra": 1})
    assert "2 of 5" in repr(score)
    assert batch.evaluate(batch, edits=True).f1 == 1
    exported = batch.evaluate(batch.export("reviewed.jsonl"))
    assert (exported.true, exported.matched) == (6, 5)


@pytest.mark.parametrize("form", ["jsonl", "records", "csv", "json", "frame", "parquet"])
def test_what_a_reviewer_rejected_is_no_truth_in_any_export(form):
    names = ["good", "bad", "unsure", "mended", "thinned", "unseen"]
    batch = run(*(record(f"{name}.png", box(A), box(B)) for name in names))
    for position, verdict in enumerate(["good", "bad", "unsure", "bad", "bad"]):
        batch.mark(position, verdict)
    batch[3].correct(1, C)
    batch[4].delete(0)
    if form == "records":
        truth = list(map(json.loads, batch.export("out.jsonl").read_text().splitlines()))
    elif form == "frame":
        truth = batch.to_pandas()
    elif form == "parquet":
        batch.to_pandas().to_parquet(truth := "out.parquet")
    else:
        truth = batch.export(f"out.{form}", include_bad=True)
    score = batch.evaluate(truth)
    assert list(score.by("image").index) == ["good.png", "mended.png", "thinned.png", "unseen.png"]
    assert "marked bad or unsure, and so left out: 2." in repr(score)


@pytest.mark.parametrize(
    "options", [{"iou": 0}, {"iou": 50}, {"iou": "0.5"}, {"tolerance": float("nan")}, {"labels": ["a"]}]
)
def test_a_bad_option_is_named(options):
    with pytest.raises(wb.InputError, match=next(iter(options))):
        run(record("1.png")).evaluate([record("1.png")], **options)


@pytest.mark.parametrize(
    "row",
    [
        {"img_filename": "1.png", "bbox": [1, "\ud800", 3, 4]},
        {"data": {"image": "1.png"}, "annotations": [{"result": [{"value": {"x": "\ud800", "y": 1}}]}]},
    ],
    ids=["ScreenSpot", "Label Studio"],
)
def test_half_a_character_in_place_of_a_true_number_is_an_input_error(row):
    with pytest.raises(wb.InputError, match=r"(entry|task) 1 is not"):
        run(record("1.png")).evaluate([row])


def test_half_a_character_in_the_truths_names_is_spelled_out():
    rows = [{"img_filename": name, "bbox": A, "app": "\ud800"} for name in ("1.png", "\ud800.png")]
    score = run(record("1.png", box(A))).evaluate(rows)
    assert list(score.to_pandas()["image"]) == ["1.png", r"\ud800.png"]
    assert list(score.by("app").index) == [r"\ud800"]
