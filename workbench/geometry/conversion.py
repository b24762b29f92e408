"""How bare numbers become original pixels.

A `Transform` joins two known spaces. Numbers under suspicion may also be in another order, or give
a size in place of a corner, so a `Conversion` is a general affine map of (x1, y1, x2, y2).
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from workbench.geometry.spaces import Floats


@dataclass(frozen=True, eq=False)
class Conversion:
    matrix: Floats
    """5x5, acting on the column (x1, y1, x2, y2, 1). Points use its first two rows and columns."""

    @classmethod
    def scaling(cls, scale: tuple[float, float], offset: tuple[float, float] = (0, 0)) -> Conversion:
        matrix = np.diag([*scale, *scale, 1.0])
        matrix[:4, 4] = [*offset, *offset]
        return cls(matrix)

    def then(self, after: Conversion) -> Conversion:
        return Conversion(after.matrix @ self.matrix)

    @property
    def inverse(self) -> Conversion:
        return Conversion(np.linalg.inv(self.matrix).astype(float))

    @property
    def scale(self) -> Floats:
        """For each output axis, its pixels per input unit. Negative where the axis is mirrored."""
        scale: Floats = self.matrix[:2, :2].sum(axis=1)
        return scale

    def apply(self, numbers: Floats) -> Floats:
        """Convert (n, 4) boxes or (n, 2) points. Nothing is clamped or put in order."""
        columns = numbers.shape[-1]
        return numbers @ self.matrix[:columns, :columns].T + self.matrix[:columns, 4]

    def same_as(self, other: Conversion) -> bool:
        return bool(np.abs(self.matrix - other.matrix).max() < 1e-9)


IDENTITY = Conversion(np.eye(5))
SWAP_AXES = Conversion(np.eye(5)[[1, 0, 3, 2, 4]])
SIZE_TO_CORNER = Conversion(np.eye(5) + np.diag([1.0, 1.0, 0.0], k=-2))
