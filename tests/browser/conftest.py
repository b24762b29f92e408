import os

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.lab import find_browser, serve

expect.set_options(timeout=30_000)


@pytest.fixture(scope="package")
def browser():
    if not (path := find_browser()):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            "no Chromium or Chrome was found on this machine"
        )
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=path) as chromium:
        yield chromium


@pytest.fixture(scope="package")
def lab(browser, tmp_path_factory):
    """One JupyterLab for all tests: `with lab.notebook("code", ...) as notebook: notebook.run(0)`."""
    with serve(browser, tmp_path_factory.mktemp("lab")) as running:
        yield running
