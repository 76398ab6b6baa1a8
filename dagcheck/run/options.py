"""Every option, once. The command's parser, `Settings` and the docstrings are made from this table.

Nothing here imports NumPy or pandas, so help and usage errors are instant.
"""

import numbers
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from dagcheck.common.quoting import split_names
from dagcheck.common.validation import CORRECTIONS, LEARNERS, fraction, job_count, one_of, whole_number
from dagcheck.engines.registry import ENGINES, engine_names
from dagcheck.errors import UsageError
from dagcheck.graph.implications import KINDS


@dataclass(frozen=True)
class Option:
    keyword: str
    flag: str | None  # None for an option that only Python has
    metavar: str | None
    accepts: str  # the keyword's type, as a docstring gives it
    help: str  # true of both the flag and the keyword
    python_help: str = ""  # what only the keyword needs said
    default: Any = None
    check: Callable[[str, Any], object] | None = None  # takes the keyword and a value, and raises UsageError
    repeatable: bool = False
    # From the flag's text, or from the list of them if it is repeatable, to the keyword's value.
    parse: Callable[[Any], Any] | None = None
    bare: Any = None  # the value of the flag when nothing follows it
    opposite: str | None = None  # of a flag that takes no value: the flag for False


def _choice(choices: Collection[str]) -> Callable[[str, object], str]:
    return partial(one_of, choices=choices)


def _literals(choices: Collection[str]) -> str:
    return "{" + ", ".join(f'"{choice}"' for choice in choices) + "}"


def _check_learner(keyword: str, learner: object) -> None:
    if isinstance(learner, str):  # an estimator is checked with the engines, which may import scikit-learn
        one_of(keyword, learner, LEARNERS)


def _check_rng(_keyword: str, rng: object) -> None:
    if isinstance(rng, numbers.Number):
        whole_number("seed", rng)


def _check_column(keyword: str, name: object) -> None:
    if not isinstance(name, str | numbers.Integral | None):
        raise UsageError(f"{keyword} takes the name of one column, not {type(name).__name__}.")


def _check_columns(keyword: str, names: object) -> None:
    for name in names if isinstance(names, list | tuple) else [names]:
        if not isinstance(name, str | numbers.Integral) and names is not None:
            raise UsageError(
                f"{keyword} takes the name of a column, or a list of names, not {type(name).__name__}."
            )


def _check_pair(keyword: str, names: object) -> None:
    if names is None:
        return
    _check_columns(keyword, names)
    if not isinstance(names, list | tuple) or len(names) != 2 or names[0] == names[1]:
        option = OPTIONS[keyword]
        raise UsageError(
            f"{keyword} takes two different columns, as in {option.flag} {option.metavar}, not {names!r}."
        )


def _check_survival(keyword: str, value: Any) -> None:
    _check_dict(keyword, value)
    for names in (value or {}).values():
        _check_pair(
            keyword, names[:2] if isinstance(names, list | tuple) and len(names) == 3 else names or ()
        )


def _check_switch(keyword: str, value: object) -> None:
    if value not in (True, False):
        raise UsageError(f"{keyword} takes True or False, not {value!r}.")


def _pair(text: str) -> tuple[str, ...]:
    return tuple(split_names(text, ()))


def _censored_time(text: str) -> tuple[str, ...]:
    """Read `months,status`, or `months,status=2` with the value that marks the event."""
    marked = re.fullmatch(r'(.*)=\s*([^=,"]+)', text)
    return (*_pair(marked[1]), marked[2]) if marked else _pair(text)


def _check_dict(keyword: str, value: object) -> None:
    if not isinstance(value, Mapping | None):
        raise UsageError(f"{keyword} takes a dict, with a name for each key, not {value!r}.")


def _assignments(keyword: str, texts: Sequence[str]) -> dict[str, str]:
    option = OPTIONS[keyword]
    assigned: dict[str, str] = {}
    for text in texts:
        name, _, value = (part.strip() for part in text.partition("="))
        if not (name and value):
            raise UsageError(f"{option.flag} takes {option.metavar}, not {text!r}.")
        if assigned.setdefault(name, value) != value:
            raise UsageError(f"{option.flag} gives {name} two values: {assigned[name]} and {value}.")
    return assigned


def _types(texts: Sequence[str]) -> dict[str, str]:
    """`a=nominal,b=ordinal` is two pairs, but the comma in `weight, kg=continuous` is part of a name."""
    pairs = [pair for text in texts for pair in re.findall(r"([^=]*=\s*\w+\s*(?=,)|.+),?", text) or [text]]
    return _assignments("type", pairs)


