"""How often verification is right: `python -m benchmarks.verify.accuracy CORPUS/held-out`."""

from __future__ import annotations

import argparse
import os
import statistics
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.timing import header, row
from benchmarks.verify.claims import Claim, CorpusPage, pages
from workbench.geometry.overlap import iou
from workbench.text.checks import Check
from workbench.text.verify import verify_item
from workbench.work import each

Outcome = tuple[Claim, Check]


def outcomes(page: CorpusPage) -> list[Outcome]:
    return list(zip(page.claims, verify_item(page.item(page.claims)), strict=True))


def overlap(claim: Claim, check: Check) -> float:
    return float(iou(np.array([claim.true_box]), np.array([check.snapped])).item()) if check.snapped else 0


def share(hits: list[bool]) -> str:
    return f"{sum(hits)} of {len(hits)} ({np.mean(hits):.1%})" if hits else ""


def report(name: str, measured: list[Outcome]) -> None:
    def of(fault: str) -> list[Outcome]:
        return [(claim, check) for claim, check in measured if claim.fault == fault]

    row(
        name,
        share([check.status == "match" for _, check in of("right")]),
        sum(check.status in ("differs", "moved") for _, check in of("right")),
        share([check.status == "match" for _, check in of("digit")]),
        share([check.status in ("differs", "moved") for _, check in of("digit")]),
        share([check.status == "match" for _, check in of("shortened")]),
        share([overlap(*outcome) > 0.5 for outcome in of("row")]),
        sum(check.snapped is not None and overlap(claim, check) <= 0.5 for claim, check in of("row")),
        f"{statistics.median(overlap(*outcome) for outcome in of('right') if outcome[1].snapped):.2f}",
    )


def main(folder: Path) -> None:
    header(
        "Pages",
        "Right values confirmed",
        "Right values called wrong",
        "Changed digit passed",
        "Changed digit called wrong",
        "Lost digit, sign or point passed",
        "Wrong row taken to its text",
        "Taken to another place",
        "Median IoU",
    )
    totals: dict[str, list[Outcome]] = {"All text layers": [], "All simulated wear": []}
    for kind in sorted(truth.parent for truth in folder.glob("*/truth.json")):
        measured = [outcome for page in each(outcomes, pages(kind)) for outcome in page]
        report(kind.name, measured)
        if kind.name != "real-scans":
            totals["All text layers" if kind.name.startswith("layer") else "All simulated wear"] += measured
    for name, measured in totals.items():
        if measured:
            report(name, measured)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    with tempfile.TemporaryDirectory() as cache:
        os.environ["WORKBENCH_CACHE"] = cache
        main(parser.parse_args().folder)
