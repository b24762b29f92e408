"""Time one step in a process of its own, so that imports, caches and peak memory are its alone.

A step is a function that does its set-up and returns what is to be timed. That may return the
bytes that it would send to the browser.
"""

from __future__ import annotations

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from importlib import import_module
from pathlib import Path


def once(step: Callable, *arguments: object, cache: str | None = None) -> dict[str, float]:
    """Seconds, bytes and peak MB. The workbench's disk cache is empty, unless `cache` names one."""
    module = Path(sys.modules[step.__module__].__file__).stem
    command = [sys.executable, "-m", "benchmarks.timing", module, step.__name__, *map(str, arguments)]
    with tempfile.TemporaryDirectory() as empty:
        environment = os.environ | {"WORKBENCH_CACHE": cache or empty, "PYTHONWARNINGS": "ignore"}
        output = subprocess.run(
            command, env=environment, check=True, stdout=subprocess.PIPE, text=True
        ).stdout
    return json.loads(output.splitlines()[-1])


def in_turn(
    steps: list[Callable], *arguments: object, runs: int = 3, **options: str
) -> list[dict[str, float]]:
    """The medians for several steps, which take turns so that they meet the same load."""
    rounds = [[once(step, *arguments, **options) for step in steps] for _ in range(runs)]
    return [
        {key: statistics.median(run[key] for run in own) for key in own[0]}
        for own in zip(*rounds, strict=True)
    ]


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*cells: str) -> None:
    print()
    row(*cells)
    print("|" + "---|" * len(cells))


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.0f} ms" if seconds < 0.995 else f"{seconds:.1f} s"


def _peak_megabytes() -> float:
    # Unlike getrusage, this leaves out the parent's memory before the exec.
    line = next(
        line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith("VmHWM")
    )
    return int(line.split()[1]) * 1024 / 1e6


if __name__ == "__main__":
    work = getattr(import_module(f"benchmarks.{sys.argv[1]}"), sys.argv[2])(*sys.argv[3:])
    start = time.perf_counter()
    sent = work()
    seconds = time.perf_counter() - start
    print(
        json.dumps({"seconds": seconds, "bytes": sent if type(sent) is int else 0, "peak": _peak_megabytes()})
    )
