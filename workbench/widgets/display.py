"""How the objects that users hold display themselves. Importing this loads no widget code."""

from __future__ import annotations

from base64 import b64encode
from functools import cached_property
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from workbench.widgets.base import Widget


class Shown:
    """Displays as a widget with a still picture behind it, and as its `repr` in a terminal."""

    def _make_widget(self) -> Widget:
        raise NotImplementedError

    def _is_drawable(self) -> bool:
        return True

    @cached_property
    def widget(self) -> Widget:
        """The live widget, for use in ipywidgets layouts."""
        return self._make_widget()

    def _repr_mimebundle_(self, **_: Any) -> dict[str, Any]:
        """The text and the still picture."""
        if not self._is_drawable():
            return {"text/plain": repr(self)}
        return {"text/plain": repr(self), "image/jpeg": b64encode(self.widget.picture()).decode()}

    def _ipython_display_(self) -> None:
        from IPython.display import display

        from workbench.widgets.outputs import publish

        if self._is_drawable():
            publish(self.widget, self._repr_mimebundle_, repr(self))
        else:
            display(self._repr_mimebundle_(), raw=True)
