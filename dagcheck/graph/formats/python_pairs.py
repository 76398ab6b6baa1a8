"""A Python list of pairs: `edges = [("a", "b"), ("b", "c")]`."""

import ast
import re
import warnings

from dagcheck.errors import GraphError
from dagcheck.graph.builder import GraphBuilder
from dagcheck.graph.formats.tables import read_pairs
from dagcheck.graph.limits import check_token_count

_GAP = r"(?:\s|#[^\r\n]*+)*+"
_START = re.compile(
    rf"""{_GAP}(?:\w++\s*+=\s*+)?(?P<list>[\[({{]{_GAP}[\[(]|(?P<bare>\())(?={_GAP}(?:["']|\d++\s*+,))"""
)


def is_python_pairs(text: str) -> bool:
    return _START.match(text) is not None


def read_python_pairs(text: str, builder: GraphBuilder) -> None:
    start = _START.match(text)
    assert start is not None
    check_token_count(len(re.findall(r"[^\w\s]", text)))
    source = text[start.start("list") :]
    try:
        with warnings.catch_warnings(action="ignore"):  # about backslashes in names
            pairs = ast.literal_eval(f"[{source}\n]" if start["bare"] else source.strip())
    except (SyntaxError, ValueError, TypeError, MemoryError, RecursionError):
        pairs = [None]
    if not all(isinstance(pair, tuple | list) and all(map(_is_name, pair)) for pair in pairs):
        raise GraphError(
            'This looks like Python, but it is not just a list of pairs, such as [("a", "b"), ("b", "c")]. '
            "Give only the list, or pass the graph to dagcheck in Python."
        )
    read_pairs([list(map(str, pair)) for pair in pairs], builder)


def _is_name(value: object) -> bool:
    return isinstance(value, str) or (isinstance(value, int | float) and abs(value) < 1e100)
