"""The base of every widget: its script, requests from the browser, and its still picture."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any, ClassVar

import anywidget
import traitlets

from workbench.errors import WorkbenchError
from workbench.widgets import watcher
from workbench.widgets.bundle import bundle

# One worker, so that slow requests are answered in order and never hold up a verdict.
_BACKGROUND = ThreadPoolExecutor(1, thread_name_prefix="workbench-widget")

Answer = dict[str, Any]
"""JSON for the browser. Bytes under the key `buffers` travel beside it as binary."""


class Widget(anywidget.AnyWidget):
    """A subclass names its `script`, which runs with the style sheet of each module it imports.

    In the browser, `ask(model, "page", {...})` calls the method `on_page(...)` and resolves to
    its answer. An exception rejects the promise, because Jupyter would swallow it.
    A method that yields its answer in parts has each part sent as soon as it is ready.
    """

    script: ClassVar[str]
    slow: ClassVar[tuple[str, ...]] = ()
    """The requests that run off the kernel's own thread."""
    failure = traitlets.Unicode().tag(sync=True)
    """Why the still picture could not be drawn, such as a damaged image. The widget shows it."""

    def __init_subclass__(cls, **options: Any) -> None:
        if "script" in vars(cls):  # anywidget derives a further class for each instance.
            cls._esm, cls._css = bundle(Path(__file__).parent / cls.script)
        super().__init_subclass__(**options)

    def __init__(self, **state: Any) -> None:
        super().__init__(**state)
        self.showing: dict[str, Any] = {}
        """What the browser last said that it shows, such as the page or the reading."""
        self._last_slow_request: Future[None] | None = None
        self.last_answered: float | None = None
        """When the browser was last answered, by `time.monotonic`. None until it has shown the widget."""
        self.on_msg(self._receive)
        watcher.watch(self)

    def picture(self) -> bytes:
        """A JPEG of the widget as it is now, for where it cannot run."""
        raise NotImplementedError

    def follow(self) -> object:
        """Take in what was saved elsewhere, and give a value that changes whenever the picture would."""
        return self.showing

    @property
    def is_busy(self) -> bool:
        """Whether the browser is waiting for a slow request."""
        return self._last_slow_request is not None and not self._last_slow_request.done()

    def on_mounted(self) -> Answer:
        return {}

    def on_showing(self, **state: Any) -> Answer:
        self.showing = state
        return {}

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"

    def _receive(self, _: object, message: dict[str, Any], buffers: object) -> None:
        kind = message["type"]
        work = (message["id"], getattr(self, f"on_{kind}"), message["arguments"])
        if kind in self.slow:
            self._last_slow_request = _BACKGROUND.submit(self._answer, *work)
        else:
            self._answer(*work)

    def _answer(
        self, request: str, handler: Callable[..., Answer | Iterator[Answer]], arguments: dict[str, Any]
    ) -> None:
        try:
            answer = handler(**arguments)
            if isinstance(answer, Iterator):
                for part in answer:
                    self._send_to(request, "part", part)
                answer = {}
            self._send_to(request, "answer", answer)
        except Exception as error:
            self.send({"id": request, "error": error_text(error)})
        self.last_answered = time.monotonic()

    def _send_to(self, request: str, key: str, answer: Answer) -> None:
        buffers = answer.pop("buffers", None)
        self.send({"id": request, key: answer}, buffers)


def error_text(error: Exception) -> str:
    return str(error) if isinstance(error, WorkbenchError) else repr(error)