TEST_OPTIONS = (
    Option(
        "engine",
        "--engine",
        "NAME[,NAME]",
        "str or Engine, or a list of those",
        f"The test: {', '.join(ENGINES)}. The default is gcm, or linear for a matrix. "
        "A check runs several side by side, and the first decides.",
        "A settings object such as ``dagcheck.GCM()`` serves too, as does any object with "
        "``test(sample, rng)``.",
        repeatable=True,
        parse=lambda texts: engine_names(",".join(texts)),
    ),
    Option(
        "learner",
        "--learner",
        "NAME",
        "str or scikit-learn estimator",
        f"What fits the regressions, in the engines that have a learner: {', '.join(LEARNERS)}.",
        default="auto",
        check=_check_learner,
    ),
    Option(
        "statements",
        "--statements",
        "KIND",
        _literals((*KINDS, "tetrads")),
        "Which implied statements to test: one for each separable pair (pairs), one for each minimal "
        "separator (all-minimal), each node against its non-descendants (basis), or Shipley's set (shipley). "
        "With tetrads, the pairs are joined by what linear relations to latent nodes imply.",
        default="pairs",
        check=_choice((*KINDS, "tetrads")),
    ),
    Option(
        "test",
        "--test",
        "STATEMENT",
        "str or Statement, or a list of those",
        'Test only this statement, such as "x _||_ y | a, b", and say whether the graph implies it.',
        repeatable=True,
    ),
    Option(
        "alpha",
        "--alpha",
        "A",
        "float",
        "The significance level of the whole family of tests.",
        default=0.05,
        check=fraction,
        parse=float,
    ),
    Option(
        "correction",
        "--correction",
        "NAME",
        _literals(CORRECTIONS),
        "For the number of tests: holm and bonferroni bound the chance of any false alarm, bh and by their "
        "expected share, and none corrects nothing.",
        default="holm",
        check=_choice(CORRECTIONS),
    ),
    Option(
        "tolerance",
        "--tolerance",
        "T",
        "float",
        "Only an effect shown to exceed this is a violation. It is on the scale of a partial correlation.",
        default=0.0,
        check=partial(fraction, zero_allowed=True),
        parse=float,
    ),
    Option(
        "rng",
        "--seed",
        "N",
        "int, numpy.random.Generator or None",
        "The same input and seed give the same result.",
        "A generator gives one draw as the seed, and None a fresh seed.",
        default=0,
        check=_check_rng,
        parse=int,
    ),
)

ROLE_OPTIONS = tuple(
    Option(role, f"--{role}", "NODES", "str or list of str", meaning, default=(), repeatable=True)
    for role, meaning in (
        ("latent", "Nodes that have no column, besides those that the graph marks."),
        ("exposure", "The causes under study. With an outcome, the report shows what to adjust for."),
        ("outcome", "The nodes on which the exposure's effect is wanted."),
    )
)

REPAIR_OPTIONS = (
    Option(
        "unspecified",
        "--unspecified",
        "NODES",
        "str, or a list of str or of lists of names",
        "A group of nodes, such as baseline covariates, about whose relations the graph claims nothing.",
        repeatable=True,
    ),
    Option(
        "order",
        "--order",
        "TIERS",
        "str, or a list with the names of each tier",
        'A time order that repairs must respect: "age, sex < drug < stroke".',
    ),
    Option(
        "forbid",
        "--forbid",
        "EDGES",
        "str, or a list of str or of pairs",
        'Edges that no repair may make: "drug -> age".',
        repeatable=True,
    ),
    Option(
        "holdout",
        "--holdout",
        "SHARE",
        "float",
        "Check the graph and choose the plan without this share of the rows, and test the plan on them.",
        check=lambda keyword, share: share is None or fraction(keyword, share),
        parse=float,
    ),
    Option(
        "estimate",
        "--estimate",
        None,
        "bool",
        "Estimate the exposure's effect on the outcome under each adjustment set, and after the edits.",
        default=False,
        check=_check_switch,
    ),
    Option(
        "relabel",
        "--relabel",
        "N",
        "int",
        "Also compare the graph with this many randomly relabelled ones.",
        default=0,
        check=whole_number,
        parse=int,
        bare=20,
    ),
)

