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
from pathlib import Path
from typing import NamedTuple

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


class Run(NamedTuple):
    seconds: float
    """Of processor time."""
    confirmed: list[bool]
    """For each claim."""


def run(python: str, script: str, page: CorpusPage, claims: list[Claim]) -> Run:
    given = json.dumps([str(page.path), page.dpi, [(claim.text, claim.box) for claim in claims]])
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"WORKBENCH_CACHE": cache, **ONE_THREAD}
        output = subprocess.check_output([python, "-c", script], input=given, env=environment, text=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return Run(seconds, json.loads(output.splitlines()[-1]))


def workloads(page: CorpusPage) -> list[list[Claim]]:
    """Ten right values; eight, a changed digit and a wrong row; nine, and one that is not on the page."""
    right, digit, wrong_row = (
        [claim for claim in page.claims if claim.fault == each] for each in ("right", "digit", "row")
    )
    invented = right[0]._replace(text="Approved 4711")
    return [right[-10:], right[-8:] + digit[:1] + wrong_row[:1], [*right[-9:], invented]]


def median_seconds(runs: list[Run]) -> float:
    return statistics.median(each.seconds for each in runs)


def confirmed(runs: list[Run]) -> str:
    return share([is_confirmed for each in runs for is_confirmed in each.confirmed])


def main(folder: Path, peer: str | None, count: int = 3) -> None:
    header("Pages", "All right", "Two wrong", "One invented", "paperpin", "Confirmed", "By paperpin")
    for kind in (kind for kind in KINDS if (folder / kind).exists()):
        ours: list[list[Run]] = [[], [], []]
        theirs = []
        for page in list(pages(folder / kind))[:count]:
            for runs, claims in zip(ours, workloads(page), strict=True):
                runs.append(run(sys.executable, OURS, page, claims))
            if peer:
                theirs.append(run(peer, PAPERPIN, page, workloads(page)[0]))
        times = [duration(median_seconds(runs)) if runs else "" for runs in (*ours, theirs)]
        row(kind, *times, confirmed(ours[0]), confirmed(theirs))
    floor = median_seconds([run(sys.executable, FLOOR, page, []) for _ in range(count)])
    row("Python, numpy and pdfium alone", duration(floor), *[""] * 5)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--peer")
    parser.add_argument("--pages", type=int, default=3, help="of each kind")
    arguments = parser.parse_args()
    main(arguments.folder, arguments.peer, arguments.pages)
