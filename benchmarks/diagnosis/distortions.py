"""Faults that no reading and no scale or offset can undo. Each moves (n, 4) boxes on an image of `size`.

Thresholds are chosen with `TUNING` alone, so that `HELD_OUT` stands for the faults that nobody foresaw.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

Distortion = Callable[[np.ndarray, np.ndarray, np.random.Generator], np.ndarray]


def warp(move: Callable[[np.ndarray, np.ndarray], tuple]) -> Distortion:
    """From a map of places, which run from -1 to 1 across the image, to one of the bounds of boxes."""

    def distort(boxes, size, random):
        corners = boxes[:, [[0, 1], [2, 1], [0, 3], [2, 3]]] / size * 2 - 1
        moved = (np.stack(move(corners[..., 0], corners[..., 1]), axis=-1) + 1) / 2 * size
        return np.hstack([moved.min(axis=1), moved.max(axis=1)])

    return distort


def centres(boxes):
    return np.tile((boxes[:, :2] + boxes[:, 2:]) / 2, 2)


def lower_half_shifted(boxes, size, random):
    is_lower = boxes[:, 1] > np.median(boxes[:, 1])
    return boxes + np.outer(is_lower, [0, 1, 0, 1]) * 0.035 * size[1]


def inflated(boxes, size, random):
    return centres(boxes) + (boxes - centres(boxes)) * 1.6


def on_a_coarse_grid(boxes, size, random):
    step = size.max() / 24
    return np.hstack([np.floor(boxes[:, :2] / step), np.ceil(boxes[:, 2:] / step)]) * step


def two_in_five_in_other_units(boxes, size, random):
    return np.where((np.arange(len(boxes)) % 5 % 2 == 1)[:, None], boxes * 0.8, boxes)


def right_half_shifted(boxes, size, random):
    is_right = centres(boxes)[:, 0] > np.median(centres(boxes)[:, 0])
    return boxes + np.outer(is_right, [1, 0, 1, 0]) * 0.04 * size[0]


def shrunk(boxes, size, random):
    return centres(boxes) + (boxes - centres(boxes)) * 0.6


def each_moved_its_own_way(boxes, size, random):
    return boxes + np.tile(random.normal(0, 0.012 * size.max(), (len(boxes), 2)), 2)


def both_xs_first(boxes, size, random):
    return boxes[:, [0, 2, 1, 3]]


def every_other_one_lower(boxes, size, random):
    return boxes + np.outer(np.arange(len(boxes)) % 2, [0, 1, 0, 1]) * 0.025 * size[1]


def far_corner_in_other_units(boxes, size, random):
    return boxes * [1, 1, 1.06, 1.06]


def twice_as_wide(boxes, size, random):
    return boxes + np.outer(boxes[:, 2] - boxes[:, 0], [0, 0, 1, 0])


def xs_of_the_next_box(boxes, size, random):
    return np.where([True, False, True, False], np.roll(boxes, 1, axis=0), boxes)


def lower_tile_from_its_own_top(boxes, size, random):
    split = np.median(boxes[:, 1])
    return boxes - np.outer(boxes[:, 1] >= split, [0, 1, 0, 1]) * split


def left_column_higher(boxes, size, random):
    is_left = centres(boxes)[:, 0] < np.median(centres(boxes)[:, 0])
    return boxes - np.outer(is_left, [0, 1, 0, 1]) * 0.02 * size[1]


def rounded_to_twentieths(boxes, size, random):
    return np.round(boxes / np.tile(size, 2) * 20) / 20 * np.tile(size, 2)


def upper_half_further_left(boxes, size, random):
    return boxes - np.outer(boxes[:, 1] < np.median(boxes[:, 1]), [1, 0, 1, 0]) * 0.05 * size[0]


def twice_as_tall(boxes, size, random):
    return boxes + np.outer(boxes[:, 3] - boxes[:, 1], [0, -0.5, 0, 0.5])


def width_and_height_swapped(boxes, size, random):
    return np.hstack([boxes[:, :2], boxes[:, :2] + (boxes[:, 2:] - boxes[:, :2])[:, ::-1]])


def ys_of_the_next_box(boxes, size, random):
    return np.where([False, True, False, True], np.roll(boxes, 1, axis=0), boxes)


def moved_by_half_their_size(boxes, size, random):
    return boxes + np.tile(boxes[:, 2:] - boxes[:, :2], 2) / 2


def half_with_y_first(boxes, size, random):
    return np.where(np.arange(len(boxes))[:, None] % 2, boxes[:, [1, 0, 3, 2]], boxes)


def drifting_along_the_reply(boxes, size, random):
    return boxes + np.outer(np.linspace(0, 0.04, len(boxes)), np.tile(size, 2))


def made_square(boxes, size, random):
    side = np.sqrt(np.prod(boxes[:, 2:] - boxes[:, :2], axis=1))
    return centres(boxes) + np.outer(side, [-0.5, -0.5, 0.5, 0.5])


def all_of_one_size(boxes, size, random):
    return centres(boxes) + np.array([-0.06, -0.02, 0.06, 0.02]) * size.max()


def only_the_first_half(boxes, size, random):
    return np.where([False, False, True, False], centres(boxes), boxes)


def joined_with_the_next_box(boxes, size, random):
    following = np.roll(boxes, 1, axis=0)
    return np.hstack([np.minimum(boxes, following)[:, :2], np.maximum(boxes, following)[:, 2:]])


def last_digits_dropped(boxes, size, random):
    return boxes // 100 * 100


def halves_exchanged(boxes, size, random):
    is_right = centres(boxes)[:, 0] > size[0] / 2
    return boxes + np.outer(np.where(is_right, -0.5, 0.5), [1, 0, 1, 0]) * size[0]


def with_a_wide_margin(boxes, size, random):
    return boxes + np.array([-1, -1, 1, 1]) * 0.018 * size.max()


def second_half_of_the_reply_enlarged(boxes, size, random):
    return np.where((np.arange(len(boxes)) >= len(boxes) // 2)[:, None], boxes * 1.07, boxes)


TUNING: dict[str, Distortion] = {
    "skewed": warp(lambda x, y: (x - 0.045 * y, y + 0.035 * x)),
    "barrel": warp(lambda x, y: (x * (1 - 0.07 * (x * x + y * y)), y * (1 - 0.07 * (x * x + y * y)))),
    "mirrored": warp(lambda x, y: (-x, y)),
    "lower half shifted": lower_half_shifted,
    "inflated": inflated,
    "on a coarse grid": on_a_coarse_grid,
    "two in five in other units": two_in_five_in_other_units,
    "sheared": warp(lambda x, y: (x + 0.05 * (y + 1), y)),
    "perspective": warp(lambda x, y: (x / (1 + 0.08 * y), y / (1 + 0.08 * y))),
    "wavy": warp(lambda x, y: (x + 0.04 * np.sin(5 * y), y + 0.03 * np.sin(4 * x))),
    "right half shifted": right_half_shifted,
    "shrunk": shrunk,
    "each moved its own way": each_moved_its_own_way,
    "both xs first": both_xs_first,
    "turned by four degrees": warp(lambda x, y: (x + 0.07 * y, y - 0.07 * x)),
    "pincushion": warp(lambda x, y: (x * (1 + 0.1 * y * y), y * (1 + 0.1 * x * x))),
    "curled": warp(lambda x, y: (x, y + 0.08 * (x * x - 1))),
    "every other one lower": every_other_one_lower,
    "far corner in other units": far_corner_in_other_units,
    "twice as wide": twice_as_wide,
    "xs of the next box": xs_of_the_next_box,
    "lower tile from its own top": lower_tile_from_its_own_top,
    "left column higher": left_column_higher,
    "rounded to twentieths": rounded_to_twentieths,
    "keystone": warp(lambda x, y: (x, y * (1 + 0.1 * x))),
    "sloping": warp(lambda x, y: (x, y + 0.04 * (x + 1))),
    "swirled": warp(lambda x, y: (x - 0.1 * y * (x * x + y * y), y + 0.1 * x * (x * x + y * y))),
    "upper half further left": upper_half_further_left,
    "twice as tall": twice_as_tall,
    "width and height swapped": width_and_height_swapped,
    "ys of the next box": ys_of_the_next_box,
    "moved by half their size": moved_by_half_their_size,
    "half with y first": half_with_y_first,
    "drifting along the reply": drifting_along_the_reply,
}
HELD_OUT: dict[str, Distortion] = {
    "bulging in the middle": warp(lambda x, y: np.multiply((x, y), 1 + 0.2 * np.exp(-2 * (x * x + y * y)))),
    "folded along the middle": warp(lambda x, y: (x, y - 0.12 * np.maximum(y, 0))),
    "turned about a corner": warp(lambda x, y: (x - 0.03 * (y + 1), y + 0.03 * (x + 1))),
    "rippled": warp(lambda x, y: (x, y + 0.04 * np.sin(9 * y + 3 * x))),
    "made square": made_square,
    "all of one size": all_of_one_size,
    "only the first half": only_the_first_half,
    "joined with the next box": joined_with_the_next_box,
    "last digits dropped": last_digits_dropped,
    "halves exchanged": halves_exchanged,
    "with a wide margin": with_a_wide_margin,
    "second half of the reply enlarged": second_half_of_the_reply_enlarged,
}
