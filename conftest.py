"""Settings that the tests and the notebooks' kernels share."""

import os
import tempfile

import matplotlib.font_manager  # noqa: F401  On a new machine, its first import prints a notice.
import pytest

_cache = tempfile.TemporaryDirectory()
os.environ["WORKBENCH_CACHE"] = _cache.name
os.environ["TQDM_DISABLE"] = "1"  # Whether a progress bar shows depends on the machine's speed.


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A file's tests stay on one worker. So do all browser tests, so that JupyterLab starts only once."""
    for item in items:
        is_in_browser = item.path.parent.name == "browser"
        item.add_marker(pytest.mark.xdist_group("browser" if is_in_browser else item.path.name))
