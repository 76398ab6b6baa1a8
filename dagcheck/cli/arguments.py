"""The command's arguments. Nothing here imports NumPy or pandas, so help and usage errors are instant."""

import argparse
import re
from collections.abc import Sequence
from typing import Any, NoReturn

from dagcheck import __version__
from dagcheck.common.wording import did_you_mean
from dagcheck.errors import UsageError
from dagcheck.run.options import OPTIONS, SECTIONS, Option, check_options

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
    for keyword, option in OPTIONS.items():
        if keyword in given and option.repeatable and option.parse:
            given[keyword] = option.parse(given[keyword])
    check_options(given)
    return given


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
    add("-v", "--verbose", "--all", action="store_true", help="print every finding and every test")
    add("--compare", metavar="MODEL", action="append", help="rank MODEL beside this rival graph (repeatable)")
    add("--edit", action="store_true", help="edit the graph in the browser, with a new check after each edit")
    for title, options in SECTIONS.items():
        section = parser.add_argument_group(title)
        for option in options:
            for flag, arguments in _flags(option).items():
                section.add_argument(flag, dest=option.keyword, **arguments)
    return parser


def _flags(option: Option) -> dict[str, dict[str, Any]]:
    """The option's flags, each with its arguments for argparse."""
    if option.flag is None:
        return {}
    if option.metavar is None:
        flags = {option.flag: {"nargs": 0, "const": True, "help": option.help}}
        if option.opposite:
            flags[option.opposite] = {"nargs": 0, "const": False, "help": f"The opposite of {option.flag}."}
        return flags
    arguments: dict[str, Any] = {"action": "append"} if option.repeatable else {"type": option.parse}
    remarks = ["Repeatable."] if option.repeatable else []
    if option.bare is not None:
        arguments |= {"nargs": "?", "const": option.bare}
        remarks.append(f"Without {option.metavar}: {option.bare}.")
    elif option.default not in (None, ()):
        remarks.append(f"Default: {option.default}.")
    return {option.flag: arguments | {"metavar": option.metavar, "help": " ".join([option.help, *remarks])}}
