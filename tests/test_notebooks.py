import os
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest

from tests.record_notebooks import NOTEBOOKS, WIDGET

ROOT = Path(__file__).parent.parent
PADDED_DIVISOR = """
from workbench.geometry.readings import RESIZED, Reading, reading_named

right, padded = Reading.conversion, reading_named("padded")
Reading.conversion = lambda reading, *rest: right(padded if reading == RESIZED else reading, *rest)
"""


@pytest.mark.parametrize("path", sorted(NOTEBOOKS.glob("*.ipynb")), ids=lambda path: path.stem)
def test_a_notebook_is_committed_executed_with_pictures(path):
    notebook = nbformat.read(path, 4)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    kinds = {kind for cell in code for output in cell.outputs for kind in output.get("data", {})}
    # nbval compares nothing in a cell that has no execution count.
    assert [cell.execution_count for cell in code] == list(range(1, len(code) + 1))
    assert kinds & {"image/jpeg", "image/png"}
    assert WIDGET not in kinds
    assert "widgets" not in notebook.metadata
    assert path.stat().st_size < 1_000_000


def test_swapping_in_the_padded_divisor_fails_the_notebook_and_the_pixel_test(tmp_path):
    for folder in ("workbench", "tests"):
        shutil.copytree(ROOT / folder, tmp_path / folder)  # With its compiled files, to save time.
    shutil.copy(NOTEBOOKS / "01_a4_scan.ipynb", tmp_path)
    with (tmp_path / "workbench" / "__init__.py").open("a") as package:
        package.write(PADDED_DIVISOR)
    pixel_test = "tests/render/test_figures.py::test_the_figure_draws_the_box_where_it_truly_is"
    command = [
        sys.executable,
        "-m",
        "pytest",
        "--nbval",
        "--nbval-current-env",
        "01_a4_scan.ipynb",
        pixel_test,
    ]
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    report = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True).stdout
    assert "FAILED 01_a4_scan.ipynb::Cell 0" in report
    assert f"FAILED {pixel_test}" in report
    assert " passed" in report
