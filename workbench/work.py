"""Run one function over many inputs on a `concurrent.futures` executor, with a progress bar."""

from __future__ import annotations

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from functools import cache
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _threads() -> Executor:
    # Decoding and numpy release the GIL, so threads use every core and copy no pixels.
    return ThreadPoolExecutor(CORES, thread_name_prefix="workbench")


def each(
    function: Callable[[T], R], inputs: Iterable[T], executor: Executor | None = None, *, ahead: int = 0
) -> Iterator[R]:
    """Yield `function(x)` for each input, in order.

    At most `ahead` calls are outstanding, so memory stays flat and a consumer that stops early
    (or Ctrl-C) wastes little. `function` must not call `each` itself, and must be picklable if
    the executor runs in other processes.
    """
    ahead = ahead or (2 * CORES if executor is None else 64)
    executor = executor or _threads()
    pending: deque[Future[R]] = deque()
    try:
        for value in inputs:
            pending.append(executor.submit(function, value))
            if len(pending) >= ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


def progress(values: Iterable[T], what: str, total: int | None = None) -> Iterable[T]:
    """Show a bar on stderr once the loop has run for two seconds, if a person is watching."""
    if not (sys.stderr.isatty() or "ipykernel" in sys.modules):
        return values
    from tqdm import tqdm

    if total is None and isinstance(values, Sized):
        total = len(values)
    bar: Iterable[T] = tqdm(values, what, total, leave=False, delay=2, mininterval=0.25, unit="")
    return bar
