"""The two networks that come in the wheel of `rapidocr`: one finds lines of text, the other reads one.

They are run directly with onnxruntime. That gives the probability of every character, and leaves
rapidocr's own code, which can download models and needs OpenCV, unimported.
"""

from __future__ import annotations

import threading
import unicodedata
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from workbench.text.characters import essence, fold

LINE_HEIGHT = 48
"""The height in pixels of the recogniser's input."""
COLUMN_WIDTH = 8
"""The recogniser gives one set of probabilities for this many pixels of width."""
DETECTOR_STEP = 32
"""Each side of the detector's input is a multiple of this many pixels."""

_DETECTOR, _RECOGNISER = "PP-OCRv6_det_small.onnx", "PP-OCRv6_rec_small.onnx"
_LOADING = threading.Lock()

Grey = NDArray[np.uint8]
Probabilities = NDArray[np.float32]


def is_installed() -> bool:
    return _folder() is not None


def detect(pixels: Grey) -> Probabilities:
    """For each pixel, the probability that it lies in the core of a line of text."""
    probabilities: Probabilities = _run(_DETECTOR, pixels)[0]
    return probabilities


def recognise(pixels: Grey) -> Probabilities:
    """For each column of a line, the probability of each entry of `alphabet()`."""
    return _run(_RECOGNISER, pixels)


@cache
def alphabet() -> list[str]:
    """The recogniser's characters. The first, "", stands for no character."""
    listed = _session(_RECOGNISER).get_modelmeta().custom_metadata_map["character"]
    return ["", *listed.splitlines(), " "]


def can_spell(text: str) -> bool:
    """Whether the recogniser knows every letter of `text`. It passes over others in silence."""
    return set(essence(fold(text)).text) <= _known_letters()


@cache
def _known_letters() -> frozenset[str]:
    return frozenset([*alphabet(), *unicodedata.normalize("NFKD", "".join(alphabet())).casefold()])


@cache
def _folder() -> Path | None:
    package = find_spec("rapidocr")
    if package is None or package.origin is None or find_spec("onnxruntime") is None:
        return None
    folder = Path(package.origin).parent / "models"
    return folder if (folder / _DETECTOR).is_file() and (folder / _RECOGNISER).is_file() else None


def _run(name: str, pixels: Grey) -> Probabilities:
    scaled = pixels.astype(np.float32) / 127.5 - 1
    outputs: list[Probabilities] = _session(name).run(None, {"x": np.stack([scaled] * 3)[None]})
    first: Probabilities = outputs[0][0]
    return first


def _session(name: str) -> Any:
    with _LOADING:
        return _load(name)


@cache
def _load(name: str) -> Any:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # Callers run one page on each core, and share the session.
    options.enable_mem_pattern = False  # Nearly every input has a new shape.
    options.log_severity_level = 3
    folder = _folder()
    assert folder is not None
    return onnxruntime.InferenceSession(str(folder / name), options, ["CPUExecutionProvider"])
