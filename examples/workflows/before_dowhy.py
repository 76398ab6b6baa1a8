"""Check the graph, then let DoWhy estimate what a cup of coffee does to sleep (simulated: -0.15 hours)."""

from pathlib import Path

import networkx as nx
import pandas as pd
from dowhy import CausalModel

import dagcheck

study = Path(__file__).parents[1] / "sleep"
data = pd.read_csv(study / "data.csv")
report = dagcheck.assert_consistent(study / "model.dot", data)

model = CausalModel(data, treatment="coffee", outcome="sleep", graph=nx.DiGraph(report.graph.directed))
estimate = model.estimate_effect(model.identify_effect(), method_name="backdoor.linear_regression")
print(f"Hours of sleep for one more cup: {estimate.value:.2f}")
