"""The numbers of one reply, exactly as they were given."""

from __future__ import annotations

import struct
from collections.abc import Sequence

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from workbench.geometry.spaces import Floats


class Marks(msgspec.Struct, frozen=True, gc=False):
    """Bare boxes and points with their labels. They have no space until a reading gives them one.

    The fields are packed, so that a batch holds millions of boxes in little memory.
    """

    packed_boxes: bytes = b""
    packed_points: bytes = b""
    packed_labels: bytes = msgspec.msgpack.encode([])
    number_type: str = "d"

    @classmethod
    def pack(cls, boxes: Sequence[float], points: Sequence[float], labels: Sequence[str]) -> Marks:
        """From flat runs of numbers, and the labels of the boxes followed by those of the points."""
        try:  # Claude mostly answers in whole pixels, which fit in two bytes.
            kind, packed = "h", (_pack(boxes, "h"), _pack(points, "h"))
        except struct.error:
            kind, packed = "d", (_pack(boxes, "d"), _pack(points, "d"))
        return cls(*packed, msgspec.msgpack.encode(labels), kind)

    @classmethod
    def of(cls, boxes: ArrayLike = (), points: ArrayLike = (), labels: Sequence[str] | None = None) -> Marks:
        """From an (n, 4) and an (m, 2) array."""
        flat_boxes, flat_points = np.ravel(boxes).tolist(), np.ravel(points).tolist()
        if labels is None:
            labels = [""] * (len(flat_boxes) // 4 + len(flat_points) // 2)
        return cls.pack(flat_boxes, flat_points, labels)

    @property
    def boxes(self) -> Floats:
        return np.frombuffer(self.packed_boxes, self.number_type).astype(float).reshape(-1, 4)

    @property
    def points(self) -> Floats:
        return np.frombuffer(self.packed_points, self.number_type).astype(float).reshape(-1, 2)

    @property
    def labels(self) -> list[str]:
        """The labels of the boxes, followed by those of the points."""
        labels: list[str] = msgspec.msgpack.decode(self.packed_labels)
        return labels

    def __len__(self) -> int:
        return (len(self.packed_boxes) // 4 + len(self.packed_points) // 2) // struct.calcsize(
            self.number_type
        )


def _pack(numbers: Sequence[float], kind: str) -> bytes:
    return struct.pack(f"{len(numbers)}{kind}", *numbers) if numbers else b""
