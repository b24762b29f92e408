"""A fix that is applied stays applied, for the results that it was made for."""

import json

import numpy as np
import pytest
from PIL import Image
from pytest import approx

import workbench as wb
from tests.diagnosis.scenes import WIDE, WIDE_SEEN, page
from tests.making import write_lines
from workbench.cli import main

PAGES = [page((800, 600), seed) for seed in range(3)]
TRUE = np.array([each.boxes for each in PAGES])


@pytest.fixture
def results(tmp_path):
    """Three pages whose boxes are in thousandths."""
    for number, each in enumerate(PAGES):
        Image.fromarray(each.pixels).save(tmp_path / f"{number}.png")
    return written(tmp_path, [each.scaled((1000, 1000)) for each in PAGES])


def written(folder, boxes):
    records = [{"image": f"{number}.png", "boxes": own.tolist()} for number, own in enumerate(boxes)]
    return write_lines(folder / "results.jsonl", records)


def boxes(batch):
    return np.array([result.boxes for result in batch])


def test_the_same_cells_give_the_same_export_after_a_restart(results, tmp_path, capsys):
    def cells():
        batch = wb.load(results)
        batch.diagnose().apply()
        return batch

    first = cells()
    first.mark(1, "bad", "smudged")
    expected = first.export(tmp_path / "out.jsonl").read_text()
    assert cells().export(tmp_path / "out.jsonl").read_text() == expected
    assert boxes(wb.load(results)) == approx(TRUE)
    assert "Fixed: normalized (3), applied and saved" in repr(wb.load(results))

    assert main(["export", str(results), "--images", str(tmp_path), "--format", "jsonl"]) == 0
    out, err = capsys.readouterr()
    assert (out, "Fixed: normalized (3)" in err) == (expected, True)
    assert [json.loads(line)["verdict"] for line in out.splitlines()] == [None, "bad", None]


def test_a_fixed_copy_saves_nothing(results):
    batch = wb.load(results)
    fixed = batch.diagnose().fix()
    assert boxes(fixed) == approx(TRUE)
    assert "not saved" in repr(fixed)
    assert abs(boxes(batch) - TRUE).max() > 50
    assert not list(results.parent.glob("*.sqlite"))
    fixed.undo_fix()
    assert boxes(fixed) == approx(boxes(batch))


def test_a_run_of_the_mended_pipeline_is_not_fixed_a_second_time(results):
    wb.load(results).diagnose().apply()
    batch = wb.load(written(results.parent, [TRUE[0], TRUE[1], PAGES[2].scaled((1000, 1000))]))
    assert boxes(batch) == approx(TRUE)
    assert "Fixed: normalized (1)" in repr(batch)
    assert "Not fixed: 2 items changed" in repr(batch)


@pytest.mark.parametrize(("replaced", "fixed"), [("0", "12"), ("01", ""), ("012", "")])
def test_a_fix_does_not_pass_to_other_images_with_the_same_ids_numbers_and_sizes(
    tmp_path, monkeypatch, replaced, fixed
):
    monkeypatch.chdir(tmp_path)  # Results in memory share the log of the working folder.
    given = np.array([each.scaled((1000, 1000)) for each in PAGES])
    records = [{"id": str(number), "boxes": own.tolist()} for number, own in enumerate(given)]
    images = {str(number): each.pixels for number, each in enumerate(PAGES)}
    diagnosis = wb.load(records, images, mapped=True).diagnose()
    diagnosis.apply()

    other = wb.load(records, images | {name: images[name][::-1] for name in replaced}, mapped=True)
    assert "".join(item.id for item in other.items if item.reading.id == "normalized") == fixed
    assert f"Not fixed: {3 - len(fixed)} item" in repr(other)
    assert boxes(wb.load(records, images, mapped=True)) == approx(TRUE)


def test_a_fix_that_lapsed_with_its_images_can_be_applied_again(results):
    wb.load(results).diagnose().apply()
    for number, each in enumerate(PAGES):
        Image.fromarray(each.pixels).save(results.parent / f"{number}.png", compress_level=1)
    diagnosis = wb.load(results).diagnose()
    assert not diagnosis.applied
    diagnosis.apply()
    assert boxes(wb.load(results)) == approx(TRUE)


def test_a_fix_can_be_undone_after_another_diagnosis_and_a_reload(results):
    before = boxes(wb.load(results))
    for _ in range(2):
        wb.load(results).diagnose().apply()
    assert "with the fix for normalized in force" in wb.load(results).diagnose().explanation
    wb.load(results).undo_fix()
    assert boxes(wb.load(results)) == approx(before)


def test_undoing_an_older_fix_leaves_a_newer_one(results):
    batch = wb.load(results)
    before, older, newer = boxes(batch), batch.diagnose(), batch[0].diagnose()
    older.apply()
    newer.apply()
    older.undo()
    assert (older.applied, newer.applied) == (False, True)
    assert boxes(batch) == approx(np.array([TRUE[0], before[1], before[2]]))


def test_the_report_tells_of_the_fix_the_unsure_and_every_note(results, tmp_path):
    batch = wb.load(results)
    batch.mark(0, "bad", "before the fix")
    batch.diagnose().apply()
    batch.mark(1, "unsure")
    batch.mark(2, "good", "a fine one")
    html = wb.load(results).report(tmp_path / "report.html").read_text("utf-8")
    for text in (
        "Fix applied: normalized",
        "scale from 0 to 1000",
        "x = x * 800 / 1000",
        "before and after the fix",
        "Marked unsure",
        "before the fix",
        "a fine one",
    ):
        assert text in html
    assert html.index("Fix applied") < html.index("Alignment after the fix")


def test_a_tier_fix_corrects_the_framing_and_lapses_once_the_model_is_right(tmp_path):
    wide = page(WIDE)
    Image.fromarray(wide.pixels).save(tmp_path / "wide.png")
    result = wb.show(tmp_path / "wide.png", wide.scaled(WIDE_SEEN), "claude-opus-5")
    result.diagnose().apply()
    assert (result.framing.resized, result.framing.tier.name) == (WIDE_SEEN, "standard")
    assert "resized 1456x819 (padded 1456x840)" in result.widget.data["tiers"]["standard"]["chain"]
    assert result.widget.data["tier"] == "standard"
    assert result.under("padded").boxes.array == approx(wide.boxes * [1, 819 / 840, 1, 819 / 840])
    for model in ("claude-opus-5", "claude-haiku-4-5"):
        assert wb.show(tmp_path / "wide.png", wide.scaled(WIDE_SEEN), model).boxes.array == approx(wide.boxes)


@pytest.mark.parametrize("size", [(1, 1), (100, 100), (1000, 1000), (713, 431)])
def test_under_the_cause_is_the_fix(size):
    result = wb.show(PAGES[0].pixels, PAGES[0].scaled(size))
    assert result.under(result.diagnose().cause).boxes.array == approx(TRUE[0], abs=3)
    if size[0] == size[1]:
        assert result.under("normalized").boxes.array == approx(TRUE[0])


def test_a_mistake_is_never_drawn_as_the_right_reading():
    result = wb.show(page(WIDE).pixels, page(WIDE).scaled(WIDE_SEEN), "standard").under("padded")
    assert [(layer.key, layer.role) for layer in result.scene.layers] == [("padded", "wrong")]
    data = result.widget.data
    assert data["reading"] == "padded"
    roles = {tier: own["layers"][0]["role"] for tier, own in data["tiers"].items()}
    assert roles == {"standard": "right", "high": "wrong"}
