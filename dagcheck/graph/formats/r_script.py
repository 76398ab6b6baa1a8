"""What an R script calls and assigns, and the value of a name where that is plain without running it."""

import math
from collections import defaultdict
from dataclasses import dataclass

from dagcheck.errors import GraphError
from dagcheck.graph.formats.r_syntax import Expression, RToken, arguments, split, statements, tokenize
from dagcheck.graph.limits import check_nesting, check_token_count

_ASSIGNMENTS = ("<-", "<<-", "=")
_PIPES = ("|>", "%>%", "%<>%")


@dataclass(frozen=True)
class Call:
    token: RToken
    arguments: list[tuple[str, Expression]]  # with what is piped in
    assigned_to: str

    @property
    def positional(self) -> list[Expression]:
        return [value for key, value in self.arguments if not key]

    def first(self, *keys: str) -> Expression:
        """The function's first parameter, given under one of these names or by position."""
        given = [value for key, value in self.arguments if key in keys] or self.positional
        if not given:
            raise computed(self.token)
        return given[0]


@dataclass(frozen=True)
class Assignment:
    target: RToken  # a name, or a call such as latents(g)
    value: Expression
    is_conditional: bool
    until: float = math.inf  # where its scope ends


class Script:
    def __init__(self, text: str) -> None:
        self.calls: list[Call] = []
        self.assignments: dict[str, list[Assignment]] = defaultdict(list)
        self.replacements: list[Assignment] = []
        self._steps = 0
        self._read_block(tokenize(text), is_conditional=False)

    def _read_block(self, tokens: Expression, is_conditional: bool) -> None:
        for statement in statements(tokens):
            *targets, value = split(statement, *_ASSIGNMENTS)
            if len(value) > 2 and value[-2].kind in ("->", "->>"):
                targets, value = [*targets, value[-1:]], value[:-2]
            elif len(value) > 2 and value[1].kind == "%<>%":
                targets = [value[:1]]
            is_controlled = is_conditional or statement[0].is_control
            for target in filter(None, targets if value else ()):
                if target[-1].kind == "call":
                    self.replacements.append(Assignment(target[-1], value, is_controlled))
                elif names := [token for token in target if token.kind == "name"]:
                    whole = value if target[-1] is names[-1] else target  # x[i] <- v leaves x unknown
                    self.assignments[names[-1].value].append(Assignment(names[-1], whole, is_controlled))
            name = targets[0][-1].value if targets and targets[0] else ""
            self._find_calls(statement, name, is_controlled or any(token.is_control for token in statement))

    def _find_calls(self, tokens: Expression, name: str, is_conditional: bool) -> None:
        for position, token in enumerate(tokens):
            if token.kind == "{":
                self._read_block(token.inside, is_conditional)
                continue
            given = arguments(token)
            for key, value in given:
                if len(value) > 2 and value[1].kind == "<-":  # summary(fit <- psem(...))
                    self._read_block(value, is_conditional)
                else:
                    self._find_calls(value, key if token.value == "list" and key else name, is_conditional)
            if token.kind != "call":
                continue
            if token.value in ("for", "function"):  # their variables hide earlier ones of the same name
                until = tokens[-1].stop if token.value == "function" else math.inf
                for part in filter(None, split(token.inside, ",")):
                    self.assignments[part[0].value].append(Assignment(part[0], [token], True, until))
            has_placeholder = any(value[0].value in (".", "_") for _, value in given)
            if position > 1 and tokens[position - 1].kind in _PIPES and not has_placeholder:
                given.insert(0, ("", [tokens[position - 2]]))
            self.calls.append(Call(token, given, name))

    def value(self, expression: Expression) -> Expression:
        """The expression, with a name replaced by what was last assigned to it, if that is certain."""
        expression = split(expression, "<-")[-1] or expression  # psem(first <- lm(...))
        while len(expression) == 1:
            token = expression[0]
            if token.kind == "(" and token.inside:
                expression = token.inside
                continue
            assignments = self.assignments.get(token.value, []) if token.kind == "name" else []
            self._steps += 1 + len(assignments)
            check_token_count(self._steps)
            in_scope = [given for given in assignments if token.stop <= given.until]
            last = max((given for given in in_scope if _end(given) < token.stop), key=_end, default=None)
            if last is None or (last.is_conditional and len(in_scope) > 1):
                break
            expression = last.value
        return expression

    def items(self, expression: Expression, depth: int = 0) -> list[tuple[str, Expression]]:
        """The values in c(...) or list(...), with their names. Anything else is one item."""
        check_nesting(depth)
        value = self.value(expression)
        if is_call(value, "c", "list"):
            return [
                (inner or key, item)
                for key, argument in arguments(value[0])
                for inner, item in self.items(argument, depth + 1)
            ]
        return [] if [token.written for token in value[:2]] == ["NULL"] else [("", value)]

    def strings(self, expression: Expression) -> list[RToken]:
        values = [value for _, value in self.items(expression)]
        for value in values:
            if not is_string(value):
                raise computed(value[0])
        return [value[0] for value in values]


def is_call(expression: Expression, *functions: str) -> bool:
    return len(expression) == 1 and expression[0].kind == "call" and expression[0].value in functions


def is_string(expression: Expression) -> bool:
    return len(expression) == 1 and expression[0].kind == "string"


def line_of(token: RToken) -> int:
    return token.text.count("\n", 0, token.start) + 1


def computed(token: RToken) -> GraphError:
    return GraphError(
        f"The graph depends on {token.written[:60]} at line {line_of(token)}, which only running the code "
        "would tell, and dagcheck runs none. Print the finished graph in R, with cat() for a string or a "
        "dagitty object, and give that text. Or write its formulas out."
    )


def _end(assignment: Assignment) -> int:
    return assignment.value[-1].stop
