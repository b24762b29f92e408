"""A small convolutional network, run in numpy. `benchmarks/diagnosis/convolutional.py` fits one."""

from __future__ import annotations

from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from workbench.diagnosis.evidence.support import Singles


class ConvolutionalNetwork(NamedTuple):
    """Convolutions of 3 by 3, and then one hidden layer."""

    file: str
    """Where its weights are, beside this module."""
    strides: tuple[int, ...]

    def __call__(self, patches: Singles, measures: Singles) -> Singles:
        """The scores for (n, rows, columns, channels) patches, each with a row of further numbers."""
        # Each product is of one row of one patch. BLAS would spread a larger one over threads, which
        # then spend more time waiting for each other than working.
        weights, layer = _weights(self.file), patches
        for number, stride in enumerate(self.strides):
            count, rows, columns, channels = layer.shape
            rimmed = np.zeros((count, rows + 2, columns + 2, channels), np.float32)
            rimmed[:, 1:-1, 1:-1] = layer
            windows = sliding_window_view(rimmed, (3, 3), axis=(1, 2))[:, ::stride, ::stride]
            layer = windows.transpose(0, 1, 2, 4, 5, 3).reshape(*windows.shape[:3], 9 * channels)
            layer = layer @ weights[f"kernel{number}"]
            layer += weights[f"bias{number}"]
            np.maximum(layer, 0, out=layer)
        features = np.hstack([layer.reshape(len(layer), -1), measures])[:, None]
        hidden = np.maximum(features @ weights["hidden"] + weights["hidden_bias"], 0)
        scores: Singles = hidden @ weights["output"] + weights["output_bias"]
        return scores[:, 0]


@cache
def _weights(name: str) -> dict[str, Singles]:
    with files(__package__).joinpath(name).open("rb") as file, np.load(file) as arrays:
        return {key: arrays[key].astype(np.float32) for key in arrays}
