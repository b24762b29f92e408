import json
import multiprocessing
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pytest
from dask.distributed import Client, LocalCluster
from PIL import Image

import workbench as wb
from tests.making import whole_page
from tests.text.pages import box_of, grey, pdf, shown
from workbench.work import each


def outcome(batch, report):
    gallery = batch.gallery("all")
    page = whole_page(gallery.widget, gallery.query)
    diagnosis = batch.diagnose()
    return batch.suspicion(), diagnosis.explanation, page, batch.report(report, diagnosis).read_bytes()


def verified(folder, executor=None):
    """The marks of a PDF and of its scan, with one value misread."""
    page = pdf(shown("112.00", 20, 20) + shown("47.50", 20, 60))
    (folder / "page.pdf").write_bytes(page.source)
    Image.fromarray(grey(page)[:140, :140]).save(folder / "scan.png")
    marks = [
        {"bbox": box_of("112.00", 20, 20), "text": "112.00"},
        {"bbox": box_of("47.50", 20, 60), "text": "47.50"},
    ]
    misread = {**marks[1], "text": "41.50"}
    records = [
        {"image": "page.pdf", "dpi": 144, "reply": json.dumps([marks[0], misread])},
        {"image": "scan.png", "reply": json.dumps(marks)},
    ]
    options = {"model": "standard", "mapped": True, "verdicts": folder / "values.sqlite"}
    table = wb.load(records, folder, executor=executor, **options).verify().to_pandas()
    assert list(table["status"]) == ["match", "differs", "match", "match"]
    return table.to_json()


def test_a_dask_cluster_gives_the_same_results(tmp_path, monkeypatch):
    paths = wb.samples.write_batch(tmp_path, invoices=5)
    expected = outcome(wb.load(*paths), tmp_path / "threads.html")
    expected_values = verified(tmp_path)
    monkeypatch.setenv("WORKBENCH_CACHE", str(tmp_path / "cold"))
    options = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": tmp_path}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster, Client(cluster) as client:
        executor = client.get_executor(pure=False)
        assert outcome(wb.load(*paths, executor=executor), tmp_path / "dask.html") == expected
        assert (tasks := executed(client)) >= 9
        assert verified(tmp_path, executor) == expected_values
        assert executed(client) >= tasks + 2


def executed(client):
    return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


def test_each_keeps_order_and_runs_only_a_little_ahead():
    started = []
    with ThreadPoolExecutor(2) as executor:
        results = each(lambda n: started.append(n) or n * n, range(10**9), executor, ahead=4)
        assert [next(results) for _ in range(5)] == [0, 1, 4, 9, 16]
        results.close()
    assert len(started) <= 9


def test_importing_the_package_and_loading_a_batch_import_nothing_heavy():
    heavy = {"anthropic", "matplotlib", "pandas", "ipywidgets", "pyvips", "scipy", "pyarrow", "openpyxl"}
    code = (
        f"import sys, workbench as wb; wb.load, wb.show, wb.Screen; print(sorted({heavy} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def test_every_public_name_resolves():
    assert all(
        callable(getattr(wb, name)) or name in ("READINGS", "history", "samples") for name in wb.__all__
    )


def test_a_pool_that_forks_does_not_hang_once_an_image_has_been_decoded(tmp_path):
    paths = wb.samples.write_batch(tmp_path, invoices=1, faults=False)
    wb.load(*paths)[0].crops()
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as executor:
        with pytest.warns(UserWarning, match="threads are used"):
            batch = wb.load(*paths, executor=executor)
        assert batch.suspicion()[0] is not None
