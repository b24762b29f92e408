"""Time replay, audit and the planner on simulated runs: `python -m benchmarks.agents`.

Each figure comes from a process of its own and is the best of three. Python's exclude imports; the
command line's is the whole process.
"""

from __future__ import annotations

import base64
import json
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import workbench as wb

STEPS = (20, 500, 2000)
LOGGED_STEPS = 500
"""A log of whole requests grows with the square of its turns, so the longest run is not logged."""


def write(folder: Path, steps: int) -> list[Path]:
    """A run as one JSON file and as a request log. Trailing bytes make every screenshot distinct."""
    from workbench.samples import runs

    run = runs.desktop(16)
    opening, *turns = run["messages"]
    messages = [opening]
    for number in range(steps // 2):
        pair = json.dumps(turns[2:][2 * (number % 16) :][:2]).replace("toolu_", f"toolu_{number}_")
        said, answer = json.loads(pair)
        source = answer["content"][-1]["content"][0]["source"]
        source["data"] = base64.b64encode(base64.b64decode(source["data"]) + b"%d" % number).decode()
        messages += [said, answer]
    paths = [folder / f"{steps}.json"]
    paths[0].write_text(json.dumps(run | {"messages": messages}))
    if steps <= LOGGED_STEPS:
        paths.append(folder / f"{steps}.jsonl")
        with paths[1].open("w") as file:
            for end in range(1, len(messages) + 1, 2):
                sent = wb.history.prune(messages[:end], model=run["model"])
                print(json.dumps(wb.history.mark(run | {"messages": sent})), file=file)
    return paths


TASKS: dict[str, Callable[[str], object]] = {
    "Open": lambda path: wb.replay(path).steps,
    "Open and display": lambda path: wb.replay(path)._repr_mimebundle_(),
    "Open and audit": lambda path: wb.replay(path).audit(),
    "Open and plan": lambda path: wb.plan(path),
}


def best(work: Callable[[], object]) -> float:
    times = []
    for _ in range(3):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def child(*arguments: object) -> str:
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode > 1 or "Traceback" in done.stderr:
        raise RuntimeError(done.stderr)
    return done.stdout


def main() -> None:
    print("| Transcript | Steps | MB |", " | ".join(TASKS), "| `workbench audit` | Peak MB to audit |")
    print("|---" * (len(TASKS) + 5) + "|")
    command = Path(sys.executable).with_name("workbench")
    with tempfile.TemporaryDirectory() as folder:
        for steps in STEPS:
            # In a child too, because a process starts with its parent's peak memory.
            for path in child("-m", __spec__.name, "write", folder, steps).splitlines():
                measured = {task: json.loads(child("-m", __spec__.name, task, path)) for task in TASKS}
                seconds = [taken for taken, _ in measured.values()]
                seconds.append(best(lambda path=path: child(command, "audit", path, "--json")))
                cells = [
                    "Request log" if path.endswith("l") else "Messages",
                    f"{steps:,}",
                    f"{Path(path).stat().st_size / 1e6:.0f}",
                    *(f"{taken:.2f} s" for taken in seconds),
                    f"{measured['Open and audit'][1]:.0f}",
                ]
                print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["write", folder, steps]:
            print(*write(Path(folder), int(steps)), sep="\n")
        case [task, path]:
            taken = best(lambda: TASKS[task](path))
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
            print([taken, peak / (1e6 if sys.platform == "darwin" else 1e3)])
        case _:
            main()
