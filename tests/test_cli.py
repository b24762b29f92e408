import io
import json
import os
import sys

import numpy as np
import pytest

import workbench as wb
from tests.making import small_batch, write_lines
from workbench.cli import main
from workbench.io.images import pixels


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """Four invoices, with their raw replies and with what a pipeline that divides by the padded size made."""
    folder = tmp_path_factory.mktemp("cli")
    raw, padded, truth = [], [], []
    for seed in range(4):
        case = wb.samples.a4(seed)
        name = case.save(folder / f"{seed}.jpg").name
        raw.append({"image": name, "reply": case.reply("claude-haiku-4-5")})
        boxes = case.truth.array * (1, 1307 / 1316, 1, 1307 / 1316)
        padded.append({"image": name, "boxes": boxes.tolist()})
        truth.append({"image": name, "boxes": case.truth.tolist()})
    for name, records in {"raw": raw, "padded": padded, "truth": truth, "short": [*raw, "{"]}.items():
        write_lines(folder / f"{name}.jsonl", records)
    return folder, np.array([record["boxes"] for record in truth])


def run(capsys, command, results, *options):
    status = main([command, str(results), "--images", str(results.parent), *map(str, options)])
    return status, *capsys.readouterr()


def column(records, key):
    return np.array([[box[key] for box in record["boxes"]] for record in records])


def test_check_passes_a_right_batch(data, capsys):
    status, out, _ = run(capsys, "check", data[0] / "raw.jsonl", "--json")
    answer = json.loads(out)
    assert (status, answer["verdict"], answer["cause"]) == (0, "aligned", None)
    assert np.abs(column(answer["items"], "bbox") - data[1]).max() < 3
    assert set(column(answer["items"], "fixed").flat) == {None}
    assert 0 <= column(answer["items"], "suspicion").min() <= column(answer["items"], "suspicion").max() <= 1


def test_check_names_the_mistake_and_gives_fixed_boxes(data, capsys, tmp_path):
    options = ["--mapped", "--model", "claude-haiku-4-5", "--json", "--report", tmp_path / "r.html"]
    status, out, _ = run(capsys, "check", data[0] / "padded.jsonl", *options)
    answer = json.loads(out)
    assert (status, answer["verdict"], answer["cause"]) == (1, "misaligned", "padded")
    assert np.abs(column(answer["items"], "fixed") - data[1]).max() < 0.1
    assert "924x1316" in (tmp_path / "r.html").read_text("utf-8")


def test_check_against_truth_in_words(data, capsys):
    status, out, _ = run(
        capsys, "check", data[0] / "raw.jsonl", "--truth", data[0] / "truth.jsonl", "--sample", 2
    )
    assert status == 0
    assert "56 of 56 true boxes" in out


def test_check_decodes_only_the_sample(data, capsys, monkeypatch):
    loaded, load = set(), pixels._load
    monkeypatch.setattr(pixels, "_load", lambda picture, n: loaded.add(picture.name) or load(picture, n))
    options = ["--mapped", "--model", "claude-haiku-4-5", "--json", "--sample", 2]
    status, out, _ = run(capsys, "check", data[0] / "padded.jsonl", *options)
    items = json.loads(out)["items"]
    assert (status, len(loaded)) == (1, 2)
    assert {item["image"] for item in items if item["suspicion"] is not None} == loaded
    assert np.abs(column(items, "fixed") - data[1]).max() < 0.1


def test_unusable_items_are_found_and_the_output_is_complete(data, capsys):
    status, out, _ = run(capsys, "check", data[0] / "short.jsonl", "--json")
    assert (status, [bool(item["problem"]) for item in json.loads(out)["items"]]) == (1, [False] * 4 + [True])
    status, out, err = run(capsys, "export", data[0] / "short.jsonl", "--format", "jsonl")
    assert (status, len(out.splitlines())) == (1, 5)
    assert "broken line (1)" in err


def test_blank_images_are_undecided(tmp_path, capsys):
    results, images = small_batch(tmp_path, 3)
    assert main(["check", str(results), "--images", str(images), "--json"]) == 3
    assert json.loads(capsys.readouterr().out)["verdict"] == "undecided"


