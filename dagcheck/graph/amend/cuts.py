"""Guesses at how to take one fact out of a graph's text, the neatest first."""

import re
from collections.abc import Iterator

from dagcheck.graph.amend.additions import formula
from dagcheck.graph.amend.facts import Fact
from dagcheck.graph.amend.patterns import ATTRIBUTES, body, name_pattern, with_formulas
from dagcheck.graph.graph import Graph

_ARROW = r"[ \t]*(?:<?-{1,3}>|<-|-{2,3}|[→←↔])(?:\|[^|\n]*\|)?[ \t]*"
_TILDE = r"[ \t]*(?:=~|<~|~~|~|%~~%)[ \t]*"
_MODIFIER = r"(?:[\w.()-]+[ \t]*\*[ \t]*)?"
_END = r"[ \t]*[;,]?[ \t]*"
_ATTRIBUTE = r"""[ \t]*\w+(?:[ \t]*=[ \t]*(?:\\?"[^"]*"|'[^']*'|[\w.]+))?[ \t]*[,;]?"""


def guesses(graph: Graph, fact: Fact) -> Iterator[str]:
    text, name = graph.text or "", name_pattern(graph, fact[1])
    if fact[0] == "edge":
        yield from _without_edge(text, name, name_pattern(graph, fact[3]))
        if fact[2] == "<->":  # one that lavaan adds by itself
            yield from with_formulas(
                text, [formula((fact[1], "<->", fact[3]), graph).replace(" ~~ ", " ~~ 0*")]
            )
    elif fact[0] == "node":
        yield from _without_node(text, name)
    else:
        yield from _without_attribute(text, name)


def _without_edge(text: str, a: str, b: str) -> Iterator[str]:
    for first, second in ((a, b), (b, a)):
        whole = rf"{first}(?:{_ARROW}|{_TILDE}{_MODIFIER}){second}{ATTRIBUTES}*(?![ \t]*(?:[-<+*~:→←↔]|\|\|))"
        for match in re.finditer(whole + _END, text):
            if not re.search(r"[-<>+~→←↔][ \t]*$", text[: match.start()].rpartition("\n")[2]):
                yield _cut(text, *match.span())
    lines = [line for line in re.finditer(r".+", text) if re.search(a, line[0]) and re.search(b, line[0])]
    for line in lines:  # a chain is parted at one arrow
        for arrow in re.compile(_ARROW).finditer(text, *line.span()):
            yield f"{text[: arrow.start()]}; {text[arrow.end() :]}"
    terms = [match for name in (a, b) for match in _terms(text, name)]
    for term in sorted(
        terms, key=lambda term: not any(each.start() <= term.start() < each.end() for each in lines)
    ):
        yield _cut(text, *term.span())
    for line in lines:  # a row of an edge list
        if not re.search(r"[(){}#~]|//", line[0]):
            yield _cut(text, *line.span())


def _terms(text: str, name: str) -> Iterator[re.Match[str]]:
    """The node as one term of a sum, or as one of a group in braces."""
    term = rf"{_MODIFIER}(?:{name}|\w+\([ \t]*{name}[^()\n]*\))"
    yield from re.finditer(rf"\s*\+\s*{term}(?![ \t]*[*:])", text)
    yield from re.finditer(rf"{term}\s*\+\s*", text)
    for group in re.finditer(r"\{[^{}<>\[\]-]*\}", text):
        yield from re.compile(name + _END).finditer(text, *group.span())


def _without_node(text: str, name: str) -> Iterator[str]:
    """It has no edges left, but several statements may still name it."""
    start, end = body(text) or (0, len(text))
    idle = rf"{name}(?:{ATTRIBUTES}*|{_TILDE}(?:1|{_MODIFIER}{name}|0\*[\w.]+))|[\w.]+{_TILDE}0\*{name}"
    alone = rf"(?:{idle})(?=[ \t]*(?:[;,}}\r\n#]|//|$)|[ \t]+[\w\"])"
    for pattern in (rf"(?m)(?:^|(?<=[;,{{]))[ \t]*({alone}{_END})", rf"({alone}{_END})"):
        shorter = text
        for match in reversed(list(re.compile(pattern).finditer(text, start, end))):
            shorter = _cut(shorter, *match.span(1))
        yield shorter


def _without_attribute(text: str, name: str) -> Iterator[str]:
    for marks in re.finditer(rf"{name}({ATTRIBUTES})", text):
        items = list(re.compile(_ATTRIBUTE).finditer(text, *marks.span(1)))
        for item in items:
            start, end = item.span() if len(items) > 1 else marks.span(1)
            yield (text[:start].rstrip(",; ") if item is items[-1] else text[:start]) + text[end:].lstrip(
                " " if item is items[0] and len(items) > 1 else ""
            )
    for argument in re.finditer(rf",\s*\w+\s*=\s*(?:{name}|c\({name}\))", text):  # of dagify
        yield _cut(text, *argument.span())


def _cut(text: str, start: int, end: int) -> str:
    """A line that is left blank goes too."""
    head, newline, before = text[:start].rpartition("\n")
    after, _, tail = text[end:].partition("\n")
    if before.strip() or after.strip():
        joined = text[:start] + text[end:]
        # The last argument of a call leaves a comma behind.
        return text[:start].rstrip(", \t\r\n") + text[end:] if re.match(r"\s*\)", text[end:]) else joined
    return head + newline + tail
