"""A first sketch of a graph, checked against real data: 442 patients with diabetes.

The data are from Efron, Hastie, Johnstone and Tibshirani (2004), "Least Angle Regression", Annals of
Statistics, as shipped with scikit-learn. The graph is an illustration, not a medical claim.
"""

from pathlib import Path

from sklearn.datasets import load_diabetes

import dagcheck

# scikit-learn describes s5 as "possibly log of serum triglycerides level".
names = {"s3": "hdl", "s5": "triglycerides", "s6": "glucose", "target": "progression"}
patients = load_diabetes(as_frame=True, scaled=False).frame.rename(columns=names)

report = dagcheck.check(Path(__file__).with_name("model.dagitty"), patients)
print(report)
