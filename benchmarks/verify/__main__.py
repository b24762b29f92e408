"""Build the held-out corpus and measure verification on it: `python -m benchmarks.verify [FOLDER]`.

The corpus is built in FOLDER, and used again if it is already there.
"""

from __future__ import annotations

import argparse
import os
import tempfile
from pathlib import Path

from benchmarks.verify import accuracy, corpus, faded, scale, scans, speed

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path, nargs="?")
parser.add_argument("--docs", type=Path, default=Path("/usr/share"), help="holds Debian's manuals")
parser.add_argument("--scans", type=Path, help="holds the source archives with real scans, unpacked")
parser.add_argument("--peer", help="a Python interpreter that has paperpin[full]")
arguments = parser.parse_args()

with tempfile.TemporaryDirectory() as scratch:
    os.environ["WORKBENCH_CACHE"] = str(Path(scratch, "cache"))
    folder = (arguments.folder or Path(scratch)).absolute()
    corpus.main(folder, arguments.docs, ["held-out"])
    if arguments.scans:
        scans.main(folder, arguments.scans)
    accuracy.main(folder / "held-out")
    faded.main()
    speed.main(folder / "held-out", arguments.peer)
    scale.main(folder / "held-out")
