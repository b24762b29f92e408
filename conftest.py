"""Settings that the tests and the notebooks' kernels share."""

import os
import tempfile

import matplotlib.font_manager  # noqa: F401  On a new machine, its first import prints a notice.

_cache = tempfile.TemporaryDirectory()
os.environ["WORKBENCH_CACHE"] = _cache.name
os.environ["TQDM_DISABLE"] = "1"  # Whether a progress bar shows depends on the machine's speed.
