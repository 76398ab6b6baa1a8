"""Mermaid flowcharts: `flowchart LR; a[Rain] --> b & c -.-> d`."""

import re
from itertools import product

from dagcheck.graph.builder import GraphBuilder
from dagcheck.graph.formats.diagram import Attributes, Diagram, shown_text
from dagcheck.graph.formats.tokens import NAME, syntax_error
from dagcheck.graph.limits import check_token_count

_HINT = (
    "A flowchart looks like flowchart LR; a[Rain] --> b & c. Links are -->, <-->, --- and ~~~, solid, dotted "
    'or thick, and a label with brackets needs quotes: a["Rain (mm)"].'
)
_ID = rf"(?:{NAME}|-(?![-.>]))++"
_STRING = r'"[^"]*+"'
MERMAID_COMMENT = r"%%\{(?s:.*?)(?:\}%%|\Z)|%%[^\r\n]*+"
_GAP = rf"(?:[\s;]|{MERMAID_COMMENT}|(?:```|~~~(?=\w*+[ \t]*+(?:[\r\n]|\Z)))[^\r\n]*+)*+"
_END = r"[ \t]*+(?=[;\r\n]|%%|\Z)"
_HEADER = (
    rf"{_GAP}(?:---(?s:.*?)[\r\n][ \t]*+---)?{_GAP}"
    r"(?i:flowchart(?:-elk)?|graph)\b(?:[ \t]++(?:TB|TD|BT|RL|LR|BR|[<>^v])(?!\w))?"
)
# The rest of a line that is not about nodes. It stops at a link, so that no edge is skipped unseen.
_REST = rf'(?:{_STRING}|(?!-->|---|==>|-\.-|%%)[^;\r\n"])*+'
_STYLING = (
    rf"(?:classDef|class|style|linkStyle|click)[ \t]++(?=\w){_REST}|direction[ \t]++[A-Z]{{2}}"
    r"|acc(?:Title|Descr)[ \t]*+:[^\r\n]*+|accDescr\s*+\{[^}]*+\}"
)
_BRACKETS = "((( ))) (( )) ([ ]) (- -) ( ) [[ ]] [( )] [/ /] [/ \\] [\\ \\] [\\ /] [ ] {{ }} { } > ]".split()  # noqa: SIM905
_SHAPE = "|".join(
    rf'{re.escape(opening)}([ \t]*+{_STRING}[ \t]*+|[^][(){{}}"]*?){re.escape(closing)}'
    for opening, closing in zip(_BRACKETS[::2], _BRACKETS[1::2], strict=True)
)
_POINT_SHAPES = ("junction", "f-circ", "filled-circle", "sm-circ", "small-circle", "start", "fork", "join")
# Each kind of line, with the text that may stand inside it.
_LINES = (
    rf'(?:--(?![->xo])(?:{_STRING}|(?!--)[^\r\n"])++)?-{{2,}}[->xo]',
    rf'(?:==(?![=>xo])(?:{_STRING}|(?!==)[^\r\n"])++)?={{2,}}[=>xo]',
    rf'(?:-\.(?![-.])(?:{_STRING}|(?!\.++-)[^\r\n".]|\.++(?!-))++)?-?\.++-[>xo]?',
    "~{3,}",
)
_LINK = rf'\s*+(?:(?P<id>\w++)@)?(?P<link><?(?:{"|".join(_LINES)}))\s*+(?:\|(?:{_STRING}|[^|"\r\n])*+\|\s*+)?'


def read_mermaid(text: str, builder: GraphBuilder) -> None:
    builder.named_by_labels = True
    # Mermaid's ~~~ could also be Markdown's closing fence, which links to nothing.
    chart = _Flowchart(re.sub(r"[\r\n]~~~\s*+\Z", "", text))
    chart.read()
    chart.diagram.add_to(builder)


