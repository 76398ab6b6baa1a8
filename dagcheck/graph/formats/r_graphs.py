"""Finds the one graph in R code. Nothing is run, so a graph that the code computes is refused."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from dagcheck.common.wording import listed
from dagcheck.errors import GraphError
from dagcheck.graph.builder import GraphBuilder, unknown_node
from dagcheck.graph.formats.lavaan import SEM_OPTIONS, read_formulas, read_lavaan
from dagcheck.graph.formats.r_script import Call, Script, computed, is_call, is_string, line_of
from dagcheck.graph.formats.r_syntax import Expression, RToken, arguments, split, tokenize
from dagcheck.graph.formats.tokens import NAME

TextReader = Callable[[str, GraphBuilder], None]

_OF_TEXT = ("dagitty", "as.dagitty", "dag", "grViz", "mermaid", "DiagrammeR", "model2network", "as.bn")
_OF_MODEL = ("sem", "cfa", "growth", "lavaan", "bsem", "bcfa")
_OF_FORMULAS = ("dagify", "DAG")
_OF_REGRESSIONS = ("psem", "as.psem")
GRAPH_FUNCTIONS = (*_OF_TEXT, *_OF_MODEL, *_OF_FORMULAS, *_OF_REGRESSIONS, "define_model_set")

_ROLE_OF_SETTER = {
    "exposures": "exposure",
    "outcomes": "outcome",
    "latents": "latent",
    "adjustedNodes": "adjusted",
}
_EDITS = re.compile(r"(set|drop|reverse|add|remove|rename)\.(arc|edge|node)s?|setVariableStatus")
_EDITING_SETTERS = ("arcs", "amat", "nodes", "parents", "children", "edges")
# These make another graph if they are given one.
_DERIVING = (
    "update",
    "paste",
    "paste0",
    "sprintf",
    "glue",
    "str_glue",
    "str_c",
    "sub",
    "gsub",
    "str_replace",
)
_FORMULA_LINE = re.compile(rf"(?m)(?:^|;)[ \t]*+{NAME}[ \t]*+(=?)~")
_WRAPPED = re.compile(r"\s*+(?:(?:dag|pdag|mag|digraph)\b[^{\n]*+\{|\[[^\]]++\]\[)")
_MAX_REPEATS = 20
_PSEM_NOTE = "Unlike in psem(), variables with no cause are tested as independent unless joined by %~~%"


@dataclass(frozen=True)
class _Found:
    name: str
    token: RToken
    read: Callable[[GraphBuilder], None]

    def is_at(self, token: RToken) -> bool:
        """Whether the token is this graph, or its name."""
        return token is self.token or (token.kind, token.value) == ("name", self.name)

    def __str__(self) -> str:
        return f"{self.name or self.token.value + '()'} (line {line_of(self.token)})"


def read_r_code(text: str, builder: GraphBuilder, read_text: TextReader) -> None:
    """`read_text` reads a graph that the code holds as a string."""
    finder = _Finder(Script(text), read_text)
    found = finder.graphs()
    if not found:
        raise GraphError(
            "This is code, but no graph is written out in it. dagcheck reads dagitty(), dagify(), grViz(), "
            "psem(), model2network() and lavaan models, and runs nothing. Give the graph as one of these, "
            "as formulas such as y ~ a + b, or as edges such as a -> y."
        )
    if len(found) > 1 and not _are_the_same(found):
        names = listed([str(graph) if at <= 8 else "" for at, graph in enumerate(found)])
        raise GraphError(f"The code has several graphs: {names}. Give only the one to check.")
    finder.refuse_edits(found)
    try:
        found[0].read(builder)
    except GraphError as error:
        raise GraphError(f"In {found[0]}: {error}") from None
    finder.set_roles(found, builder)


def _are_the_same(found: list[_Found]) -> bool:
    graphs = set()
    for graph in found[:_MAX_REPEATS]:
        builder = GraphBuilder()
        try:
            graph.read(builder)
            graphs.add(builder.build())
        except GraphError:
            return False
    return len(graphs) == 1 and len(found) <= _MAX_REPEATS


class _Finder:
    def __init__(self, script: Script, read_text: TextReader) -> None:
        self.script = script
        self.read_text = read_text

    def graphs(self) -> list[_Found]:
        script = self.script
        own = {name for name, given in script.assignments.items() if given[0].value[0].value == "function"}
        functions = set(GRAPH_FUNCTIONS) - own  # sem() is a common name for a standard error
        calls = [call for call in script.calls if call.token.value in functions]
        found = [graph for call in calls for graph in self._graphs_of(call)]
        for setter in script.replacements:
            if setter.target.value == "modelstring":
                found.append(_Found("", setter.target, partial(self._read_string, setter.value)))
        given = [value for call in calls for _, value in call.arguments]
        used = {value[0].start for argument in given for _, value in script.items(argument)}
        strings = [
            _Found(name, assignment.value[0], partial(self._read_string, assignment.value))
            for name, assignments in script.assignments.items()
            for assignment in assignments
            if is_string(assignment.value) and assignment.value[0].start not in used
        ]
        found += [string for string in strings if _is_whole_graph(string.token.value)]
        found = found or [string for string in strings if re.search("~|->|<-", string.token.value)]
        return sorted(found, key=lambda graph: graph.token.start)

    def _graphs_of(self, call: Call) -> list[_Found]:
        function = call.token.value
        if function == "define_model_set":
            common = [value for key, value in call.arguments if key == ".common"]
            return [
                _Found(key, value[0], partial(self._read_formulas, [value, *common]))
                for key, value in call.arguments
                if key != ".common"
            ]
        if function in _OF_TEXT:
            read = self._read_text_call
        elif function in _OF_MODEL:
            read = self._read_model
        else:
            read = self._read_dagify if function in _OF_FORMULAS else self._read_psem
        return [_Found(call.assigned_to, call.token, partial(read, call))]

    def refuse_edits(self, found: list[_Found]) -> None:
        """A graph that the code goes on to change is not the one that is written out."""
        strings = [graph for graph in found if graph.token.kind == "string"]
        for call in self.script.calls:
            function = call.token.value
            derives = function == "update" or (function in _DERIVING and call.assigned_to)
            sources = found if derives else strings if function == "c" else []
            is_given_graph = any(graph.is_at(value[0]) for graph in sources for _, value in call.arguments)
            if is_given_graph or _EDITS.fullmatch(function):
                raise computed(call.token)
        for string in strings:
            for assignment in self.script.assignments[string.name]:
                if not is_string(assignment.value):
                    raise computed(assignment.value[0])
        for setter in self.script.replacements:
            if setter.target.value in _EDITING_SETTERS:
                raise computed(setter.target)

    def set_roles(self, found: list[_Found], builder: GraphBuilder) -> None:
        """`latents(g) <- ...` and its like. Each replaces the nodes that had the role."""
        last = {setter.target.value: setter for setter in self.script.replacements}
        for function, role in _ROLE_OF_SETTER.items():
            if setter := last.get(function):
                subject = [*setter.target.inside, *self.script.value(setter.target.inside)]
                if setter.is_conditional or not any(graph.is_at(t) for graph in found for t in subject):
                    raise computed(setter.target)
                for node in list(builder.nodes):
                    builder.add_node(node, {role: False})
                self._give_role(role, setter.value, builder)

    def _give_role(self, role: str, names: Expression, builder: GraphBuilder) -> None:
        for name in self.script.strings(names):
            if name.value not in builder.nodes:
                raise unknown_node(name.value, builder.nodes)
            builder.add_node(name.value, {role: True})

    def _text(self, *expressions: Expression) -> str:
        return "\n".join(string.value for value in expressions for string in self.script.strings(value))

    def _read_string(self, expression: Expression, builder: GraphBuilder) -> None:
        self.read_text(self._text(expression), builder)

    def _read_text_call(self, call: Call, builder: GraphBuilder) -> None:
        if call.token.value == "dag":  # ggdag's takes the inside of the braces, in pieces
            self.read_text(f"dag {{{self._text(*call.positional)}\n}}", builder)
        else:
            self._read_string(call.first("x", "diagram", "string"), builder)

    def _read_model(self, call: Call, builder: GraphBuilder) -> None:
        options = dict.fromkeys(SEM_OPTIONS, False) if call.token.value == "lavaan" else dict(SEM_OPTIONS)
        for key, argument in call.arguments:
            if (option := key.replace("_", ".")) in options:
                value = self.script.value(argument)
                if len(value) > 1 or value[0].value not in ("TRUE", "T", "FALSE", "F"):
                    raise computed(value[0])
                options[option] = value[0].value.startswith("T")
        constraints = [value for key, value in call.arguments if key == "constraints"]
        read_lavaan(self._text(call.first("model"), *constraints), builder, options)

    def _read_formulas(self, given: list[Expression], builder: GraphBuilder) -> None:
        items = (item for value in given for _, item in self.script.items(value))
        read_formulas([self._formula(item) for item in items], builder)

    def _read_dagify(self, call: Call, builder: GraphBuilder) -> None:
        settings = ("exposure", "outcome", "latent", "labels", "coords", "order")
        self._read_formulas([value for key, value in call.arguments if key not in settings], builder)
        for key, value in call.arguments:
            if key in _ROLE_OF_SETTER.values():
                self._give_role(key, value, builder)
            elif key == "labels":
                for node, label in self.script.items(value):
                    if node in builder.nodes and is_string(label):
                        builder.add_node(node, {"label": " ".join(label[0].value.split())})

    def _read_psem(self, call: Call, builder: GraphBuilder) -> None:
        given = [value for key, value in call.arguments if key not in ("data", "Class")]
        items = [item for value in given[:-1] for _, item in self.script.items(value)]
        # The table may come last, by position. It is known from the regressions that are given it too.
        inner = (value for item in items for _, value in arguments(item[0]))
        tables = {value[0].value for value in inner if len(value) == 1 and value[0].kind == "name"}
        if given and (len(given[-1]) > 1 or given[-1][0].written not in tables):
            items += [item for _, item in self.script.items(given[-1])]
        read_formulas([self._regression(item) for item in items], builder, _PSEM_NOTE)

    def _regression(self, model: Expression) -> Expression:
        """The formula of lm(...) or its like, with an offset and nlme's random effects as further terms."""
        if len(model) > 1 or model[0].kind != "call" or model[0].value in _DERIVING:
            return self._formula(model)
        call = Call(model[0], arguments(model[0]), "")
        formula = list(self._formula(call.first("formula", "fixed", "model", "form")))
        for key, argument in call.arguments:
            if key == "offset":
                formula += _as_term("call", argument)
            elif key in ("random", ""):
                effects = self.script.items(argument)
                for _, value in effects:
                    if value[0].kind == "~" and len(split(value, "|")) > 1:
                        formula += _as_term("(", value[1:])
                if key and (nested := "/".join(f"`{group}`" for group, _ in effects if group)):
                    formula += _as_term("(", tokenize(f"1 | {nested}"))  # list(site = ~1, tree = ~1)
        return formula

    def _formula(self, expression: Expression) -> Expression:
        value = self.script.value(expression)
        if is_call(value, "formula", "as.formula", "bf") and len(given := arguments(value[0])) == 1:
            value = self.script.value(given[0][1])
        if is_string(value):
            value = [token for token in tokenize(value[0].value) if token.kind != "end"] or value
        if len(split(value, "~", "~~", "%~~%")) == 1:
            raise computed(value[0])
        return value


def _as_term(kind: str, inside: Expression) -> Expression:
    """`+ offset(inside)` or `+ (inside)`."""
    span = (inside[0].text, inside[0].start, inside[-1].stop)
    return [RToken("+", "+", *span), RToken(kind, "offset" if kind == "call" else kind, *span, inside)]


def _is_whole_graph(text: str) -> bool:
    """Whether a string that no graph function is given is a graph even so. One regression is not."""
    signs = _FORMULA_LINE.findall(text)
    return len(signs) > 1 or "=" in signs or bool(_WRAPPED.match(text))
