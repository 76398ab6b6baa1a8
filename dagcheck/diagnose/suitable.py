"""Testing statements that the user did not ask for, which the engine may not be able to take."""

from collections.abc import Sequence

from dagcheck.engines.selection import require_suitable
from dagcheck.errors import EngineError
from dagcheck.graph.statement import Statement
from dagcheck.run.runner import Runner
from dagcheck.stats.result import CIResult, Untestable


def screened(statements: Sequence[Statement], runner: Runner) -> dict[Statement, CIResult]:
    """Unconfirmed results. A statement that the engine refuses is skipped, so that the check survives."""
    results = {}
    if _refusal(statements, runner):
        results = {s: Untestable(why).result(0) for s in statements if (why := _refusal([s], runner))}
    accepted = [statement for statement in statements if statement not in results]
    return results | dict(zip(accepted, runner.run(accepted), strict=True))


def _refusal(statements: Sequence[Statement], runner: Runner) -> str | None:
    try:
        require_suitable(runner.engine, runner.data, statements, runner.plan)
    except EngineError as error:
        return str(error)
    return None
