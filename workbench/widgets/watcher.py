"""Keeps widgets and their still pictures up to date with the review log, whoever writes to it."""

from __future__ import annotations

import logging
import threading
import time
from functools import cache
from typing import Any, Protocol
from weakref import WeakSet

from workbench.work import kernel_shell

_INTERVAL = 0.25
"""Seconds between two looks at the logs."""


class Follower(Protocol):
    def follow(self) -> object: ...


_FOLLOWERS: WeakSet[Follower] = WeakSet()
_LOCK = threading.Lock()


def watch(follower: Follower) -> None:
    """Call `follower.follow()` several times a second and after each cell, for as long as it is in use."""
    if kernel_shell():
        _start()
        with _LOCK:
            _FOLLOWERS.add(follower)


@cache
def _start() -> None:
    threading.Thread(target=_keep_following, name="workbench-watcher", daemon=True).start()
    # A notebook that is run by a script may end right after a cell, before the thread's next look.
    kernel_shell().events.register("post_run_cell", _after_cell)


def _keep_following() -> None:
    while True:
        time.sleep(_INTERVAL)
        _follow_all()


def _after_cell(_: Any) -> None:
    for _look in range(2):  # A picture is redrawn once its state has stayed the same for two looks.
        _follow_all()


def _follow_all() -> None:
    with _LOCK:
        followers = list(_FOLLOWERS)
    for follower in followers:
        try:
            follower.follow()
        except Exception:  # The next action in the widget meets the same error, and shows it.
            logging.getLogger(__name__).debug("a view could not follow its review log", exc_info=True)
