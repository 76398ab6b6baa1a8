import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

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
