"""An opaque image on matplotlib axes, which Pillow scales several times sooner than matplotlib does."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.image import AxesImage
from matplotlib.transforms import Bbox, IdentityTransform
from PIL import Image

from workbench.geometry.spaces import Rect
from workbench.io.images.pixels import Pixels


def add_image(axes: Axes, pixels: Pixels, window: Rect) -> None:
    """Like `imshow`, with the image covering `window` of the axes' coordinates."""
    left, top, right, bottom = window
    image = _QuickImage(axes, interpolation="bilinear", origin="upper", extent=(left, right, bottom, top))
    image.set_data(pixels)
    image.set_clip_path(axes.patch)
    axes.add_image(image)
    axes.set_aspect("equal")


class _QuickImage(AxesImage):
    def make_image(self, renderer: Any, magnification: float = 1.0, unsampled: bool = False) -> Any:
        """The visible part at the output's resolution. Unusual cases are left to matplotlib."""
        data, transform = np.asarray(self.get_array()), self.get_transform()
        left, right, bottom, top = self.get_extent()
        whole = Bbox([[left, bottom], [right, top]]).transformed(transform)
        visible = Bbox.intersection(whole, self.get_clip_box() or whole)
        is_upright = transform.is_affine and transform.is_separable and min(whole.size) > 0
        is_as_made = self.get_alpha() is None and self.get_interpolation() == "bilinear"
        is_rgb = data.dtype == np.uint8 and data.shape[2:] == (3,)
        if unsampled or visible is None or not (is_upright and is_as_made and is_rgb):
            return super().make_image(renderer, magnification, unsampled)

        x0, y0, x1, y1 = (round(edge * magnification) / magnification for edge in visible.extents)
        size = round((x1 - x0) * magnification), round((y1 - y0) * magnification)
        if min(size) < 1:
            return super().make_image(renderer, magnification, unsampled)
        # The same rectangle among the image's pixels, whose rows count from the top.
        shares = np.array([x0 - whole.x0, whole.y1 - y1, x1 - whole.x0, whole.y1 - y0]) / np.tile(
            whole.size, 2
        )
        box = shares.clip(0, 1) * np.tile(data.shape[1::-1], 2)
        scaled = Image.fromarray(data).resize(size, Image.Resampling.BILINEAR, tuple(box))
        rows_from_the_bottom = scaled.transpose(Image.Transpose.FLIP_TOP_BOTTOM).convert("RGBA")
        return np.array(rows_from_the_bottom), x0, y0, IdentityTransform()