DESIGN_OPTIONS = (
    Option(
        "cluster",
        "--cluster",
        "COLUMN",
        "str or list of str",
        "A column by which rows come in groups, such as sites or persons. Several may nest or cross.",
        check=_check_columns,
        repeatable=True,
    ),
    Option(
        "time",
        "--time",
        "COLUMN",
        "str",
        "The rows are a series in this column's order, and a node such as x[t-1] is an earlier value of x. "
        "In a panel, the first cluster column names the series.",
        check=_check_column,
    ),
    Option(
        "space",
        "--space",
        "X,Y",
        "pair of str",
        "The rows are places, with their coordinates in these two columns.",
        check=_check_pair,
        parse=_pair,
    ),
    Option(
        "survival",
        "--survival",
        "NODE=TIME,EVENT",
        "dict",
        "A node that is a right-censored time, with its columns of follow-up and of events (0 if censored). "
        "To name the value that marks an event, write it as in os=months,status=2.",
        'For example ``{"os": ("time", "event")}``, or ``{"os": ("time", "status", 2)}``.',
        check=_check_survival,
        repeatable=True,
        parse=lambda texts: {
            node: _censored_time(text) for node, text in _assignments("survival", texts).items()
        },
    ),
    Option(
        "independent_rows",
        "--independent-rows",
        None,
        "bool",
        "Make no allowance for related rows that were not declared, whatever the table shows.",
        default=False,
        check=_check_switch,
    ),
    Option("weights", "--weights", "COLUMN", "str", "The column of sampling weights.", check=_check_column),
    Option(
        "counts",
        "--counts",
        "COLUMN",
        "str",
        "Each row stands for this many people, as in a published contingency table.",
        check=_check_column,
    ),
)

READING_OPTIONS = (
    Option(
        "type",
        "--type",
        "COLUMN=KIND",
        "dict",
        "A column's kind, in place of the inferred one: continuous, count, binary, ordinal, nominal, or its "
        "levels in order, as low<mid<high.",
        'For example ``{"region": "nominal"}``.',
        check=_check_dict,
        repeatable=True,
        parse=_types,
    ),
    Option(
        "group",
        "--group",
        "NODE=COLUMNS",
        "dict",
        "The columns of a node that is a curve, as a list, as temp_* or as temp_1:temp_365.",
        'For example ``{"temp": "temp_*"}``.',
        check=_check_dict,
        repeatable=True,
        parse=partial(_assignments, "group"),
    ),
    Option(
        "sheet",
        "--sheet",
        "NAME",
        "str or int",
        "A workbook's sheet, by name or by number from 1. Otherwise it is the one that has the columns.",
    ),
    Option(
        "decimal", "--decimal", "MARK", _literals(".,"), "The decimal mark, where a file leaves it in doubt."
    ),
    Option(
        "encoding",
        "--encoding",
        "NAME",
        "str",
        "That of a text file which is not in UTF-8, UTF-16 or cp1252, such as cp1251 or cp932.",
    ),
    Option(
        "dayfirst",
        "--dayfirst",
        None,
        "bool",
        "Whether 01/02/2024 is the 1st of February, where the table leaves that open.",
        opposite="--no-dayfirst",
    ),
    Option(
        "missing",
        "--missing",
        "VALUE",
        "str or float, or a list of those",
        "Another value that means missing, such as -99. The empty text '' keeps labels such as N/A.",
        repeatable=True,
    ),
)

MATRIX_OPTION = Option(
    "covariance",
    "--covariance",
    "N",
    "int",
    "The data are a covariance or correlation matrix from this many rows. The engine is then linear.",
    check=lambda keyword, n: n is None or whole_number(keyword, n),
    parse=int,
)

OUTPUT_OPTIONS = tuple(
    Option(form, f"--{form}", "FILE", "str or path", f"Write {content} to this file.")
    for form, content in (
        ("json", "every result, with settings and versions,"),
        ("csv", "one row for each test"),
        ("html", "one page with the drawing and plots"),
        ("dot", "the graph with its findings marked"),
        ("repaired", "the graph after the plan, in its own format,"),
    )
)

SPEED_OPTIONS = (
    Option(
        "n_jobs",
        "--jobs",
        "N",
        "int",
        "How many local cores to use, if not all. Results do not depend on it.",
        "As in joblib, -2 is all but one.",
        check=lambda _keyword, n_jobs: job_count(n_jobs),
        parse=int,
    ),
    Option(
        "scheduler",
        "--scheduler",
        "ADDRESS",
        "str or distributed.Client",
        "Run on a Dask cluster, such as tcp://HOST:8786.",
    ),
    Option(
        "progress",
        None,
        None,
        "bool or callable",
        "Show how far a run has come, in a terminal or a notebook.",
        "A function is called with the stage and its counts of statements, done and in all. "
        "What it raises stops the run, and a session keeps the results so far.",
        default=False,
    ),
)

SECTIONS = {
    "tests": TEST_OPTIONS,
    "graph and repairs (NODES have commas between)": ROLE_OPTIONS + REPAIR_OPTIONS,
    "table": (*DESIGN_OPTIONS, *READING_OPTIONS, MATRIX_OPTION),
    "output (a FILE of - is standard output)": OUTPUT_OPTIONS,
    "speed": SPEED_OPTIONS,
}
OPTIONS = {option.keyword: option for section in SECTIONS.values() for option in section}


def check_options(values: Mapping[str, object]) -> None:
    """Raise `UsageError` for the first value that its option does not take. Other keys are let be."""
    for keyword, value in values.items():
        if keyword in OPTIONS and (check := OPTIONS[keyword].check):
            check(keyword, value)
