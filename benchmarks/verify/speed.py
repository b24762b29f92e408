"""Ten values on a page, beside paperpin: `python -m benchmarks.verify.speed CORPUS/held-out --peer PYTHON`.

PYTHON is an interpreter with `paperpin[full]`. Each run is a new process with an empty cache, and its
processor time counts, imports included.
"""

from __future__ import annotations

import argparse
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.timing import duration, header, row
from benchmarks.verify.accuracy import share
from benchmarks.verify.claims import Claim, CorpusPage, pages

KINDS = ("real-scans", "receipts", "faxes", "layer-forms")
ONE_THREAD = {"PAPERPIN_OCR_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
"""For both tools. Idle threads that wait by spinning would count as work."""
OURS = """
import json, sys
import workbench as wb
path, dpi, claims = json.load(sys.stdin)
reply = json.dumps([{"label": "value", "text": text, "bbox": box} for text, box in claims])
counts = wb.show(path, reply, "standard", mapped=True, dpi=dpi).verify().counts
print(json.dumps([status == "match" for status in counts.elements()]))
"""
FLOOR = "import numpy, pypdfium2; print([])"
"""What any reader of a text layer that is built on these two must load."""
PAPERPIN = """
import json, sys
from paperpin import ground
path, dpi, claims = json.load(sys.stdin)
result = ground(path, {f"field_{number}": text for number, (text, _) in enumerate(claims)}, use_cache=False)
print(json.dumps([result[f"field_{number}"].status == "verified" for number in range(len(claims))]))
"""


def run(python: str, script: str, page: CorpusPage, claims: list[Claim]) -> tuple[float, list[bool]]:
    """Processor seconds, and whether each claim was confirmed."""
    given = json.dumps([str(page.path), page.dpi, [(claim.text, claim.box) for claim in claims]])
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"WORKBENCH_CACHE": cache, **ONE_THREAD}
        output = subprocess.check_output([python, "-c", script], input=given, env=environment, text=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return seconds, json.loads(output.splitlines()[-1])


def workloads(page: CorpusPage) -> Iterator[list[Claim]]:
    """Ten right values; then eight of them, one changed digit and one box on the wrong row."""
    right, digit, wrong_row = (
        [c for c in page.claims if c.fault == each] for each in ("right", "digit", "row")
    )
    yield right[-10:]
    yield right[-8:] + digit[:1] + wrong_row[:1]


def main(folder: Path, peer: str | None, count: int = 3) -> None:
    header(
        "Pages", "Ten right values", "Two of ten wrong", "paperpin", "Speed-up", "Confirmed", "By paperpin"
    )
    for kind in (kind for kind in KINDS if (folder / kind).exists()):
        ours, faulty, theirs = [], [], []
        for page in list(pages(folder / kind))[:count]:
            right, mixed = workloads(page)
            ours.append(run(sys.executable, OURS, page, right))
            faulty.append(run(sys.executable, OURS, page, mixed))
            if peer:
                theirs.append(run(peer, PAPERPIN, page, right))
        clean, dirty, other = (
            statistics.median([s for s, _ in runs] or [0]) for runs in (ours, faulty, theirs)
        )
        row(
            kind,
            duration(clean),
            duration(dirty),
            duration(other) if peer else "",
            f"{other / clean:.1f}x, {other / dirty:.1f}x" if peer else "",
            *(share([each for _, confirmed in runs for each in confirmed]) for runs in (ours, theirs)),
        )
    floor = statistics.median(run(sys.executable, FLOOR, page, [])[0] for _ in range(count))
    row("Python, numpy and pdfium alone", duration(floor), *[""] * 5)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--peer")
    parser.add_argument("--pages", type=int, default=3, help="of each kind")
    arguments = parser.parse_args()
    main(arguments.folder, arguments.peer, arguments.pages)