@pytest.mark.parametrize(("options", "status", "error"), [([], 0, 9.9), (["--fix"], 1, 0)])
def test_export_repairs_only_when_asked(data, capsys, options, status, error):
    found, out, _ = run(capsys, "export", data[0] / "padded.jsonl", "--mapped", "--format", "jsonl", *options)
    assert found == status
    assert np.abs(column(map(json.loads, out.splitlines()), "bbox") - data[1]).max() == pytest.approx(
        error, abs=0.1
    )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("check none.jsonl --images .", "none.jsonl"),
        ("check raw.jsonl --images nowhere", "nowhere"),
        ("check raw.jsonl --images . --model gpt", "name the tier"),
        ("check raw.jsonl --images . --truth truth.jsonl --report truth.jsonl", "never overwritten"),
        ("export raw.jsonl --images . --format yolo", "-o"),
        ("export raw.jsonl --images . --format csv -o raw.jsonl/out.csv", "cannot write"),
        ("audit none.json", "none.json"),
    ],
)
def test_could_not_run(data, capsys, monkeypatch, arguments, cause):
    monkeypatch.chdir(data[0])
    assert main(arguments.split()) == 2
    out, err = capsys.readouterr()
    assert (out, len(err.splitlines())) == ("", 1)
    assert cause in err


def test_audit(tmp_path, capsys):
    click = {
        "type": "tool_use",
        "id": "1",
        "name": "left_click",
        "toolset_name": "computer",
        "input": {"coordinate": [5, 6]},
    }
    messages = [{"role": "assistant", "content": [click]}, {"role": "user", "content": "Go on."}]
    (tmp_path / "run.json").write_text(json.dumps(messages))
    assert main(["audit", str(tmp_path / "run.json"), "--screen", "1440x900", "--json"]) == 1
    answer = json.loads(capsys.readouterr().out)
    assert (answer["steps"][0]["action"], answer["steps"][0]["coordinate"]) == ("left_click", [5, 6])
    assert answer["findings"][0]["severity"] == "error"


def test_lab_copies_the_notebooks_but_never_over_a_file(tmp_path, monkeypatch):
    started = []
    monkeypatch.setattr(os, "execv", lambda program, command: started.extend(command))
    (tmp_path / "02_4k_screenshot.ipynb").write_text("mine")
    main(["lab", str(tmp_path), "--no-browser"])
    assert (tmp_path / "02_4k_screenshot.ipynb").read_text() == "mine"
    assert json.loads((tmp_path / "01_a4_scan.ipynb").read_text("utf-8"))["cells"]
    assert started[:3] == [sys.executable, "-m", "jupyterlab"]
    assert "--no-browser" in started
    assert not any("token" in part or "password" in part for part in started)


def test_columns_an_encoding_and_notices(tmp_path, capsys):
    _, images = small_batch(tmp_path, 1)
    (table := images / "t.csv").write_bytes(
        'file;out;w;h\n0.png;"Σ: [1, 2, 3, 4]";50;40\n'.encode("cp1253") * 2
    )
    columns = ["--column", "image=file", "--column", "reply=out", "--column", "sent=w,h"]
    status, out, err = run(
        capsys, "export", table, *columns, "--encoding", "cp1253", "--format", "coco", "--classes", "a,Σ"
    )
    annotation = json.loads(out)["annotations"][0]
    assert (status, annotation["bbox"], annotation["category_id"]) == (0, [2, 4, 4, 4], 2)
    assert "Merged: several records" in err
    assert "Encoding: cp1253" in err


def test_a_name_that_the_output_cannot_encode_is_escaped(tmp_path, monkeypatch):
    results = write_lines(tmp_path / "results.jsonl", [{"image": "合.png", "model": "high", "boxes": []}])
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(output := io.BytesIO(), "cp1252"))
    assert main(["check", str(results), "--images", str(tmp_path)]) == 1
    assert rb"\u5408.png" in output.getvalue()
