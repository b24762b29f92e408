import json

import numpy as np
from playwright.sync_api import expect

import workbench as wb
from tests.browser.keys import press
from tests.making import write_lines

CELLS = (
    "import workbench as wb\nbatch = wb.load('job/out.jsonl', model='standard', mapped=True)\n"
    "batch.gallery()",
    "batch.report('job/report.html')\nbatch.export('job/fixed.jsonl')",
)


def test_load_diagnose_fix_review_report_and_export(lab):
    (folder := lab.folder / "job").mkdir()
    cases = [wb.samples.a4(seed) for seed in range(3)]
    padded = [case.truth.array * (1, 1307 / 1316, 1, 1307 / 1316) for case in cases]
    names = [case.save(folder / f"{case.seed}.jpg").name for case in cases]
    write_lines(
        folder / "out.jsonl", [{"image": n, "boxes": b.tolist()} for n, b in zip(names, padded, strict=True)]
    )

    with lab.notebook(*CELLS) as notebook:
        root = notebook.run(0).locator(".cw-gallery")
        root.focus()
        press(root, "b")
        expect(root.locator(".cw-rate")).to_contain_text("1 bad")
        press(root, "d")
        expect(root.get_by_role("status").first).to_contain_text("padded size 924x1316")
        root.get_by_role("button", name="Apply the fix").click()
        expect(root.locator(".cw-tile").first).to_contain_text("Was bad with other boxes")
        press(root, "a")
        expect(root.locator(".cw-rate")).to_contain_text("meets the goal")
        notebook.run(1)
        exported = (folder / "fixed.jsonl").read_text("utf-8")

        notebook.restart()
        root = notebook.run(0).locator(".cw-gallery")
        expect(root.get_by_role("note")).to_contain_text("Fix applied: padded")
        expect(root.get_by_role("log")).to_contain_text("Done")
        notebook.run(1)
        assert (folder / "fixed.jsonl").read_text("utf-8") == exported
        assert notebook.errors == []

    records = [json.loads(line) for line in (folder / "fixed.jsonl").read_text("utf-8").splitlines()]
    for record, case in zip(records, cases, strict=True):
        assert record["verdict"] == "good"
        assert np.abs([box["bbox"] for box in record["boxes"]] - case.truth.array).max() < 0.1
    assert "Fixed: padded (3)" in (folder / "report.html").read_text("utf-8")
