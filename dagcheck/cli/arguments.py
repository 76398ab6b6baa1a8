"""The command's arguments. Nothing here imports NumPy or pandas, so help and usage errors are instant."""

import argparse
import re
from collections.abc import Sequence
from typing import Any, NoReturn

from dagcheck import __version__
from dagcheck.common.validation import CORRECTIONS, LEARNERS, job_count, one_of
from dagcheck.common.wording import did_you_mean
from dagcheck.engines.registry import ENGINES, engine_names
from dagcheck.errors import UsageError
from dagcheck.graph.implications import KINDS
from dagcheck.run.settings import Settings

FORMATS = ("json", "csv", "html", "dot")

_USAGE = """\
dagcheck MODEL DATA [options]   check a graph against a table
       dagcheck MODEL [options]        list what the graph implies"""

_EPILOG = """\
exit status:
  0 not contradicted, or a listing   2 bad input or usage   4 a fault in dagcheck
  1 contradicted                     3 inconclusive: too little could be tested

examples:
  dagcheck model.dot data.csv --exposure drug --outcome stroke --html report.html
  dagcheck "age -> bmi -> drug" data.xlsx --cluster hospital --tolerance 0.05"""


class _Once(argparse.Action):
    """An option with one value. argparse would let a second value replace the first without a word."""

    def __call__(self, parser: Any, namespace: Any, values: Any, option_string: str | None = None) -> None:
        value = self.const if self.nargs == 0 else values
        earlier = getattr(namespace, self.dest)
        if option_string and earlier is not None and earlier != value:
            conflict = f"takes one value, but was given both {earlier!r} and {value!r}"
            parser.error(
                f"{option_string} {'contradicts an earlier option' if self.nargs == 0 else conflict}"
            )
        setattr(namespace, self.dest, value)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}. See dagcheck --help.")


def parse_arguments(argv: Sequence[str] | None) -> dict[str, Any]:
    """The arguments that were given, by the names of `check`'s keywords. The defaults are `check`'s."""
    parser = _parser()
    namespace, unknown = parser.parse_known_intermixed_args(argv)
    if unknown:
        known = re.findall(r"--[\w-]+", parser.format_help())
        hint = did_you_mean(unknown[0].partition("=")[0], known) if unknown[0].startswith("-") else ""
        raise UsageError(f"Unexpected argument {unknown[0]!r}.{hint} See dagcheck --help.")
    given = {name: value for name, value in vars(namespace).items() if value is not None}
    if "type" in given:
        pairs = [pair for text in given["type"] for pair in _type_pairs(text)]
        given["type"] = _assignments("--type", "COLUMN=KIND", pairs)
    if "group" in given:
        given["group"] = _assignments("--group", "NODE=COLUMNS", given["group"])
    if "engine" in given:
        given["engine"] = engine_names(",".join(given["engine"]))
    one_of("learner", given.get("learner", "auto"), LEARNERS)
    one_of("statements", given.get("statements", "pairs"), KINDS)
    job_count(given.get("n_jobs"))
    plain = {name: given[name] for name in ("alpha", "correction", "tolerance", "relabel") if name in given}
    Settings(seed=given.get("rng", 0), **plain)
    return given


def _type_pairs(text: str) -> list[str]:
    """`a=nominal,b=ordinal` is two pairs, but the comma in `weight, kg=continuous` is part of a name."""
    return re.findall(r"([^=]*=\s*\w+\s*(?=,)|.+),?", text) or [text]


