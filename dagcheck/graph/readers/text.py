"""Tells the text formats apart, by content alone: people save any of them as .txt or .dot."""

import re

from dagcheck.errors import GraphError
from dagcheck.graph.builder import GraphBuilder
from dagcheck.graph.readers import legacy, tables
from dagcheck.graph.readers.dagitty import read_dagitty
from dagcheck.graph.readers.dot import read_dot
from dagcheck.graph.readers.gml import read_gml
from dagcheck.graph.readers.lavaan import read_lavaan
from dagcheck.graph.readers.tokens import COMMENT, NAME
from dagcheck.quoting import QUOTED

_GAP = rf"(?:\s|{COMMENT})*+"
_WRAPPER = re.compile(
    rf"{_GAP}(?:strict\b{_GAP})?(digraph|graph|dag|pdag|mag|pag)\b{_GAP}(?:{NAME}|{QUOTED})?{_GAP}\{{",
    re.IGNORECASE,
)
_GML = re.compile(rf"{_GAP}(?:(?:Creator|Version)\s*+(?:{QUOTED}|\S++){_GAP})*+graph{_GAP}\[", re.IGNORECASE)
# The first edge or formula outside quotes and comments tells bare dagitty from lavaan.
_OPERATOR = re.compile(
    rf"""{COMMENT}|"[^"]*+"|(?P<formula>~)|(?P<edge>->|<-|--|[→←↔{{]|[\u2013\u2014=]>|\s-\s*+>)"""
)


def read_text(text: str, builder: GraphBuilder) -> None:
    text = text.removeprefix("\ufeff").rstrip("\x1a")
    if text.lstrip().startswith("```"):  # copied from Markdown with its fence
        text = re.sub(r"(?m)^ *+```[^\r\n]*+", "", text)
    if not text.strip():
        raise GraphError("The graph is empty.")
    wrapper = _WRAPPER.match(text)
    if wrapper and wrapper[1].lower().endswith("graph"):
        read_dot(text, builder)
    elif wrapper:
        read_dagitty(text, builder, wrapped=True)
    elif legacy.is_tetrad(text):
        legacy.read_tetrad(text, builder)
    elif legacy.is_legacy(text):
        legacy.read_legacy(text, builder)
    else:
        _read_unwrapped(text, builder)


def _read_unwrapped(text: str, builder: GraphBuilder) -> None:
    operator = next((match.lastgroup for match in _OPERATOR.finditer(text) if match.lastgroup), None)
    if _GML.match(text):
        read_gml(text, builder)
    elif operator is None or tables.is_edge_list(text):
        tables.read_table_text(text, builder)
    elif operator == "formula":
        read_lavaan(text, builder)
    else:
        read_dagitty(text, builder, wrapped=False)
