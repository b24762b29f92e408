"""A real JupyterLab on loopback, and notebooks in it, driven by Playwright."""

import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import nbformat

_BROWSERS = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "chrome",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
)
_SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "notebook-extension/tracker": {"windowingMode": "none"},
    "docmanager-extension/plugin": {"autosave": False},
}
_CONTEXT = "jupyterapp.shell.currentWidget?.sessionContext"
_IS_IDLE = f"""name => window.jupyterapp && {_CONTEXT}?.path === name
    && {_CONTEXT}.session?.kernel?.status === "idle" && !document.querySelector("#jupyterlab-splash")"""
_CLOSE = """async () => {
    const panel = jupyterapp.shell.currentWidget;
    await panel.sessionContext.shutdown();
    panel.dispose();
}"""

VIEWPORT = {"width": 1280, "height": 1000}


def find_browser():
    return next(filter(None, map(shutil.which, _BROWSERS)), None)


class Lab:
    """All notebooks are opened in one page, one after another, because JupyterLab takes seconds to load."""

    def __init__(self, page, folder, url):
        self.page, self.folder, self.url = page, folder, url

    @contextmanager
    def notebook(self, *cells):
        """Open a notebook of these code cells, with an idle kernel. Nothing has run yet."""
        name = f"{secrets.token_hex(4)}.ipynb"
        notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells])
        notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
        nbformat.write(notebook, self.folder / name)
        self.page.set_viewport_size(VIEWPORT)
        opened = Notebook(self.page, name, f"{self.url}/lab/tree/{name}")
        opened.command("docmanager:open", path=name)
        opened.wait_until_idle()
        self.page.evaluate("jupyterapp.shell.collapseLeft()")
        self.page.on("pageerror", opened.note_error)
        try:
            yield opened
        finally:
            self.page.remove_listener("pageerror", opened.note_error)
            self.page.evaluate(_CLOSE)


class Notebook:
    def __init__(self, page, name, url):
        self.page, self.name, self.url, self.errors = page, name, url, []

    def note_error(self, error):
        self.errors.append(str(error))

    def command(self, name, **arguments):
        self.page.evaluate("async call => void await jupyterapp.commands.execute(...call)", [name, arguments])

    def wait_until_idle(self):
        self.page.wait_for_function(_IS_IDLE, arg=self.name)

    def run(self, index):
        """Run one cell to its end, and return the locator of its output."""
        self.page.evaluate(
            "index => { jupyterapp.shell.currentWidget.content.activeCellIndex = index }", index
        )
        self.command("notebook:run-cell")
        output = self.page.locator(".jp-Notebook .jp-Cell").nth(index).locator(".jp-OutputArea")
        assert "Traceback" not in output.inner_text(), output.inner_text()
        return output

    def evaluate(self, expression):
        """The value of a Python expression in the kernel, by way of JSON."""
        script = f"""async code => (await {_CONTEXT}.session.kernel.requestExecute(
            {{code: "", silent: true, user_expressions: {{value: code}}}}).done)
            .content.user_expressions.value"""
        answer = self.page.evaluate(script, f"__import__('json').dumps({expression}).encode().hex()")
        assert answer["status"] == "ok", answer
        return json.loads(bytes.fromhex(answer["data"]["text/plain"].strip("'")))

    def restart(self):
        self.page.evaluate(f"{_CONTEXT}.restartKernel()")
        self.wait_until_idle()

    def save_and_reopen(self):
        """Save the notebook, and open it again in a new page load with a new kernel."""
        self.command("docmanager:save")
        self.restart()
        self.page.goto(self.url)
        self.wait_until_idle()

    def cell_count(self):
        return self.page.locator(".jp-Notebook .jp-Cell").count()


@contextmanager
def serve(browser, home: Path):
    """Run JupyterLab with its settings, workspaces and notebooks below `home`."""
    folder, token = home / "notebooks", secrets.token_hex(16)
    folder.mkdir(parents=True)
    for plugin, settings in _SETTINGS.items():
        path = home / "settings" / "@jupyterlab" / f"{plugin}.jupyterlab-settings"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(settings))
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    places = (
        "JUPYTERLAB_WORKSPACES_DIR",
        "JUPYTER_CONFIG_DIR",
        "JUPYTER_DATA_DIR",
        "IPYTHONDIR",
        "WORKBENCH_CACHE",
    )
    environment = {name: value for name, value in os.environ.items() if not name.startswith("ANTHROPIC_")}
    environment |= {name: str(home / name.lower()) for name in places}
    environment |= {"JUPYTERLAB_SETTINGS_DIR": str(home / "settings"), "JUPYTER_TOKEN": token}
    command = [
        sys.executable,
        "-m",
        "jupyterlab",
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        f"--port={port}",
    ]
    command += [
        "--ServerApp.port_retries=0",
        "--LabApp.expose_app_in_browser=True",
        "--LabApp.extension_manager=readonly",
    ]
    with (home / "lab.log").open("w") as log:
        server = subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)
    try:
        for _ in range(600):
            assert server.poll() is None, (home / "lab.log").read_text()
            with suppress(OSError), socket.create_connection(("127.0.0.1", port), timeout=1):
                break
            time.sleep(0.1)
        url = f"http://127.0.0.1:{port}"
        with browser.new_page(viewport=VIEWPORT) as page:
            page.set_default_timeout(60_000)
            page.goto(f"{url}/lab?token={token}")
            page.wait_for_selector(".jp-Launcher")
            page.evaluate("async () => void await jupyterapp.restored")
            yield Lab(page, folder, url)
    finally:
        server.terminate()
        server.wait(30)
