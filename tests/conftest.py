import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, settings

from tests.support.browser import CHROMIUM, chromium

settings.register_profile(
    "dagcheck", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("dagcheck")


@pytest.fixture(scope="session")
def corpus():
    """The folder of reference graphs and data, which is not part of the project."""
    if not os.environ.get("DAGCHECK_CORPUS"):
        pytest.skip("DAGCHECK_CORPUS is not set")
    return Path(os.environ["DAGCHECK_CORPUS"])


@pytest.fixture(scope="session")
def root():
    return Path(__file__).parents[1]


@pytest.fixture
def chain():
    """Data from a -> b -> c -> d."""
    noise = np.random.default_rng(0).normal(size=(300, 4))
    return pd.DataFrame(noise.cumsum(axis=1), columns=list("abcd"))


@pytest.fixture
def study(chain, tmp_path, monkeypatch):
    """A working folder with data.csv, good.dot (the truth) and bad.dot."""
    monkeypatch.chdir(tmp_path)
    chain.to_csv("data.csv", index=False)
    Path("good.dot").write_text("digraph { a -> b -> c -> d }")
    Path("bad.dot").write_text("digraph { a -> b; c -> d }")
    return tmp_path


@pytest.fixture
def importable(root, monkeypatch):
    """Lets a child process import the checkout from any folder."""
    monkeypatch.setenv("PYTHONPATH", str(root))


@pytest.fixture(scope="module")
def browser():
    pytest.importorskip("playwright")
    if not CHROMIUM:
        pytest.skip("Chromium is not installed")
    with chromium() as running:
        yield running