class _Flowchart:
    def __init__(self, text: str) -> None:
        self.text = text
        self.position = self.count = 0
        self.diagram = Diagram()
        self.not_nodes: set[str] = set()  # the ids of subgraphs and of links
        self.linked: dict[str, int] = {}  # where each end of a visible link was first seen

    def read(self) -> None:
        self._expect(_HEADER, "flowchart or graph")
        subgraphs = []
        while self._accept(_GAP) and self.position < len(self.text):
            if subgraph := self._accept(rf"subgraph\b[ \t]*+({_ID}(?=[ \t]*+\[|{_END}))?{_REST}"):
                subgraphs.append(subgraph.start())
                self.not_nodes.add(subgraph[1])
            elif end := self._accept(rf"end{_END}"):
                if not subgraphs:
                    raise syntax_error(self.text, end.start(), "this end has no subgraph", "Remove it.")
                subgraphs.pop()
            elif not self._accept(_STYLING):
                self._chain()
            self._expect(_END, "a link or the end of the line")
        if subgraphs:
            raise syntax_error(self.text, subgraphs[-1], "this subgraph is never closed", "Add its `end`.")
        for name in sorted(self.not_nodes & self.diagram.nodes.keys()):
            if name in self.linked:
                hint = "Arrow the nodes inside it instead, as in a & b --> c."
                raise syntax_error(self.text, self.linked[name], f"this links the subgraph {name}", hint)
            del self.diagram.nodes[name]

    def _chain(self) -> None:
        tails = self._nodes()
        while link := self._accept(_LINK):
            line, position = link["link"], link.start("link")
            if line[-1] in "xo" or (line[0] == "<" and line[-1] != ">"):
                hint = "Write -->, <--> or ---, with a space before a node whose name starts with o or x."
                raise syntax_error(self.text, position, "the ends of this link have no causal meaning", hint)
            mark = "<->" if line[0] == "<" else "->" if line[-1] == ">" else "--"
            self.not_nodes.add(link["id"])
            heads = self._nodes()
            for a, b in product(tails, heads):
                self.diagram.add_edge(a, mark, b, {"style": "invis"} if line[-1] == "~" else {})
            if line[-1] != "~":
                for node in tails + heads:
                    self.linked.setdefault(node, position)
            tails = heads

    def _nodes(self) -> list[str]:
        nodes = [self._node()]
        while self._accept(r"[ \t]++&[ \t]++"):
            nodes.append(self._node())
        return nodes

    def _node(self) -> str:
        name = self._expect(_ID, "a node")[0]
        self.diagram.add_node(name, {})
        attributes = self.diagram.nodes[name]
        if shape := self._accept(_SHAPE):
            attributes.update(_labelled(shape[shape.lastindex or 0]))
        self._accept(rf":::{_ID}")
        if self._accept(r"@\{"):
            while not self._accept(r"[\s,]*+\}"):
                value = rf"""{_STRING}|'[^']*+'|[^,}}\r\n]++"""
                setting = self._expect(rf"[\s,]*+(\w++)[ \t]*+:[ \t]*+({value})", "a setting or }")
                if setting[1] == "label":
                    attributes.update(_labelled(setting[2].strip().strip("'")))
                elif setting[1] == "shape" and setting[2].strip("\"' ") in _POINT_SHAPES:
                    attributes["shape"] = "point"
        return name

    def _accept(self, pattern: str) -> re.Match[str] | None:
        match = re.compile(pattern).match(self.text, self.position)
        if match and match[0]:
            self.position, self.count = match.end(), self.count + 1
            check_token_count(self.count)
        return match

    def _expect(self, pattern: str, expected: str) -> re.Match[str]:
        if match := self._accept(pattern):
            return match
        self._accept(r"[ \t]++")
        raise syntax_error(self.text, self.position, f"expected {expected}", _HINT)


def _labelled(written: str) -> Attributes:
    """A label as the words that Mermaid would show. A node that shows nothing is a point of the drawing."""
    text = written.strip().strip('"')
    if text.startswith("`"):  # Markdown
        text = re.sub(r"[`*]|\b_|_\b", "", text)
    text = re.sub(r"(?<!&)#(\d{1,7};)|#([a-zA-Z]++;)", lambda code: f"&{code[2] or '#' + code[1]}", text)
    label = shown_text(re.sub(r"\bfa[a-z]?:fa-[\w-]++|\\n", " ", text))
    return {"label": label} if shown_text(text) else {"label": "", "shape": "point"}
