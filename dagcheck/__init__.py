"""Test a causal DAG against data: what is violated, and what to change.

A graph implies that some variables are independent given others. `check` tests those statements on a table,
and returns a `Report` with a verdict, the violations, and the edits to the graph that would explain them.

Checking graphs
    `check`, `Session` (many graphs, one table), `assert_consistent` (in a test suite).
Graphs alone
    `read_graph`, `implications`, `minimal_adjustment_sets`, `is_adjustment_set`.
Tests alone
    `ci_test`, `variable_importance`, `conditional_independence_graph`, `cci_diagnostics`. From your own
    residuals: `gcm_test`, `ghcm_test`. See also `partial_correlation_test`.
Engines, to pass as ``engine=``
    `GCM` (the default), `TextbookGCM`, `CCI`, `CCIPaper`, `PCM`, `GHCM`, `KCI`, `Linear`, `Multinomial`,
    `ChiSquare`, or your own `Engine`.
Results
    `Report`, `Finding`, `Repair`, `Outcome`, `CIResult`.
Modules
    `simulate` draws data from a graph. `integrations` serves DoWhy, pgmpy and causal-learn.

Every deliberate error derives from `DagcheckError`. Names load on first use, so importing the package costs
next to nothing.

Examples
--------
>>> import dagcheck
>>> frame = dagcheck.simulate.from_graph("a -> b -> c", 500, rng=0)
>>> dagcheck.check("a -> b -> c", frame).verdict
'not_contradicted'
>>> dagcheck.check("a -> b <- c", frame).verdict
'contradicted'
"""

import lazy_loader

__version__ = "0.1.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
