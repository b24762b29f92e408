"""Run one function over many inputs on a `concurrent.futures` executor, with a progress bar."""

from __future__ import annotations

import os
import sys
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from functools import cache
from itertools import islice
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _threads() -> Executor:
    # Decoding and numpy release the GIL, so threads use every core and copy no pixels.
    return ThreadPoolExecutor(CORES, thread_name_prefix="workbench")


def without_forking(executor: Executor | None) -> Executor | None:
    """The executor, or None (for the default threads) if it would fork this process.

    A forked child inherits libvips's list of idle threads but not the threads, and waits for them for ever.
    """
    context = getattr(executor, "_mp_context", None)  # ProcessPoolExecutor has no public way to ask.
    if context is None or context.get_start_method() != "fork":
        return executor
    warnings.warn(
        "this executor forks, which would hang the image decoder, so threads are used in its place; for "
        'processes, give ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn"))',
        stacklevel=3,
    )
    return None


def each(
    function: Callable[[T], R], inputs: Iterable[T], executor: Executor | None = None, *, ahead: int = 0
) -> Iterator[R]:
    """Yield `function(x)` for each input, in order.

    At most `ahead` calls are outstanding, so memory stays flat and a consumer that stops early
    (or Ctrl-C) wastes little. `function` must not call `each` itself, and must be picklable if
    the executor runs in other processes.
    """
    executor = without_forking(executor)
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


def in_chunks(values: Iterable[T], size: int) -> Iterator[list[T]]:
    """The values in lists of `size`. The last may be shorter."""
    rest = iter(values)
    while chunk := list(islice(rest, size)):
        yield chunk


def progress(values: Iterable[T], what: str, total: int | None = None) -> Iterable[T]:
    """Show a bar once the loop has run for two seconds, if a person is watching."""
    if not (sys.stderr.isatty() or kernel_shell()):
        return values
    from tqdm import tqdm

    if total is None and isinstance(values, Sized):
        total = len(values)
    file: Any = _NotebookLine() if kernel_shell() else sys.stderr
    bar: Iterable[T] = tqdm(values, what, total, leave=False, file=file, delay=2, mininterval=0.25, unit="")
    return bar


def kernel_shell() -> Any:
    """The IPython shell if this is a notebook's kernel, or else None."""
    shell = "IPython" in sys.modules and sys.modules["IPython"].get_ipython()
    return shell if hasattr(shell, "kernel") else None


class _NotebookLine:
    """A line of a cell's output that each write replaces. On stderr, the bar would leave a red stripe."""

    encoding = "utf-8"

    def __init__(self) -> None:
        self._handle: Any = None

    def write(self, text: str) -> None:
        from IPython.display import display

        line = {"text/plain": text.strip()}
        if self._handle is not None:
            self._handle.update(line, raw=True)
        elif text.strip():
            self._handle = display(line, raw=True, display_id=True)
