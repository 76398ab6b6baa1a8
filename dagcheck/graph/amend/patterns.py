"""Finding a node, and the graph's own braces, in a text of any format."""

import re
from collections.abc import Iterator, Sequence

from dagcheck.graph.graph import Graph
from dagcheck.graph.lags import split_lag

ATTRIBUTES = r'(?:[ \t]*\[(?:"[^"]*"|[^\[\]"])*\])'
_MOST_PLACES = 6
_OPENING = re.compile(r"""\b(?:dag|pdag|mag|digraph)\b\s*(?:\w+|\\?["'][^"'\n]*["'])?\s*\{""", re.IGNORECASE)


def name_pattern(graph: Graph, node: str) -> str:
    """The node by its name or its alias, in any quotes."""
    spellings = [
        re.escape(each) for each in (node, *(alias for name, alias in graph.aliases if name == node))
    ]
    if (lagged := split_lag(node))[1]:
        spellings.append(rf"lag\(\s*{re.escape(lagged[0])}\s*(?:,\s*\d+\s*)?\)")
    name = f"(?:{'|'.join(spellings)})"
    return rf"""(?:\\?"{name}\\?"|'{name}'|`{name}`|(?<![\w.]){name}(?![\w.]))"""


def body(text: str) -> tuple[int, int] | None:
    """Where the statements of a dagitty or DOT graph start, and where its closing brace stands."""
    if opening := _OPENING.search(text):
        depth = 1
        for mark in re.compile(r'"[^"\n]*"|[{}]').finditer(text, opening.end()):
            depth += {"{": 1, "}": -1}.get(mark[0], 0)
            if not depth:
                return opening.end(), mark.start()
    return None


def with_formulas(text: str, formulas: Sequence[str]) -> Iterator[str]:
    """With more lines after a formula. Those may be in a string within a script, so several are tried."""
    added = "".join(newline(text) + line for line in formulas)
    for last in list(re.finditer(r"~[^'\"\r\n]*", text))[:_MOST_PLACES][::-1]:
        yield text[: last.end()] + added + text[last.end() :]


def newline(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"
