"""Guesses at how to add facts to a graph's text: each format's statements, wherever they may go."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from dagcheck.common.quoting import quote
from dagcheck.graph.amend import patterns
from dagcheck.graph.amend.facts import Fact
from dagcheck.graph.amend.patterns import body, name_pattern
from dagcheck.graph.graph import Graph
from dagcheck.graph.traversal import Arrow
from dagcheck.graph.write import (
    SERIAL_ID,
    dagitty_edge,
    dagitty_node,
    dot_edge,
    dot_node,
    dot_role,
    is_dot,
    place,
)


class _Syntax(NamedTuple):
    edge: Callable[[Arrow], str]
    node: Callable[[str, Sequence[str], Sequence[str]], str]  # from its name, roles and other attributes
    role: Callable[[str], str] | None = None  # as an attribute
    end: str = ""


def guesses(graph: Graph, missing: set[Fact]) -> Iterator[str]:
    text = graph.text or ""
    newline = patterns.newline(text)
    # A node that is known by its label is written by its id.
    ids = {name: alias for name, alias in graph.aliases if SERIAL_ID.fullmatch(alias)}
    dagitty = _Syntax(dagitty_edge, dagitty_node, str)
    formulas = _Syntax(partial(formula, graph=graph), lambda node, *_: formula((node, "<->", node), graph))
    for names in ({}, ids, dict(graph.aliases)):
        write = partial(_statements, graph, missing, names)
        if span := body(text):
            # Inside a string of R's, quotes need a backslash.
            for escape in (str, lambda added: added.replace('"', '\\"')):
                marked, lines = write(
                    _Syntax(dot_edge, dot_node, dot_role, ";") if is_dot(text[: span[0]]) else dagitty, escape
                )
                end = span[1] + len(marked) - len(text)
                indent = re.findall(r"\n([ \t]*)\S", marked[span[0] : end]) or ["  "]
                added = "".join(newline + indent[-1] + line for line in lines)
                yield marked[:end].rstrip() + added + newline + marked[end:] if lines else marked
            continue
        before, call, rest = text.partition("dagify(")
        if call:
            yield from _in_dagify(before + call, write(formulas)[1], rest, missing)
        for syntax in (
            formulas,
            dagitty,
            _Syntax(_mermaid, lambda node, *_: f"  {node}"),
            _Syntax(_row, _cell),
        ):
            marked, lines = write(syntax)
            yield marked.rstrip() + "".join(newline + line for line in lines) + newline if lines else marked
        yield from patterns.with_formulas(text, write(formulas)[1])


def _statements(
    graph: Graph,
    missing: set[Fact],
    names: dict[str, str],
    syntax: _Syntax,
    escape: Callable[[str], str] = str,
) -> tuple[str, list[str]]:
    """The text, with new roles in their nodes' own statements, and further statements for all else."""
    text, lines = graph.text or "", []
    edges = [fact[1:] for fact in sorted(missing) if fact[0] == "edge"]
    joined = {end for edge in edges for end in edge[::2]}
    for node in sorted({fact[1] for fact in missing if fact[0] in ("node", "role", "position")}):
        roles = [fact[2] for fact in sorted(missing) if fact[:2] == ("role", node)]
        position = place(next((fact[2] for fact in missing if fact[:2] == ("position", node)), None))
        own = re.compile(
            rf"(?m)(?:^|[;{{])[ \t]*{name_pattern(graph, node)}(?:([ \t]*\[)|(?=[ \t]*(?:;|\r?$)))"
        )
        if syntax.role and (roles or position):
            if found := own.search(text, *(body(text) or (0, len(text)))):
                marks = escape(",".join([*map(syntax.role, roles), *position]))
                text = (
                    text[: found.end()] + (f"{marks}," if found[1] else f" [{marks}]") + text[found.end() :]
                )
                continue
        elif node in joined or ("node", node) not in missing:
            continue
        lines.append(syntax.node(names.get(node, node), roles, position))
    lines += [syntax.edge((names.get(a, a), mark, names.get(b, b))) for a, mark, b in edges]
    return text, [escape(line) + syntax.end for line in lines]


def _in_dagify(opening: str, formulas: Sequence[str], rest: str, missing: set[Fact]) -> Iterator[str]:
    roles: dict[str, list[str]] = {}
    for _, node, role in (fact for fact in sorted(missing) if fact[0] == "role"):
        roles.setdefault(role, []).append(quote(node))
    # R refuses an argument that is given twice.
    new = [
        f"{role} = c({', '.join(nodes)})"
        for role, nodes in roles.items()
        if not re.search(rf"\b{role}\s*=", rest)
    ]
    for arguments in ([*formulas, *new], formulas):
        yield opening + "".join(f"{each}, " for each in arguments) + rest


def formula(edge: Arrow, graph: Graph) -> str:
    a, b = (name if re.fullmatch(r"[^\W\d][\w.]*", name) else f"`{name}`" for name in edge[::2])
    if graph.linear and edge[1] == "->" and edge[0] in graph.latent and edge[2] not in graph.latent:
        return f"{a} =~ {b}"
    return f"{b} ~ {a}" if edge[1] == "->" else f"{a} ~~ {b}"


def _mermaid(edge: Arrow) -> str:
    return f"  {edge[0]} {edge[1].replace('-', '--')} {edge[2]}"


def _row(edge: Arrow) -> str:
    csv.writer(line := io.StringIO(), lineterminator="").writerow(edge[::2])
    return line.getvalue()


def _cell(node: str, *_: object) -> str:
    return _row((node, "->", ""))
