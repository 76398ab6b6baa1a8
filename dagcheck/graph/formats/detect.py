"""Tells the text formats apart, by content alone: people save any of them as .txt or .dot."""

import re
from collections import Counter

from dagcheck.common.quoting import QUOTED
from dagcheck.common.wording import shown
from dagcheck.errors import GraphError
from dagcheck.graph.builder import GraphBuilder
from dagcheck.graph.formats import bnlearn, legacy, pasted, python_pairs, tables
from dagcheck.graph.formats.dagitty import read_dagitty
from dagcheck.graph.formats.dot import read_dot
from dagcheck.graph.formats.foreign import XML_ROOT, refuse_foreign
from dagcheck.graph.formats.gml import read_gml
from dagcheck.graph.formats.graphml import read_graphml
from dagcheck.graph.formats.lavaan import read_lavaan
from dagcheck.graph.formats.mermaid import MERMAID_COMMENT, read_mermaid
from dagcheck.graph.formats.r_graphs import GRAPH_FUNCTIONS, read_r_code
from dagcheck.graph.formats.tokens import COMMENT, NAME, Tokens

_GAP = rf"(?:\s|{COMMENT})*+"
_WRAPPER = re.compile(
    rf"{_GAP}(?:strict\b{_GAP})?(digraph|graph|dag|pdag|mag|pag)\b{_GAP}(?:{NAME}|{QUOTED})?{_GAP}\{{",
    re.IGNORECASE,
)
_GML = re.compile(rf"{_GAP}(?:(?:Creator|Version)\s*+(?:{QUOTED}|\S++){_GAP})*+graph{_GAP}\[", re.IGNORECASE)
_GRAPHML = re.compile(XML_ROOT + r"graphml\b")
_MERMAID = re.compile(
    rf"\s*+(?>---(?s:.*?)\n---)?(?:\s|{MERMAID_COMMENT})*+"
    r"(?:flowchart(?:-elk)?|graph)(?:[ \t]++(?:LR|RL|TB|TD|BT)\b|[ \t]*+[\r\n;])"
)
# Outside quotes and comments: a call that makes a graph, or a line that only a program has.
# `a <- b` and `a <- "b c"` are edges, so an assignment counts only if its value is a call or a graph's text.
_CODE = re.compile(
    rf"""(?P<code>(?<![\w.])(?:{"|".join(map(re.escape, GRAPH_FUNCTIONS))})[ ]?\(
        |^[ \t]*+(?:library|require|list|g?lm|g?lmer|lme)\(
        |^(?:import[ ]\w++(?:\.\w|[ ]as[ ])|from[ ][\w.]++[ ]import[ ])
        |^[ \t]*+[\w.$]++[ \t]*+(?:<<?-|=)\s*+
            (?:[\w.:]++[ ]?\(|[rR]["']|\"\"\"|'''|["'][^"'~>{{\[\n]*+[~>{{\[\n](?<![^-]>)))
    |(?:\#|(?<!\S)(?://|![ ]))[^\r\n]*+|"[^"]*+"|(?<!\w)'[^']*+'""",
    re.VERBOSE | re.MULTILINE,
)
# The first edge or formula outside quotes and comments tells bare dagitty from lavaan.
_OPERATOR = re.compile(
    rf"""{COMMENT}|"[^"]*+"|(?P<formula>~)|(?P<edge>->|<-|--|[→←↔{{]|[\u2013\u2014=]>|\s-\s*+>)"""
)


def read_text(text: str, builder: GraphBuilder) -> None:
    text = text.removeprefix("\ufeff").rstrip("\x1a")
    if not _WRAPPER.match(text):
        text = pasted.without_markdown(text)
    if _is_code(typed := pasted.console_input(text)):
        read_r_code(typed, builder, _read_string)
    elif not _WRAPPER.match(text) and not _MERMAID.match(text) and _is_code(text):
        read_r_code(text, builder, _read_string)
    else:
        _read_graph_text(text, builder)


def _is_code(text: str) -> bool:
    return any(match["code"] for match in _CODE.finditer(text))


def _read_string(text: str, builder: GraphBuilder) -> None:
    """A string in code. No R function takes one as a table."""
    if not re.search(r"[-~{\[]", text) and not legacy.is_legacy(text):
        raise GraphError(f"The string {shown(text)} is not a graph.")
    _read_graph_text(text, builder)


def _read_graph_text(text: str, builder: GraphBuilder) -> None:
    if not text.strip():
        raise GraphError("The graph is empty.")
    wrapper = _WRAPPER.match(text)
    if wrapper and wrapper[1].lower().endswith("graph"):
        read_dot(text, builder)
    elif wrapper:
        read_dagitty(text, builder, wrapped=True)
    elif _GML.match(text):
        read_gml(text, builder)
    elif _GRAPHML.match(text):
        read_graphml(text, builder)
    elif _MERMAID.match(text):
        read_mermaid(text, builder)
    elif legacy.is_tetrad(text):
        legacy.read_tetrad(text, builder)
    elif legacy.is_legacy(text):
        legacy.read_legacy(text, builder)
    elif python_pairs.is_python_pairs(text):
        python_pairs.read_python_pairs(text, builder)
    elif bnlearn.is_model_string(text):
        bnlearn.read_model_string(text, builder)
    else:
        refuse_foreign(text)
        _read_unmarked(text, builder)


def _read_unmarked(text: str, builder: GraphBuilder) -> None:
    """The formats with no mark of their own. Almost any text fits two of them, so their readers are wary."""
    operator = next((match.lastgroup for match in _OPERATOR.finditer(text) if match.lastgroup), None)
    if operator is None or tables.is_edge_list(text):
        tables.read_table_text(text, builder)
    elif operator == "formula":
        read_lavaan(text, builder)
    else:
        read_dagitty(text, builder, wrapped=False)
        _refuse_prose(text)


def _refuse_prose(text: str) -> None:
    """Refuse words that stand side by side and are in no edge, as in a title or a name without quotes."""
    tokens, depth = Tokens(text), 0
    uses: Counter[str] = Counter()
    loose = []
    while tokens.next.kind != "end":
        before, token, after = tokens.previous, tokens.take(), tokens.next
        uses[token.value] += 1
        depth += (token.kind in ("{", "[")) - (token.kind in ("}", "]"))
        if token.kind == "word" and not depth and not {before.kind, after.kind} & {"edge", "[", "="}:
            gaps = [(before, text[before.end : token.start]), (after, text[token.end : after.start])]
            if any(other.kind == "word" and not gap.strip(" \t") for other, gap in gaps):
                loose.append(token)
    for token in loose:
        if uses[token.value] == 1:
            hint = 'Quote a name with spaces, as in "blood pressure". Put a ; around a node with no edges.'
            raise tokens.error(token, f"{token.value!r} is in no edge, so this may not be a graph", hint)
