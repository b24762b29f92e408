"""The workbench beside its peers, in one run: `python -m benchmarks.peers [FOLDER]`.

The workload is built in FOLDER, and used again if it is already there.
"""

from __future__ import annotations

import sys
import tempfile
from pathlib import Path

from benchmarks import browser, ours, prepare, rivals, workload
from benchmarks.timing import duration, header, in_turn, once, row


def compare(step: str, own: dict, peer: dict, name: str, extra: str = "") -> None:
    def cell(measured: dict) -> str:
        more = {
            "": "",
            "bytes": f", {measured.get('bytes', 0) / 1e6:.2f} MB sent",
            "peak": f", {measured.get('peak', 0):.0f} MB",
        }
        return duration(measured["seconds"]) + more[extra]

    row(step, cell(own), name, cell(peer), f"{peer['seconds'] / own['seconds']:.1f}x")


def main(folder: Path) -> None:
    workload.build(folder)
    distinct = workload.records(folder, 96)
    header("Step", "Workbench", "Peer", "Peer's figure", "Speed-up")

    own, *peers = in_turn([ours.importing, rivals.import_matplotlib, rivals.import_supervision], runs=5)
    for name, peer in zip(("matplotlib, ipywidgets", "supervision"), peers, strict=True):
        compare("Import, with `show` and `load`", own, peer, name)
    for count in (10_000, 100_000):
        both = in_turn([ours.opening, rivals.opening], workload.records(folder, count))
        compare(f"Open {count:,} records", *both, "json, Pillow", "peak")

    steps = [ours.page, rivals.page_matplotlib, rivals.page_supervision, rivals.page_supervision_tuned]
    screen, own, *peers = in_turn([ours.screen, *steps], distinct, runs=7)
    compare("The visible tiles of a cold page", screen, peers[-1], "supervision, tuned: its whole page")
    for name, peer in zip(
        ("matplotlib, shrunk first", "supervision", "supervision, tuned"), peers, strict=True
    ):
        compare("Cold page of 24", own, peer, name, "bytes")
    with tempfile.TemporaryDirectory() as cache:
        once(ours.page, distinct, cache=cache)
        compare(
            "A page seen before a restart",
            *in_turn([ours.page], distinct, cache=cache),
            peers[1],
            "supervision",
        )

    steps = [ours.first_view, ours.figure, rivals.view_matplotlib, rivals.view_matplotlib_shrunk]
    view, figure, plain, shrunk = in_turn(steps, distinct, runs=7)
    for step, own in (("First view of a 4K image", view), ("Its figure, as PNG", figure)):
        compare(step, own, plain, "matplotlib")
        compare(step, own, shrunk, "matplotlib, shrunk first")

    for found in prepare.measure(
        {kind: folder / "images" / workload.name_of(kind, 0) for kind in workload.KINDS}
    ):
        compare(found["step"], {"seconds": found["ours"]}, {"seconds": found["peer"]}, found["peer_name"])

    own, floor = in_turn([ours.suspicion, ours.decoding], distinct)
    compare("Suspicion for 96 images", own, floor, "only decoding them")
    with tempfile.TemporaryDirectory() as cache:
        once(ours.suspicion, distinct, cache=cache)
        compare("The same again", once(ours.suspicion, distinct, cache=cache), floor, "only decoding them")

    header("In JupyterLab", "Until it is painted")
    for step, seconds in browser.measure(distinct).items():
        row(step, duration(seconds))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if sys.argv[1:] else scratch).absolute())
