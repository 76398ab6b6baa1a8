"""Statements whose answer hangs on a question that only the user can settle."""

import shlex
from collections import defaultdict
from dataclasses import dataclass, replace

from dagcheck.common.wording import counted, listed
from dagcheck.data.dependence import Dependence
from dagcheck.diagnose.strength import largest_first
from dagcheck.report import phrases
from dagcheck.report.formatting import p_is
from dagcheck.report.result import CheckResult
from dagcheck.run.outcome import Outcome

Answers = list[tuple[str, str]]
_CONTRADICTED = "and the graph is contradicted."


@dataclass(frozen=True)
class Question:
    """One question, told through the largest effect that hangs on it."""

    paragraphs: list[str]
    answers: Answers  # Each is a condition, and what to pass if it holds.


def headline(report: CheckResult) -> str:
    groups = _by_question(report)
    count = sum(map(len, groups))
    statements = "one statement depends" if count == 1 else f"{count:,} statements depend"
    if len(groups) > 1:
        return f"{statements} on questions that the data cannot answer. This is not a pass."
    return f"{statements}{str(groups[0][0].result.reason).removeprefix('it depends')}. This is not a pass."


def questions(report: CheckResult, names: int | None) -> list[Question]:
    """Return the questions that keep a check from a verdict, the one with the largest effect first."""
    if report.verdict != "inconclusive":
        return []
    return [_question(report, outcomes, names) for outcomes in _by_question(report)]


def beside_violations(report: CheckResult, limit: int | None) -> list[str]:
    """Return a line for each question that no longer matters to the verdict."""
    return [
        f"{counted(len(outcomes), 'statement')}: {outcomes[0].result.reason}. "
        f"Largest: {phrases.pair(_undoubted(outcomes[0]))}."
        for outcomes in (_by_question(report) if report.verdict == "contradicted" else [])[:limit]
    ]


def _undoubted(outcome: Outcome) -> Outcome:
    return replace(outcome, result=outcome.result.unadjusted or outcome.result)


def _by_question(report: CheckResult) -> list[list[Outcome]]:
    groups = defaultdict(list)
    for outcome in sorted(report.unresolved, key=lambda each: largest_first(_undoubted(each))):
        groups[outcome.result.reason].append(outcome)
    return list(groups.values())


def _question(report: CheckResult, outcomes: list[Outcome], names: int | None) -> Question:
    result, plain = outcomes[0].result, _undoubted(outcomes[0])
    assert result.doubt is not None
    figures = ", ".join(filter(None, [phrases.effect(plain), p_is(plain.result.pvalue)]))
    if result.doubt.kind == "rows":
        guess = next(each for each in result.dependence if not each.declared)
        caveat, answers = _about_rows(guess, report.settings.engines[0])
    elif result.doubt.kind == "labels":
        caveat, answers = _about_labels(result.doubt.columns)
    else:
        caveat, answers = _about_fit(listed(outcomes[0].given, names))
    paragraphs = [
        f"{phrases.claim(plain.statement, names)} {phrases.shape(plain)} Across the table: {figures}.",
        f"But {caveat} ({p_is(result.pvalue)}).",
    ]
    if others := [phrases.pair(_undoubted(each)) for each in outcomes[1:]]:
        paragraphs[1] += f" The same goes for {listed(others, names and min(names, 3), '; ')}."
    return Question(paragraphs, answers)


def _about_rows(guess: Dependence, engine: str) -> tuple[str, Answers]:
    column, independent = " and ".join(guess.columns), f"pass --independent-rows, {_CONTRADICTED}"
    able = ", with the default engine." if engine.startswith(("cci", "kci", "chisq", "multinomial")) else "."
    if guess.kind == "order":
        return "both drift down the table, and drift alone could do that", [
            ("If the rows are only sorted", independent),
            ("If they are a series", "pass --time COLUMN. For repeated measures, add --cluster COLUMN."),
        ]
    if guess.kind == "time":
        return f"both drift with {column}, and drift alone could do that", [
            (f"If {column} is no time, or drives both", independent),
            (
                "If the rows are a series",
                f"pass --time {shlex.quote(column)}. For a panel, add --cluster COLUMN.",
            ),
        ]
    if guess.kind == "cluster":
        return f"rows with the same {column} are alike, and so few groups could do that by chance", [
            ("If each row was sampled by itself", independent),
            (f"If they were sampled by {column}", f"pass --cluster {shlex.quote(column)}{able}"),
        ]
    return "many rows are equal, and so few different ones could do that by chance", [
        ("If each row is a case of its own", independent),
        ("If they are copies", "keep one row of each, or name what the copies share with --cluster."),
    ]


def _about_labels(columns: tuple[str, ...]) -> tuple[str, Answers]:
    def typed(kind: str) -> str:
        return " ".join(f"--type {shlex.quote(f'{name}={kind}')}" for name in columns)

    names = " and ".join(columns)
    return f"among rows with the same {names}, too little is left to tell", [
        ("If the values are measurements", f"pass {typed('continuous')}, {_CONTRADICTED}"),
        ("If they are labels, such as postcodes", f"pass {typed('nominal')}."),
    ]


def _about_fit(given: str) -> tuple[str, Answers]:
    if not given:
        return "this engine's own test does not bear that out", [
            ("For a second opinion", "pass --engine gcm.")
        ]
    return f"both may follow {given} in finer detail than these rows can show, which could do that", [
        ("If both change smoothly", "the dependence is real. Pass --engine linear to assume straight lines."),
        ("If equal values mark a person or a place", "pass --cluster COLUMN. Otherwise it takes more rows."),
    ]
