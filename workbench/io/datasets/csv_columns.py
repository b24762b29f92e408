"""Split many lines of CSV without quotes into columns, without making a string of each cell."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

_LINE_FEED, _CARRIAGE_RETURN = b"\n\r"
_WORD = 8
"""Cells are compared this many bytes at a time, as whole numbers."""
_FIRST_BYTES = np.array([256**count - 1 for count in range(_WORD + 1)], "<u8")
"""For each count, the mask that keeps so many bytes of a word."""
_LONGEST_CELL = 500
"""In bytes. It bounds the memory that is used, because each cell is padded to the longest of its column."""


class TextColumn(Sequence[str]):
    """Cells that lie in one piece of UTF-8. They are taken out only when they are asked for."""

    def __init__(
        self, words: NDArray[np.uint64], starts: NDArray[np.int32], lengths: NDArray[np.int32]
    ) -> None:
        """`words` has, for each position in the UTF-8, the word that starts there."""
        self._words, self._starts, self._lengths = words, starts, lengths
        self._is_empty = not np.count_nonzero(lengths)

    def joined(self) -> str:
        """The cells with a line feed between each two."""
        return "\n" * (len(self) - 1) if self._is_empty else _joined(self._padded())

    def numbered(self) -> tuple[list[str], NDArray[np.intp] | None]:
        """The cells without most repeats, and each row's position among those. None if all rows are alike."""
        if self._is_empty:
            return [""], None
        padded = self._padded()
        is_new = np.ones(len(self), bool)
        is_new[1:] = (padded[:, 1:] != padded[:, :-1]).any(axis=0)
        kept, positions = padded[:, is_new], is_new.cumsum() - 1
        if positions[-1] == 0:
            return [_joined(kept)], None
        if len(kept) == 1:  # Short cells are quick to sort, which finds the repeats that are not neighbours.
            distinct, places = np.unique(kept[0], return_inverse=True)
            kept, positions = distinct[None], places[positions]
        return _joined(kept).split("\n"), positions

    def _padded(self) -> NDArray[np.uint64]:
        """The first word of each cell, then the second, and so on. Zeros follow a cell's end."""
        offsets = np.arange(0, self._lengths.max(), _WORD)[:, None]
        masks = _FIRST_BYTES.take(self._lengths - offsets, mode="clip")
        padded: NDArray[np.uint64] = self._words[self._starts + offsets] & masks
        return padded

    @cached_property
    def _cells(self) -> list[str]:
        return self.joined().split("\n")

    def __len__(self) -> int:
        return len(self._starts)

    def __iter__(self) -> Iterator[str]:
        return iter(self._cells)

    def __getitem__(self, index: Any) -> Any:
        return self._cells[index]


def _joined(padded: NDArray[np.uint64]) -> str:
    lines = np.full((padded.shape[1], _WORD * len(padded) + 1), _LINE_FEED, np.uint8)
    lines[:, :-1].view("<u8")[:] = padded.T
    return str(lines.tobytes().translate(None, b"\0")[:-1], errors="surrogatepass")


def split_columns(text: str, delimiter: str, width: int) -> list[TextColumn] | None:
    """The columns of whole lines. None unless all have `width` short cells, and all end in the same way."""
    if "\0" in text:
        return None
    data = np.frombuffer(text.encode(errors="surrogatepass") + bytes(_LONGEST_CELL + _WORD), np.uint8)
    is_line_end = data == _LINE_FEED
    separators = np.flatnonzero(is_line_end | (data == ord(delimiter)))
    count = np.count_nonzero(is_line_end)
    if len(separators) != count * width or not is_line_end[separators[width - 1 :: width]].all():
        return None
    ends = separators.reshape(count, width).T.astype(np.int32, order="C")
    starts = np.zeros_like(ends)
    starts[0, 1:], starts[1:] = ends[-1, :-1] + 1, ends[:-1] + 1
    if returns := np.count_nonzero(data == _CARRIAGE_RETURN):
        if returns != count or not (data[ends[-1] - 1] == _CARRIAGE_RETURN).all():
            return None
        ends[-1] -= 1
    lengths = ends - starts
    if lengths.max() > _LONGEST_CELL:
        return None
    words = np.lib.stride_tricks.sliding_window_view(data, _WORD).view("<u8")[:, 0]
    return [TextColumn(words, starts[column], lengths[column]) for column in range(width)]
