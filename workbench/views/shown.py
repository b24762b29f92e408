"""How the objects that users hold display themselves. Importing this loads no widget code."""

from __future__ import annotations

from base64 import b64encode
from functools import cached_property
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from workbench.views.widget import Widget


class Shown:
    """Displays as a widget, as a still picture where widgets do not run, and as its `repr` in a terminal."""

    def _make_widget(self) -> Widget:
        raise NotImplementedError

    def _still(self) -> bytes:
        """A JPEG of what the widget first shows."""
        raise NotImplementedError

    @cached_property
    def widget(self) -> Widget:
        """The live widget, for use in ipywidgets layouts."""
        return self._make_widget()

    def _repr_mimebundle_(self, **_: Any) -> dict[str, Any]:
        still = b64encode(self._still()).decode()
        view = {"version_major": 2, "version_minor": 1, "model_id": self.widget.model_id}
        return {
            "text/plain": repr(self),
            "image/jpeg": still,
            "application/vnd.jupyter.widget-view+json": view,
        }
