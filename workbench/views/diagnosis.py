"""What `diagnose()` returns: the verdict, its evidence, and the means to apply its fix."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic, Protocol, Self, TypeVar

from workbench.diagnosis.verdict import Assessment
from workbench.errors import InputError
from workbench.formats.items import Item
from workbench.views.shown import Shown

if TYPE_CHECKING:
    from workbench.views.figures import Figure
    from workbench.views.widget import Widget


class Fixable(Protocol):
    def _with(self, items: Sequence[Item]) -> Self:
        """A copy that holds these items in place of its own."""

    def _take(self, items: Sequence[Item]) -> None:
        """Hold these items from now on."""


S = TypeVar("S", bound=Fixable)


class Diagnosis(Shown, Generic[S]):
    """`verdict` is aligned, misaligned or undecided. `cause` is a reading's id, or None."""

    def __init__(self, assessment: Assessment, items: Sequence[Item], subject: S | None = None) -> None:
        self.assessment = assessment
        self.verdict, self.cause, self.causes = assessment.verdict, assessment.cause, assessment.causes
        self.explanation, self.change = assessment.explanation, assessment.change
        self.comparison = assessment.comparison
        self._items, self._subject, self._applied = list(items), subject, False

    def fix(self) -> S:
        """A copy of the result or batch with the fix applied. Unless misaligned, nothing in it changes."""
        if self._subject is None:
            raise InputError("there is nothing here to fix; make the change in the code that sent the clicks")
        return self._subject._with(self._fixed())

    def figure(self) -> Figure:
        """The evidence, and beside it the image that shows the fault best, before and after the fix."""
        from workbench.views.findings import finding_figure

        return finding_figure(self.assessment, self._items)

    def set_applied(self, applied: bool) -> None:
        """Apply or undo the fix in the diagnosed object itself, as the widgets' button does."""
        if self._subject is not None:
            self._subject._take(self._fixed() if applied else self._items)
            self._applied = applied

    def to_json(self) -> dict[str, Any]:
        """What banner.js shows."""
        return {
            "verdict": self.verdict,
            "explanation": self._text(),
            "change": self.change,
            "fixable": self.verdict == "misaligned" and self._subject is not None,
            "applied": self._applied,
        }

    def _fixed(self) -> list[Item]:
        find = self.assessment.reading_for
        return [item.replace(reading=fix) if (fix := find(item)) else item for item in self._items]

    def _text(self) -> str:
        return self.explanation + (f" Against the truth: {self.comparison}" if self.comparison else "")

    def _make_widget(self) -> Widget:
        from workbench.views.fixing import Finding

        return Finding(self, self._still())

    def _still(self) -> bytes:
        return self._picture

    @cached_property
    def _picture(self) -> bytes:
        return self.figure().to_jpeg()

    def __repr__(self) -> str:
        return "\n\n".join(filter(None, [self._text(), self.change]))
