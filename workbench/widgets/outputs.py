"""A widget in a cell's output, with a picture that takes its place when its kernel has gone.

A front end shows only one form of each output, and for a widget without a kernel that is an error.
So there are three outputs: the picture, a caption and the widget. The live widget hides the first two
(`mount.js`), and the caption's style hides a dead one.
"""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from functools import cache
from typing import Any

from IPython.display import display

from workbench.widgets import watcher
from workbench.widgets.base import Widget, error_text
from workbench.work import kernel_shell

_CAPTION = (
    "<style>.jp-OutputArea-child:has(.cw-caption-of-picture) + .jp-OutputArea-child:not(:has(.cw-root))"
    " { display: none }</style>"
    '<small class="cw-caption-of-picture">A picture of this view. Run the cell again to work with it.</small>'
)

_QUIET = 0.5
"""Seconds without a request from the browser after which a widget has loaded, and its picture is drawn."""
_LONGEST_WAIT = 4.0
"""Seconds after which it is drawn even if the browser has not shown the widget."""

_NOT_DRAWN = object()

_BY_CELL: dict[str | None, list[_Picture]] = {}
"""The pictures that are still in some cell's output."""


class _Picture:
    """An output that is redrawn when its widget has changed and then come to rest."""

    def __init__(self, widget: Widget, content: Callable[[], dict[str, Any]], text: str) -> None:
        self._widget, self._content, self._lock = widget, content, threading.Lock()
        self._seen, self._published = widget.follow(), time.monotonic()
        self._drawn = _NOT_DRAWN if _is_person_waiting() else self._seen
        first = {"text/plain": text} if self._drawn is _NOT_DRAWN else content()
        self._handle = display(first, raw=True, display_id=True)

    def follow(self) -> None:
        with self._lock:
            before, self._seen = self._seen, self._widget.follow()
            if self._widget.is_busy or (self._drawn is _NOT_DRAWN and self._is_loading()):
                return
            if before == self._seen != self._drawn:
                self._drawn = self._seen
                self._redraw()

    def _is_loading(self) -> bool:
        now, answered = time.monotonic(), self._widget.last_answered
        return now < self._published + _LONGEST_WAIT and (answered is None or now < answered + _QUIET)

    def _redraw(self) -> None:
        try:
            self._handle.update(self._content(), raw=True)
        except Exception as error:  # No cell is running that could show it.
            self._widget.failure = error_text(error)
        else:
            self._widget.failure = ""


def _is_person_waiting() -> bool:
    """Front ends offer to answer `input()`. Scripts that run a notebook, such as nbconvert, do not."""
    shell = kernel_shell()
    return bool(shell and shell.parent_header.get("content", {}).get("allow_stdin"))


def publish(widget: Widget, content: Callable[[], dict[str, Any]], text: str) -> None:
    """Display a widget. `content` gives its text and its picture, and `text` stands in until it has."""
    picture = _Picture(widget, content, text)
    display({"text/html": _CAPTION, "text/plain": ""}, raw=True)
    view = {"version_major": 2, "version_minor": 1, "model_id": widget.model_id}
    display({"application/vnd.jupyter.widget-view+json": view, "text/plain": ""}, raw=True)
    if shell := kernel_shell():
        _forget_on_rerun()
        _BY_CELL.setdefault(shell.parent_header.get("metadata", {}).get("cellId"), []).append(picture)
        watcher.watch(picture)


@cache
def _forget_on_rerun() -> None:
    def forget(info: Any) -> None:
        if info.cell_id is not None:
            _BY_CELL.pop(info.cell_id, None)

    kernel_shell().events.register("pre_run_cell", forget)
