"""Every other feature of a batch, from small to huge: `python -m benchmarks.features [FOLDER]`."""

from __future__ import annotations

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks import workload
from benchmarks.ours import request_page
from benchmarks.timing import duration, header, once, row

COUNTS = (100, 10_000, 100_000)
PDF_PAGES = (5, 500)


def _show_gallery(batch):
    gallery = batch.gallery()
    list(request_page(gallery))
    gallery._repr_mimebundle_()
    gallery.widget.on_status(gallery.query, [])


def _compare(batch):
    import workbench as wb

    repr(wb.compare(batch, batch))


# For each feature: the largest batch that it is timed on, and what it does with a batch and a scratch folder.
FEATURES = {
    "Summary": (100_000, lambda batch, out: repr(batch)),
    "Gallery on the random sample": (100_000, lambda batch, out: _show_gallery(batch)),
    "Save a verdict": (100_000, lambda batch, out: batch.mark(0, "good")),
    "Save an edit": (100_000, lambda batch, out: batch[0].correct(0, [1, 2, 30, 40])),
    "Compare with itself, without truth": (10_000, lambda batch, out: _compare(batch)),
    "Diagnose": (100_000, lambda batch, out: batch.diagnose()),
    "Report": (100_000, lambda batch, out: batch.report(out / "report.html")),
    "Filter by flag": (100_000, lambda batch, out: batch.filter(flag=True)),
    "Export records": (100_000, lambda batch, out: batch.export(out / "out.jsonl")),
    "Export CSV": (100_000, lambda batch, out: batch.export(out / "out.csv")),
    "Export COCO": (100_000, lambda batch, out: batch.export(out / "out.json")),
    "Export YOLO, with its images": (100, lambda batch, out: batch.export(out / "yolo", "yolo")),
    "To pandas": (100_000, lambda batch, out: batch.to_pandas()),
}


def opening(results, images):
    import workbench as wb

    load = wb.load
    return lambda: load(results, images)


def feature(name, results, images):
    import workbench as wb

    scratch = tempfile.TemporaryDirectory()
    batch = wb.load(results, images, verdicts=Path(scratch.name) / "verdicts.sqlite")
    return lambda: FEATURES[name][1](batch, Path(scratch.name))


def command(*arguments):
    def work():
        done = subprocess.run([sys.executable, "-m", "workbench", *arguments], stdout=subprocess.DEVNULL)
        assert done.returncode != 2

    return work


def every_pdf_page(results, images):
    import workbench as wb

    load = wb.load
    return lambda: load(results, images).suspicion()


def turning_pages(count, results, images):
    import workbench as wb

    gallery = wb.load(results, images).gallery("all")
    return lambda: [len(list(request_page(gallery, number))) for number in range(int(count))]


def _cell(found: dict, memory: bool = False) -> str:
    return duration(found["seconds"]) + f", {found['peak']:.0f} MB" * memory


def _batches(folder: Path) -> None:
    import workbench as wb

    images, files = folder / "images", {count: workload.records(folder, count) for count in COUNTS}

    def timed(name: str, most: int, measure) -> None:
        row(name, *(measure(count) if count <= most else "" for count in COUNTS))

    def as_csv(count: int) -> Path:
        path = files[count].with_suffix(".csv")
        return path if path.exists() else wb.load(files[count], images).export(path)

    def as_batches(count: int) -> Path:
        return workload.records(folder, count, batches=True)

    def as_nested_replies(count: int) -> Path:
        path = folder / f"nested-{count}.jsonl"
        with files[count].open() as records, path.open("w") as file:
            for record in map(json.loads, records):
                lines = [
                    {box["label"]: {"value": "12.50", "bbox": box["bbox"]}} for box in record.pop("boxes")
                ]
                file.write(json.dumps(record | {"reply": json.dumps({"invoice": {"lines": lines}})}) + "\n")
        return path

    header("Items of 20 boxes", *(f"{count:,}" for count in COUNTS))
    for name, most, file in [
        ("records", 10**5, files.get),
        ("batch results", 10**5, as_batches),
        ("nested replies", 10**4, as_nested_replies),
        ("CSV", 10**5, as_csv),
    ]:
        timed(f"Open {name}", most, lambda n, file=file: _cell(once(opening, file(n), images), memory=True))
    for name, (most, _) in FEATURES.items():
        timed(name, most, lambda n, name=name: _cell(once(feature, name, files[n], images)))
    for words, most in [("check", 10**5), ("check --json", 100), ("export --format jsonl", 10**5)]:
        first, *rest = words.split()
        options = ["--images", images, *rest]
        timed(
            f"`workbench {words}`", most, lambda n, a=first, o=options: _cell(once(command, a, files[n], *o))
        )

    header("Cold gallery pages of 10,000 items", "Time and peak memory")
    for pages in (10, 100):
        row(pages, _cell(once(turning_pages, pages, files[10_000], images), memory=True))


def _pdfs(folder: Path) -> None:
    from PIL import Image

    found = []
    for count in PDF_PAGES:
        pdf, results = folder / f"{count}.pdf", folder / f"pdf-{count}.jsonl"
        scans = [Image.open(folder / "images" / workload.name_of("A4", n)).reduce(2) for n in range(5)]
        scans[0].save(pdf, save_all=True, append_images=(scans * (count // 5))[1:], resolution=150)
        boxes = [[100, 100 + 50 * n, 900, 130 + 50 * n] for n in range(20)]
        lines = ({"image": pdf.name, "page": n + 1, "model": "high", "boxes": boxes} for n in range(count))
        results.write_text("".join(json.dumps(line) + "\n" for line in lines))
        gallery = once(feature, "Gallery on the random sample", results, folder)
        found.append([once(opening, results, folder), gallery, once(every_pdf_page, results, folder)])
    header("Pages of a scanned PDF", *map(str, PDF_PAGES))
    for name, *cells in zip(("Open", "Gallery", "Suspicion for every page"), *found, strict=True):
        row(name, *(_cell(cell, memory=True) for cell in cells))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        workload.build(place := Path(sys.argv[1] if sys.argv[1:] else temporary).absolute())
        _batches(place)
        _pdfs(place)
