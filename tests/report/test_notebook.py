"""Results in a real kernel, and then in JupyterLab, which strips what it does not trust."""

import os
import secrets
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest

from tests.support.reports import LONG

nbformat, nbclient = pytest.importorskip("nbformat"), pytest.importorskip("nbclient")

CELLS = {
    "setup": f"""
import dagcheck, numpy as np
a, b, c, d = {[*LONG[:3], "$<b>d</b>$"]}
noise = np.random.default_rng(0).normal(size=(4, 500))
data = dict(zip([a, b, c, d], np.array([[1, 0, 0, 0], [1, 1, 0, 0], [2, 1, 1, 0], [2, 1, 1, 1]]) @ noise))
graph = dagcheck.Graph([a, b, c, d], [(a, b), (b, c), (c, d)], exposure=[b], outcome=[c])
report = dagcheck.check(graph, data, progress=True, n_jobs=1)""",
    "report": "report",
    "graph": "graph",
    "repair": "report.findings[0].repairs[0]",
    "comparison": "dagcheck.compare({'drawn': graph, 'repaired': report.repaired}, data)",
    "short": "display(report.findings[0], report.plan, report.tests[0], report.tests[0].result, "
    "report.diagnosis, report.diagnosis.plan, dagcheck.implications(graph))",
    "plots": "report.plot()\nreport.plot_shape()\nprint('after')",
    "last": "report.plot()",
    "page": "text = report.to_html()",
}


@pytest.fixture(scope="module")
def notebook():
    cells = [nbformat.v4.new_code_cell(source) for source in CELLS.values()]
    return nbclient.NotebookClient(nbformat.v4.new_notebook(cells=cells), kernel_name="python3").execute()


@pytest.fixture(scope="module")
def outputs(notebook):
    return {name: cell.outputs for name, cell in zip(CELLS, notebook.cells, strict=True)}


def test_progress_shows(outputs):
    text = "".join(output.text for output in outputs["setup"])
    assert "Testing (gcm): 0/3" in text and "Done after" in text


def test_results_have_short_forms(outputs):
    texts = [output.data["text/plain"] for output in outputs["short"]]
    assert max(map(len, texts)) < 450
    assert "_||_" in texts[0] and "add" in texts[0] and "Statement(" not in texts[-1]


def test_each_plot_shows_once(outputs):
    counts = {
        name: sum("image/png" in each.get("data", {}) for each in shown) for name, shown in outputs.items()
    }
    assert {name: count for name, count in counts.items() if count} == {"plots": 2, "last": 1}


@contextmanager
def jupyter_lab(folder, trusted):
    """Yields the address of a server that trusts one of the folder's notebooks."""
    from jupyter_server.serverapp import list_running_servers

    homes = ("JUPYTER_DATA_DIR", "JUPYTER_CONFIG_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    env = os.environ | dict.fromkeys(homes, str(folder / "home")) | {"JUPYTER_TOKEN": secrets.token_hex()}
    subprocess.run([sys.executable, "-m", "nbformat.sign", trusted], cwd=folder, env=env, check=True)
    command = [
        sys.executable,
        "-m",
        "jupyterlab",
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        "--port=0",
    ]
    offline = ["--LabApp.extension_manager=readonly", "--LabApp.news_url=None"]
    offline.append("--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate")
    with subprocess.Popen(command + offline, cwd=folder, env=env, stderr=subprocess.DEVNULL) as server:
        try:
            while not (running := list(list_running_servers(str(folder / "home")))):
                assert server.poll() is None
                time.sleep(0.2)
            yield f"{running[0]['url']}lab/workspaces/{{0}}/tree/{{0}}.ipynb?token={env['JUPYTER_TOKEN']}"
        finally:
            server.terminate()


def test_jupyterlab_shows_it_all_whether_or_not_it_trusts_the_notebook(notebook, browser, tmp_path):
    pytest.importorskip("jupyterlab")
    # An output that shows whether the notebook is sanitised.
    witness = nbformat.v4.new_output("display_data", {"text/html": "<svg id='witness'></svg>"})
    cells = [nbformat.v4.new_code_cell(outputs=[witness]), *notebook.cells[1:5]]
    for name in ("trusted", "untrusted"):
        kept = nbformat.v4.new_notebook(cells=cells, metadata={**notebook.metadata, "title": name})
        nbformat.write(kept, tmp_path / f"{name}.ipynb")
    with jupyter_lab(tmp_path, "trusted.ipynb") as address:
        for name in ("trusted", "untrusted"):
            page = browser.new_page(viewport={"width": 1300, "height": 3200})
            page.goto(address.format(name))
            page.wait_for_selector(".jp-OutputArea-output:has-text('repaired fits best')", timeout=90_000)
            assert page.locator("#witness").count() == (name == "trusted")
            report = page.locator(".jp-OutputArea-output", has_text="Contradicted.").first
            assert f"Finding 1. Your graph says {LONG[0]} and {LONG[2]}" in report.inner_text()
            assert (
                "$<b>d</b>$" in report.inner_text()
                and report.locator("td:has-text('biased')").first.is_visible()
            )
            assert report.evaluate("output => output.scrollHeight <= output.clientHeight + 1")
            images = page.locator(".jp-OutputArea-output img")
            assert images.evaluate_all("all => all.map(image => image.naturalWidth > 0)") == [True] * 3
            page.close()
