"""Tells the text formats apart, by content alone: people save any of them as .txt or .dot."""

import re

from dagcheck.graph.builder import GraphBuilder
from dagcheck.graph.readers.dagitty import read_dagitty


def read_text(text: str, builder: GraphBuilder) -> None:
    read_dagitty(text, builder, wrapped=bool(re.match(r"\s*(dag|pdag|mag|pag|digraph)\s*\w*\s*\{", text)))