def _assignments(option: str, form: str, texts: Sequence[str]) -> dict[str, str]:
    assigned: dict[str, str] = {}
    for text in texts:
        name, _, value = (part.strip() for part in text.partition("="))
        if not (name and value):
            raise UsageError(f"{option} takes {form}, not {text!r}.")
        if assigned.setdefault(name, value) != value:
            raise UsageError(f"{option} gives {name} two values: {assigned[name]} and {value}.")
    return assigned


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="dagcheck",
        usage=_USAGE,
        description="Test a causal DAG against data: what is violated, and what to change.",
        epilog=_EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.register("action", None, _Once)
    add = parser.add_argument
    add("model", metavar="MODEL", help="a file or text: dagitty, DOT, lavaan, an R script, Mermaid and more")
    add(
        "data",
        metavar="DATA",
        nargs="?",
        help="CSV, Excel, Parquet, Feather, Stata, SPSS, SAS, or - for stdin",
    )
    add("--version", action="version", version=f"dagcheck {__version__}")

    add = parser.add_argument_group("tests").add_argument
    add("--engine", metavar="NAME[,NAME]", action="append", help=f"{_choices(ENGINES)}; the first decides")
    add("--learner", metavar="NAME", help=_choices(LEARNERS))
    add("--statements", metavar="KIND", help=_choices(KINDS))
    add("--test", metavar="STATEMENT", action="append", help='test only "x _||_ y | a, b" (repeatable)')
    add("--alpha", metavar="A", type=float, help="level of the whole check (default 0.05)")
    add("--correction", metavar="NAME", help=_choices(CORRECTIONS))
    add("--tolerance", metavar="T", type=float, help="only an effect shown to exceed T is a violation")
    add("--seed", metavar="N", dest="rng", type=int, help="same input and seed, same report (default 0)")

    add = parser.add_argument_group("graph and repairs").add_argument
    add("--latent", metavar="NODES", action="append", help="nodes that have no column, with commas between")
    add("--exposure", metavar="NODES", action="append", help="with --outcome, shows what to adjust for")
    add("--outcome", metavar="NODES", action="append", help="see --exposure")
    add("--order", metavar="TIERS", help='time order for repairs: "age, sex < drug < stroke"')
    add("--forbid", metavar="EDGES", action="append", help='edges that no repair may make: "drug -> age"')
    add("--relabel", metavar="N", type=int, nargs="?", const=20, help="compare with N relabelled graphs (20)")

    add = parser.add_argument_group("table").add_argument
    add(
        "--type",
        metavar="COLUMN=KIND",
        action="append",
        help="continuous, count, binary, ordinal, nominal, or low<mid<high",
    )
    add("--cluster", metavar="COLUMN", help="rows come in groups, such as hospitals or persons")
    add("--weights", metavar="COLUMN", help="sampling weights")
    add("--group", metavar="NODE=COLUMNS", action="append", help='a node that is a curve: "temp=temp_*"')
    add("--sheet", metavar="NAME", help="the sheet of a workbook")
    add("--decimal", metavar="MARK", help="the decimal mark, . or , where the file leaves it in doubt")
    add(
        "--encoding", metavar="NAME", help="of a text file that is not UTF-8, UTF-16 or cp1252: cp1251, cp932"
    )
    add("--dayfirst", nargs=0, const=True, help="01/02/2024 is the 1st of February")
    add("--no-dayfirst", nargs=0, const=False, dest="dayfirst", help="01/02/2024 is the 2nd of January")
    add(
        "--missing",
        metavar="VALUE",
        action="append",
        help="another value that means missing (repeatable); '' keeps labels such as N/A",
    )

    add = parser.add_argument_group("output (a FILE of - is standard output)").add_argument
    add("--json", metavar="FILE", help="every result, with settings and versions")
    add("--csv", metavar="FILE", help="one row for each test")
    add("--html", metavar="FILE", help="one page with the drawing and plots")
    add("--dot", metavar="FILE", help="the graph with its findings marked")
    add("-v", "--verbose", "--all", action="store_true", help="print every finding and every test")

    add = parser.add_argument_group("speed").add_argument
    add("--jobs", metavar="N", dest="n_jobs", type=int, help="local cores (default all)")
    add("--scheduler", metavar="ADDRESS", help="run on a Dask cluster: tcp://HOST:8786")
    return parser


def _choices(names: Any) -> str:
    first, *others = names
    return ", ".join([f"{first} (default)", *others])
