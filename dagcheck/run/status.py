"""From the evidence of a family of tests to the status of each."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from dagcheck.common.wording import listed
from dagcheck.run.outcome import Status
from dagcheck.stats.correction import adjust
from dagcheck.stats.result import CIResult, deciding_pvalue


class Judgement(NamedTuple):
    status: Status
    result: CIResult
    p_adjusted: float  # It is NaN for a test that was skipped.


def judge(results: Sequence[CIResult], correction: str, alpha: float) -> list[Judgement]:
    """Correct a family of results for their number, and give each its status."""
    adjusted = adjust([deciding_pvalue(each) for each in results], correction).tolist()
    undoubted = adjust([deciding_pvalue(each.unadjusted or each) for each in results], correction) <= alpha
    detected = adjust([each.pvalue for each in results], correction) <= alpha
    judgements = []
    for at, result in enumerate(results):
        status: Status = "consistent"
        if result.skipped:
            status = "skipped"
        elif adjusted[at] <= alpha:
            status = "violated"
        elif result.doubt and undoubted[at]:
            status, result = "unresolved", replace(result, reason=_question(result))
        elif detected[at]:
            status = "tolerated"
        judgements.append(Judgement(status, result, adjusted[at]))
    return judgements


def _question(result: CIResult) -> str:
    assert result.doubt is not None
    if result.doubt.kind == "fit":
        return "it depends on whether the fit follows the given variables closely enough"
    if result.doubt.kind == "labels":
        return f"it depends on whether the values of {listed(result.doubt.columns, None)} are labels"
    guess = next(each for each in result.dependence if not each.declared)
    return "it depends on " + {
        "order": "what the order of your rows means",
        "time": "whether your rows are a series in {}",
        "cluster": "whether your rows come in groups by {}",
        "duplicates": "whether equal rows are copies",
    }[guess.kind].format(" and ".join(guess.columns))
