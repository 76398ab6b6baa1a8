"""The package as users get it. These need a package index, so they run only with DAGCHECK_TEST_INSTALL=1."""

import json
import os
import shutil
import subprocess
import sys
from urllib.request import ProxyHandler, build_opener

import pandas as pd
import pytest

from tests.support.browser import running_editor

pytestmark = pytest.mark.skipif(
    not os.environ.get("DAGCHECK_TEST_INSTALL") or os.name != "posix",
    reason="DAGCHECK_TEST_INSTALL is not set",
)
UV = [sys.executable, "-m", "uv", "--quiet"]


def wheel(root, folder):
    subprocess.run([*UV, "build", "--out-dir", folder, root], check=True)  # by way of the source archive
    return str(next(folder.glob("*.whl")))


def git_url(root, _folder):
    return f"git+{root.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_it_runs_outside_the_checkout(source, root, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    shutil.copytree(root / "examples" / "sleep", tmp_path, dirs_exist_ok=True)
    subprocess.run([*UV, "venv", "--python", sys.executable, "env"], check=True)
    subprocess.run([*UV, "pip", "install", "--python", "env", source(root, tmp_path)], check=True)

    def run(*arguments):
        done = subprocess.run(["env/bin/dagcheck", *arguments], capture_output=True, text=True)
        return done.returncode, done.stderr

    assert run("model.dot", "data.csv") == (0, "")
    assert run("flawed.dot", "data.csv", "--html", "report.html") == (1, "")
    assert "<svg" in (tmp_path / "report.html").read_text()
    with running_editor("flawed.dot", "data.csv", program=["env/bin/dagcheck"]) as (_, url):
        fetch, state = build_opener(ProxyHandler({})).open, {"check": None}
        assert b"<textarea" in fetch(url).read()
        while not state["check"]:
            state = json.load(fetch(url.replace("/?", "/state?")))
        assert "Contradicted" in state["parts"]["report"]
    assert list(tmp_path.glob("env/lib/*/site-packages/dagcheck/py.typed"))
    pd.read_csv("data.csv").to_parquet("data.parquet")
    for missing_extra in (["data.parquet"], ["data.csv", "--scheduler", "nonsense://"]):
        status, message = run("model.dot", *missing_extra)
        assert (status, "pip install" in message) == (2, True)
