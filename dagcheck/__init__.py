"""Test a causal DAG against data: what is violated, and what to change.

    report = dagcheck.check("dag { a -> b -> c }", frame)

Names load on first use, so importing the package costs next to nothing.
"""

import sys
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

from dagcheck.errors import DagcheckError, DataError, EngineError, GraphError, LimitError, UsageError

__version__ = "0.1.0"

if TYPE_CHECKING:
    from dagcheck import integrations, simulate
    from dagcheck.applications import conditional_independence_graph, variable_importance
    from dagcheck.check import check
    from dagcheck.diagnose.model import Finding, Repair
    from dagcheck.engines.base import Engine, Sample
    from dagcheck.engines.cci.engine import CCI
    from dagcheck.engines.cci.metrics import Metric
    from dagcheck.engines.cci.paper import CCIPaper
    from dagcheck.engines.chisq import ChiSquare
    from dagcheck.engines.gcm.engine import GCM
    from dagcheck.engines.ghcm import GHCM
    from dagcheck.engines.kci import KCI
    from dagcheck.engines.linear import Linear
    from dagcheck.engines.multinomial import Multinomial
    from dagcheck.engines.partial_correlation import partial_correlation_test
    from dagcheck.engines.pcm import PCM
    from dagcheck.engines.residual_tests import gcm_test, ghcm_test
    from dagcheck.engines.result import CIResult, Untestable
    from dagcheck.engines.textbook import TextbookGCM
    from dagcheck.graph.adjustment import is_adjustment_set, minimal_adjustment_sets
    from dagcheck.graph.implications import implications
    from dagcheck.graph.model import Graph
    from dagcheck.graph.read import read_graph
    from dagcheck.inspection import CCIDiagnostics, cci_diagnostics
    from dagcheck.report.records import Outcome
    from dagcheck.report.report import Report
    from dagcheck.single import ci_test
    from dagcheck.statement import Statement
    from dagcheck.testing import InconsistentGraphError, assert_consistent

_HOMES = {
    "check": "check",
    "ci_test": "single",
    "InconsistentGraphError": "testing",
    "assert_consistent": "testing",
    "Statement": "statement",
    "is_adjustment_set": "graph.adjustment",
    "minimal_adjustment_sets": "graph.adjustment",
    "Metric": "engines.cci.metrics",
    "CCIDiagnostics": "inspection",
    "cci_diagnostics": "inspection",
    "Graph": "graph.model",
    "read_graph": "graph.read",
    "implications": "graph.implications",
    "Report": "report.report",
    "Outcome": "report.records",
    "Finding": "diagnose.model",
    "Repair": "diagnose.model",
    "conditional_independence_graph": "applications",
    "variable_importance": "applications",
    "gcm_test": "engines.residual_tests",
    "ghcm_test": "engines.residual_tests",
    "partial_correlation_test": "engines.partial_correlation",
    "Engine": "engines.base",
    "Sample": "engines.base",
    "CIResult": "engines.result",
    "Untestable": "engines.result",
    "GCM": "engines.gcm.engine",
    "TextbookGCM": "engines.textbook",
    "CCI": "engines.cci.engine",
    "CCIPaper": "engines.cci.paper",
    "PCM": "engines.pcm",
    "GHCM": "engines.ghcm",
    "KCI": "engines.kci",
    "Linear": "engines.linear",
    "Multinomial": "engines.multinomial",
    "ChiSquare": "engines.chisq",
}

__all__ = [
    "CCI",
    "GCM",
    "GHCM",
    "KCI",
    "PCM",
    "CCIDiagnostics",
    "CCIPaper",
    "CIResult",
    "ChiSquare",
    "DagcheckError",
    "DataError",
    "Engine",
    "EngineError",
    "Finding",
    "Graph",
    "GraphError",
    "InconsistentGraphError",
    "LimitError",
    "Linear",
    "Metric",
    "Multinomial",
    "Outcome",
    "Repair",
    "Report",
    "Sample",
    "Statement",
    "TextbookGCM",
    "Untestable",
    "UsageError",
    "assert_consistent",
    "cci_diagnostics",
    "check",
    "ci_test",
    "conditional_independence_graph",
    "gcm_test",
    "ghcm_test",
    "implications",
    "integrations",
    "is_adjustment_set",
    "minimal_adjustment_sets",
    "partial_correlation_test",
    "read_graph",
    "simulate",
    "variable_importance",
]


class _Package(ModuleType):
    def __getattr__(self, name: str) -> object:
        if name in _HOMES:
            value = getattr(import_module(f"dagcheck.{_HOMES[name]}"), name)
            vars(self)[name] = value
            return value
        if name in ("integrations", "simulate"):
            return import_module(f"dagcheck.{name}")
        raise AttributeError(f"module 'dagcheck' has no attribute {name!r}")

    def __setattr__(self, name: str, value: object) -> None:
        # Importing the module dagcheck.check would otherwise put it in place of the function.
        if not (name in _HOMES and isinstance(value, ModuleType)):
            super().__setattr__(name, value)

    def __reduce__(self) -> tuple[object, tuple[str]]:
        # cloudpickle knows plain modules only, and a user's engine that says `dagcheck.` carries this one.
        return import_module, (__name__,)

    def __dir__(self) -> list[str]:
        return __all__


sys.modules[__name__].__class__ = _Package
