"""What a user waits for in real JupyterLab, from the key or the cell to the painted frame."""

from __future__ import annotations

import statistics
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from benchmarks.ours import TILES_ON_A_SCREEN
from tests.browser.lab import find_browser, serve

# Presses a key, and waits for the frame after the one in which the widget is no longer busy.
_PRESS = """async (root, key) => {
    const frame = () => new Promise(requestAnimationFrame);
    await frame();
    const start = performance.now();
    root.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
    do await frame(); while (root.getAttribute("aria-busy") === "true");
    await Promise.all([...root.querySelectorAll("image")].map((image) => image.decode()));
    await frame();
    return (performance.now() - start) / 1000;
}"""
_HAS_TILES = "count => document.querySelectorAll('.cw-tile .cw-marks').length >= count"
_HAS_MARKS = "cell => document.querySelectorAll('.jp-Notebook .jp-Cell')[cell].querySelector('.cw-marks')"


def measure(results: Path) -> dict[str, float]:
    """Median seconds for each step. `results` must hold at least 96 records."""
    load = "import numpy as np, workbench as wb\n"
    load += f"batch = wb.load({str(results)!r}, {str(results.parent / 'images')!r})"
    crowd = "xy = np.random.default_rng(0).uniform(0, 1400, (2000, 2))\n"
    crowd += "wb.show(batch[1].item.picture, np.hstack([xy, xy + 40]), 'high')"
    cells = (load, "batch[0]", "batch[1]", crowd, "batch.gallery('all')")
    with (
        tempfile.TemporaryDirectory() as home,
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=find_browser()) as browser,
        serve(browser, Path(home)) as lab,
        lab.notebook(*cells) as notebook,
    ):

        def shown(cell: int) -> tuple[object, float]:
            start = time.perf_counter()
            root = notebook.run(cell).locator(".cw-root")
            notebook.page.wait_for_function(_HAS_MARKS, arg=cell)
            seconds = time.perf_counter() - start
            root.scroll_into_view_if_needed()
            time.sleep(2)  # Its still picture is drawn now, and must not count against the next step.
            return root, seconds

        def pressing(root, key: str, times: int, pause: float) -> float:
            return statistics.median(time.sleep(pause) or root.evaluate(_PRESS, key) for _ in range(times))

        notebook.run(0)
        found = {"First view in a new kernel, imports included": shown(1)[1]}
        viewer, found["First view of a 4K image"] = shown(2)
        found["Toggle on a 4K image"] = pressing(viewer, "t", 15, 0.1)
        found["Toggle with 2,000 boxes"] = pressing(shown(3)[0], "t", 15, 0.1)
        start = time.perf_counter()
        gallery = notebook.run(4).locator(".cw-root")
        for step, count in (
            ("The visible tiles of a cold page", TILES_ON_A_SCREEN),
            ("All its 24 tiles", 24),
        ):
            notebook.page.wait_for_function(_HAS_TILES, arg=count)
            found[step] = time.perf_counter() - start
        gallery.scroll_into_view_if_needed()
        found["Next page"] = pressing(gallery, "]", 3, 2)
        found["Toggle a page of 24"] = pressing(gallery, "t", 15, 0.1)
        return found
