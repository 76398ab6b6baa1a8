"""An edited graph as text, in the form in which the user wrote the original.

New edges are added to the user's own text, which keeps its layout and comments. Each way of writing them is
tried, and the first that reads back as the edited graph is taken.
"""

import csv
import io
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial

from dagcheck.errors import DagcheckError
from dagcheck.graph.builder import GraphBuilder
from dagcheck.graph.formats.detect import read_text
from dagcheck.graph.graph import Graph
from dagcheck.graph.write import SERIAL_ID, dagitty_edge, dot_edge

Arrow = tuple[str, str, str]


def amended_text(original: Graph, edited: Graph) -> str:
    """Where no text of the user's kind can say it, as for a reversal in a picture's file, it is dagitty."""
    if original.text is None:
        return edited.to_dagitty()
    text, before, after = original.text, set(original.edges()), set(edited.edges())
    added, written = sorted(after - before), _read(text)
    if written and before <= after:
        wanted = {*written.edges(), *added}
        for attempt in _with_edges(text, added, original):
            if (graph := _read(attempt)) and set(graph.edges()) == wanted and graph.latent == written.latent:
                return attempt
    if re.search(r"(?i)\bdigraph\b", text):
        return edited.to_dot()
    formulas = "".join(f"{_formula(edge)}\n" for edge in edited.edges())
    return formulas if "~" in text and _read(formulas) == edited else edited.to_dagitty()


def _read(text: str) -> Graph | None:
    with suppress(DagcheckError):
        read_text(text, builder := GraphBuilder())
        return builder.build()
    return None


def _with_edges(text: str, edges: Sequence[Arrow], graph: Graph) -> Iterator[str]:
    if not edges:
        yield text
    # A node that is known by its label is written by its id.
    ids = {name: alias for name, alias in graph.aliases if SERIAL_ID.fullmatch(alias)}
    spellings = [
        edges,
        *(
            [(each.get(a, a), mark, each.get(b, b)) for a, mark, b in edges]
            for each in (ids, dict(graph.aliases))
        ),
    ]
    newline = "\r\n" if "\r\n" in text else "\n"
    head, brace, tail = text.rpartition("}")
    inside: list[Callable[[Arrow], str]] = [lambda edge: f"{dot_edge(edge)};", dagitty_edge]
    for spelled in spellings:
        for write in (inside if re.search(r"(?i)\bdigraph\b", head) else inside[1:]) if brace else ():
            yield (
                head.rstrip()
                + "".join(f"{newline}  {write(edge)}" for edge in spelled)
                + newline
                + brace
                + tail
            )
        before, call, rest = text.partition("dagify(")
        if call:
            yield before + call + "".join(f"{_formula(edge)}, " for edge in spelled) + rest
        for write in (
            partial(_formula, factors=graph.latent if graph.linear else ()),
            dagitty_edge,
            _mermaid,
            _row,
        ):
            yield text.rstrip() + "".join(newline + write(edge) for edge in spelled) + newline


def _formula(edge: Arrow, factors: Sequence[str] = ()) -> str:
    a, b = (name if re.fullmatch(r"[^\W\d][\w.]*", name) else f"`{name}`" for name in edge[::2])
    if edge[1] == "->" and edge[0] in factors and edge[2] not in factors:
        return f"{a} =~ {b}"
    return f"{b} ~ {a}" if edge[1] == "->" else f"{a} ~~ {b}"


def _mermaid(edge: Arrow) -> str:
    return f"  {edge[0]} {edge[1].replace('-', '--')} {edge[2]}"


def _row(edge: Arrow) -> str:
    csv.writer(line := io.StringIO(), lineterminator="").writerow(edge[::2])
    return line.getvalue()
