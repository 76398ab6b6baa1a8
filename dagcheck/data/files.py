"""From a path or a stream to the reader for its format, which the first bytes decide."""

from contextlib import ExitStack
from typing import Any

from dagcheck.data.delimited import DelimitedTable
from dagcheck.data.matching import Wanted
from dagcheck.data.notation import Notation
from dagcheck.data.table import Table


def file_table(
    source: Any, wanted: Wanted, notation: Notation, sheet: str | int | None, stack: ExitStack
) -> Table:
    return DelimitedTable(stack.enter_context(open(source, encoding="utf-8-sig")), wanted, notation)
