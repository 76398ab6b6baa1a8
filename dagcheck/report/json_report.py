"""The JSON report."""

import json
import platform
from collections.abc import Mapping
from functools import cache
from typing import Any

from dagcheck import __version__
from dagcheck.common.json_values import finite, json_value
from dagcheck.diagnose.results import Diagnosis, Finding, Repair
from dagcheck.graph.statement import Statement
from dagcheck.report.result import CheckResult
from dagcheck.run.outcome import Outcome
from dagcheck.stats.result import deciding_pvalue

FORMAT = 1
# The packages whose versions can change a number, with the distributions that may provide each.
_PACKAGES = {
    "numpy": ["numpy"],
    "pandas": ["pandas"],
    "scipy": ["scipy"],
    "scikit-learn": ["scikit-learn"],
    "xgboost": ["xgboost", "xgboost-cpu"],
}


def report_document(report: CheckResult) -> dict[str, Any]:
    diagnosis, plan, estimates = report.diagnosis, report.diagnosis.plan, report.diagnosis.estimates
    return {
        "format": FORMAT,
        "verdict": report.verdict,
        "graph": report.graph.to_dict(),
        "tests": [
            test_record(outcome, position, diagnosis)
            | {"details": json_value(outcome.result.details), "stages": json_value(outcome.result.stages)}
            for position, outcome in enumerate(report.tests)
        ],
        "constraints": [
            {"variables": list(outcome.statement.names), "test": position}
            | test_record(outcome, position, diagnosis)
            for position, outcome in enumerate(report.deciding)
            if outcome.statement.kind != "independence"
        ],
        "findings": [_finding(finding) for finding in report.findings],
        "misfit": finite(report.misfit),
        "plan": json_value(report.plan),
        "after_plan": plan
        and {
            "left": list(plan.left),
            "statements_lost": plan.statements_lost,
            "dagitty": plan.graph.to_dagitty(),
        },
        "holdout": json_value(diagnosis.holdout),
        "edges": [summary_record(each) for each in diagnosis.edges],
        "ungrouped": json_value(diagnosis.ungrouped),
        "adjustment": json_value(diagnosis.adjustment),
        "estimates": json_value(estimates.found if estimates else ()),
        "estimates_lacking": [{"graph": a, "reason": b} for a, b in estimates.lacking] if estimates else [],
        "largest_difference": json_value(estimates and estimates.difference),
        "untestable": json_value(diagnosis.untestable),
        "fisher_c": summary_record(diagnosis.fisher_c),
        "relabelling": summary_record(diagnosis.relabelling),
        "dependence": json_value(report.dependence),
        "n_rows": int(report.n_rows),
        "types": {name: column.kind for name, column in report.columns.items()},
        "columns": json_value(report.columns),
        "settings": json_value(report.settings),
        "seed": json_value(report.settings.seed),
        "versions": dict(versions()),
        "notes": [*report.notes, *diagnosis.notes],
    }


def statement_record(statement: Statement) -> dict[str, Any]:
    return {"x": list(statement.x), "y": list(statement.y), "given": list(statement.given)}


def test_record(outcome: Outcome, position: int, diagnosis: Diagnosis) -> dict[str, Any]:
    result = outcome.result
    bounds = [finite(bound) for bound in result.effect_interval or [None]]
    return statement_record(outcome.statement) | {
        "kind": outcome.statement.kind,
        "engine": outcome.engine,
        "status": outcome.status,
        "reason": result.reason,
        "n": int(result.n),
        "p_value": finite(outcome.p_value),
        "p_adjusted": finite(outcome.p_adjusted),
        "effect": finite(result.effect),
        "effect_interval": None if None in bounds else bounds,
        "shape": result.shape,
        "pair": result.pair and list(result.pair),
        "side": result.side,
        "modifier": result.modifier,
        "implied": bool(outcome.implied),
        "confirmed": None if result.skipped else not result.provisional,
        "statistic": finite(result.statistic),
        "df": finite(result.df),
        "p_independence": finite(result.pvalue),
        "detectable_effect": finite(diagnosis.detectable.get(position)),
        "rows_lost": int(outcome.rows_lost),
        "missingness": list(diagnosis.missingness.get(position, ())),
        "effective_n": finite(result.effective_n),
        "unadjusted": result.unadjusted
        and {
            "effect": finite(result.unadjusted.effect),
            "p_value": finite(deciding_pvalue(result.unadjusted)),
        },
        "within": json_value(result.within),
        "replaces": outcome.replaces and statement_record(outcome.replaces),
    }


def _finding(finding: Finding) -> Any:
    fields = {name: value for name, value in vars(finding).items() if name != "statement"}  # it is a test's
    return json_value(fields | {"repairs": list(map(_repair, finding.repairs))})


def _repair(repair: Repair) -> dict[str, Any]:
    record = {name: value for name, value in vars(repair).items() if name != "graph"}
    # A copy of a large graph for every runner-up would dwarf the rest of the report.
    return record | {"dagitty": repair.graph.to_dagitty() if repair.rank == 1 else None}


def summary_record(summary: object) -> dict[str, Any] | None:
    """A summary, with its p-value spelled as in the tests."""
    if summary is None:
        return None
    return {"p_value" if name == "pvalue" else name: value for name, value in json_value(summary).items()}


@cache
def versions() -> Mapping[str, str]:
    """Read from the installed metadata, since importing XGBoost for its version would take seconds."""
    from importlib.metadata import distributions

    found = {"dagcheck": __version__, "python": platform.python_version()}
    for package, names in _PACKAGES.items():
        if installed := next((each for name in names for each in distributions(name=name)), None):
            found[package] = installed.version
    return found


def json_text(document: Mapping[str, Any]) -> str:
    """Strict JSON with one line for each test: easy to grep and diff, and quicker to write than `indent`."""
    encode = json.JSONEncoder(allow_nan=False).encode

    def block(value: Any) -> str:
        if isinstance(value, list) and value and isinstance(value[0], dict):
            return "[\n    " + ",\n    ".join(map(encode, value)) + "\n  ]"
        return encode(value)

    return "{\n" + ",\n".join(f"  {encode(key)}: {block(value)}" for key, value in document.items()) + "\n}\n"
