"""Formulas in lavaan's style: `y ~ a + b`, `a ~~ b` and `f =~ x1 + x2`."""

import re
from dataclasses import dataclass
from itertools import product

from dagcheck.errors import GraphError
from dagcheck.graph.builder import GraphBuilder
from dagcheck.graph.readers.tokens import NAME, check_token_count, syntax_error
from dagcheck.quoting import QUOTED, unquote

_TOKEN = re.compile(
    rf"""(?P<skip>[^\S\r\n]++|[\#!][^\r\n]*+)
    |(?P<end>[\r\n;,]|$)
    |(?P<operator>%~~%|~\*~|=\s?~|<~|~~|~|:=|==|<|>|\|)
    |(?P<number>-?(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?(?![\w.]))
    |(?P<call>{NAME}\((?:[^()\n]|\([^()\n]*+\))*+\)|\([-\d.\s]++\))
    |(?P<name>{NAME})
    |(?P<quoted>{QUOTED}|`[^`]*+`)
    |(?P<symbol>.)""",
    re.VERBOSE,
)
# The edge from each name on the left to each on the right. Other operators constrain parameters only.
_MARKS = {"~": "<-", "<~": "<-", "=~": "->", "~~": "<->", "%~~%": "<->"}
_EXAMPLE = "Write one formula on each line, such as y ~ a + b, a ~~ b or f =~ x1 + x2."


@dataclass(frozen=True)
class _Token:
    kind: str
    value: str
    start: int


def read_lavaan(text: str, builder: GraphBuilder) -> None:
    reader = _Reader(text, builder)
    for formula in _formulas(text):
        reader.read(formula)
    reader.finish()


def _formulas(text: str) -> list[list[_Token]]:
    """The tokens of each formula. One goes on over a line break that has a + or an operator beside it."""
    formulas: list[list[_Token]] = [[]]
    ended = False
    for count, match in enumerate(_TOKEN.finditer(text)):
        check_token_count(count)
        kind, value, current = match.lastgroup or "", match[0], formulas[-1]
        if kind == "symbol" and value in "'\"":
            raise syntax_error(text, match.start(), "this quote is never closed", _EXAMPLE)
        if kind == "end":
            ended = bool(current) and current[-1].kind not in ("+", "operator")
        elif kind != "skip":
            if ended and value != "+":
                formulas.append([])
            ended = False
            value = unquote(value) if kind == "quoted" else value.replace(" ", "")
            formulas[-1].append(_Token(value if kind == "symbol" else kind, value, match.start()))
    return [formula for formula in formulas if formula]


def _split(tokens: list[_Token], separator: str) -> list[list[_Token]]:
    parts: list[list[_Token]] = [[]]
    for token in tokens:
        if token.kind == separator:
            parts.append([])
        else:
            parts[-1].append(token)
    return parts


class _Reader:
    def __init__(self, text: str, builder: GraphBuilder) -> None:
        self.text = text
        self.builder = builder
        self.labels: dict[str, _Token] = {}
        self.dependent: set[str] = set()
        self.covaried: set[str] = set()

    def read(self, formula: list[_Token]) -> None:
        operators = [token for token in formula if token.kind == "operator"]
        if len(operators) != 1:
            place = operators[1] if operators else formula[0]
            raise self._error(place, "expected a formula with one ~, ~~ or =~")
        operator = operators[0]
        if operator.value not in _MARKS:
            if any(self.text.startswith(arrow, token.start) for token in formula for arrow in ("->", "<-")):
                raise self._error(operator, "expected a formula, found an arrow")
            return
        left, right = (self._side(side, operator) for side in _split(formula, "operator"))
        mark = _MARKS[operator.value]
        for node in left:
            self.builder.add_node(node, {"latent": ""} if operator.value in ("=~", "<~") else None)
        for a, b in product(left, right):
            self.builder.add_edge(a, mark, b)
            if mark != "<->":
                self.dependent.add(a if mark == "<-" else b)
            elif a != b:
                self.covaried.update((a, b))

    def finish(self) -> None:
        for label, token in self.labels.items():
            if label in self.builder.nodes:
                raise self._error(
                    token,
                    f"{label} is a variable, but before * it would be a coefficient's label",
                    "For an interaction write a + b, which has the same edges. Otherwise rename the label.",
                )
        self.builder.note("Read as labels of coefficients, not as variables", sorted(self.labels))
        roots = self.builder.nodes - self.dependent
        if len(roots) > 1 and roots - self.covaried:
            self.builder.note(
                "Unlike in lavaan's sem(), variables with no cause are independent unless joined by ~~",
                sorted(roots),
            )

    def _side(self, tokens: list[_Token], operator: _Token) -> list[str]:
        return [name for term in _split(tokens, "+") for name in self._term(term, operator)]

    def _term(self, term: list[_Token], operator: _Token) -> list[str]:
        """The variables that a term joins with an edge: none for an intercept or a coefficient fixed at 0."""
        *modifiers, variable = _split(term, "*")
        variable = _split(variable, "?")[-1]  # after a starting value
        if not variable:
            raise self._error(term[-1] if term else operator, "a variable is missing")
        if len(variable) == 1 and variable[0].kind == "number" and variable[0].value in ("0", "1"):
            return []
        names = [self._variable(part, variable[0]) for part in _split(variable, ":")]
        if any([self._fixes_at_zero(modifier, term[0]) for modifier in modifiers]):  # noqa: C419
            for name in names:
                self.builder.add_node(name)
            return []
        return names

    def _variable(self, part: list[_Token], near: _Token) -> str:
        token = self._single(part, near)
        if token.kind not in ("name", "quoted"):
            hint = "Name the column itself. A graph needs no transformations, offsets or random effects."
            raise self._error(token, f"expected a variable, found {token.value!r}", hint)
        return token.value

    def _fixes_at_zero(self, modifier: list[_Token], near: _Token) -> bool:
        token = self._single(modifier, near)
        if token.kind == "name" and token.value != "NA":
            self.labels[token.value] = token
        return re.fullmatch(r"(c?\()?(-?0*+\.?0*+,?)++\)?", token.value) is not None

    def _single(self, part: list[_Token], near: _Token) -> _Token:
        if len(part) != 1:
            hint = "Join terms with +, and put a name with spaces or punctuation in double quotes."
            raise self._error(part[1] if part else near, "expected one variable in this term", hint)
        return part[0]

    def _error(self, token: _Token, problem: str, hint: str = _EXAMPLE) -> GraphError:
        return syntax_error(self.text, token.start, problem, hint)
