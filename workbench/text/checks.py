"""The outcome of verifying one mark."""

from __future__ import annotations

from typing import Literal

import msgspec

from workbench.errors import InputError, Kind

CheckStatus = Literal["match", "moved", "differs", "unreadable"]
Box = tuple[float, float, float, float]


class Check(msgspec.Struct, frozen=True):
    """What the page says about one mark."""

    mark: str
    """The mark's id."""
    status: CheckStatus | None
    """None for a mark without text."""
    found: str | None
    """What the page says in the box, or under or nearest to the point. Empty where the page is blank."""
    snapped: Box | None
    """The text's own tight box in original pixels, for `match` and `moved`."""
    others: int = 0
    """For `moved`: how many further occurrences were seen."""
    reason: str = ""

    @classmethod
    def unreadable(cls, mark: str, found: str | None, reason: str) -> Check:
        return cls(mark, "unreadable", found, None, reason=reason)

    @classmethod
    def blank(cls, mark: str) -> Check:
        return cls(mark, "differs", "", None, reason="nothing is printed in the box")


class OcrMissing(InputError):
    """Text must be read from pixels, and the OCR extra is not installed."""

    kind = Kind.NO_OCR

    @classmethod
    def reading(cls, name: str) -> OcrMissing:
        return cls(
            f"{name} has no usable text layer, so reading it needs OCR, which is not installed; "
            "in a clone, run: pip install -e '.[ocr]'; elsewhere: pip install onnxruntime 'rapidocr~=3.10.0'"
        )
