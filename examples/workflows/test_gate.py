"""A gate in CI: pytest fails, and shows the report, once the data contradict the graph enough to matter."""

from pathlib import Path

import dagcheck

STUDY = Path(__file__).parents[1] / "sleep"


def test_the_graph_survives_the_data():
    dagcheck.assert_consistent(STUDY / "model.dot", STUDY / "data.csv", tolerance=0.05)
