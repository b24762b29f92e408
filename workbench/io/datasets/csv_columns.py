"""Split many lines of CSV without quotes into columns, without making a string of each cell."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

_LINE_FEED, _CARRIAGE_RETURN = b"\n\r"


class TextColumn(Sequence[str]):
    """Cells that lie in one piece of UTF-8. They are taken out only when they are asked for."""

    def __init__(self, data: NDArray[np.uint8], starts: NDArray[np.intp], lengths: NDArray[np.intp]) -> None:
        self._data, self._starts, self._lengths = data, starts, lengths

    @cached_property
    def joined(self) -> str:
        """The cells with a line feed between each two."""
        if self._is_empty:
            return "\n" * (len(self) - 1)
        spans = self._lengths + 1
        ends = spans.cumsum()
        taken = self._data[np.repeat(self._starts + spans - ends, spans) + np.arange(ends[-1])]
        taken[ends - 1] = _LINE_FEED
        return str(taken[:-1].tobytes(), errors="surrogatepass")

    @cached_property
    def cells(self) -> list[str]:
        if self._is_empty:
            return [""] * len(self)
        first = self.joined.partition("\n")[0]
        are_all_alike = self.joined == f"{first}\n" * (len(self) - 1) + first
        return [first] * len(self) if are_all_alike else self.joined.split("\n")

    @cached_property
    def _is_empty(self) -> bool:
        return not np.count_nonzero(self._lengths)

    def __len__(self) -> int:
        return len(self._starts)

    def __iter__(self) -> Iterator[str]:
        return iter(self.cells)

    def __getitem__(self, index: Any) -> Any:
        return self.cells[index]


def split_columns(text: str, delimiter: str, width: int) -> list[TextColumn] | None:
    """The columns of whole lines. None unless all have `width` cells, and all end in the same way."""
    data = np.frombuffer(text.encode(errors="surrogatepass"), np.uint8)
    is_line_end = data == _LINE_FEED
    ends = np.flatnonzero(is_line_end | (data == ord(delimiter)))
    count, line_ends = np.count_nonzero(is_line_end), ends[width - 1 :: width]
    if len(ends) != count * width or not is_line_end[line_ends].all():
        return None
    starts = np.concatenate([[0], ends[:-1] + 1])
    if returns := np.count_nonzero(data == _CARRIAGE_RETURN):
        if returns != count or not (data[line_ends - 1] == _CARRIAGE_RETURN).all():
            return None
        line_ends -= 1
    lengths = ends - starts
    return [TextColumn(data, starts[column::width], lengths[column::width]) for column in range(width)]
