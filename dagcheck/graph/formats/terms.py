"""The variables in the terms of an R formula: `log(x)`, `a:b`, `(a + b)^2`, `s(x, by = z)`, `(1 | site)`."""

import re

from dagcheck.graph.builder import GraphBuilder
from dagcheck.graph.formats.r_syntax import Expression, RToken, arguments, split
from dagcheck.graph.lags import lagged, split_lag

EXAMPLE = "Write one formula on each line, such as y ~ a + b, a ~~ b or f =~ x1 + x2."
_QUOTE_IT = "Join terms with +, and put a name with spaces or punctuation in double quotes."
_CROSSINGS = ("*", ":", "/", "^", "%in%")
# These take values from other rows, so the result is not the variable in another form.
_OTHER_ROWS = re.compile(r"(?i:.?lag.*|.?lead|.?diff|shift|cum.+|.?roll.+|ave|ar1?|arma|resid(uals)?)|L|d")
_LAGS = ("lag", "L")
_GROUPINGS = ("Error", "cluster", "frailty")
_CONSTANTS = ("TRUE", "FALSE", "NA", "NULL", "Inf", "pi")


class Terms:
    """Reads the terms of one model, and keeps what the user must be told about them."""

    def __init__(self, builder: GraphBuilder) -> None:
        self.builder = builder
        self.transformed: dict[str, None] = {}
        self.groups: dict[tuple[str, ...], None] = {}

    def added(self, side: Expression, near: RToken) -> list[Expression]:
        """The terms of a sum, without those that it subtracts."""
        signed: list[tuple[RToken | None, Expression]] = [(None, [])]
        for token in side:
            if token.kind == "+" or (token.kind == "-" and signed[-1][1]):
                signed.append((token, []))
            elif token.kind == "-":
                signed[-1] = (token, [])
            else:
                signed[-1][1].append(token)
        terms: dict[tuple[str, ...], Expression] = {}
        for sign, term in signed:
            if not term:
                raise near.error("a variable is missing", EXAMPLE)
            key = tuple(token.written for token in term)
            is_coefficient = term[0].kind == "number" and len(term) > 1
            if sign and sign.kind == "-" and not is_coefficient:
                if not terms.pop(key, None) and key not in (("0",), ("1",)) and ":" not in key:
                    raise sign.error("this subtracts a term that was not added", _QUOTE_IT)
            elif len(term) == 1 and term[0].kind == "(" and len(split(term[0].inside, "|", "||")) == 1:
                inner = self.added(term[0].inside, term[0])
                terms.update({tuple(token.written for token in part): part for part in inner})
            else:
                terms[key] = term
        return list(terms.values())

    def variables(self, term: Expression, near: RToken) -> list[str]:
        names = []
        for part in split(term, *_CROSSINGS):
            if len(part) != 1:
                raise (part[1] if part else near).error("expected one variable in this term", _QUOTE_IT)
            names += self._variables_of(part[0])
        return names

    def sum_variables(self, side: Expression, near: RToken) -> list[str]:
        return [name for term in self.added(side, near) for name in self.variables(term, near)]

    def random_effect(self, term: Expression, near: RToken) -> list[str]:
        """Keep the groups of `1 + x | site/tree`, and return the variables whose slopes vary."""
        slopes, groups = [[], *split(term, "|", "||")][-2:]
        self.groups[tuple(self.sum_variables(groups, near))] = None
        return self.sum_variables(slopes, near) if slopes else []

    def finish(self) -> None:
        self.builder.note("Read as the variables inside them", list(self.transformed))
        outer = {group[:-1] for group in self.groups}
        self.builder.groups = [group for group in self.groups if group and group not in outer]
        self.builder.note(
            "Random effects are not nodes. A check groups the rows by them, as --cluster does",
            ["/".join(group) for group in self.builder.groups],
        )

    def _variables_of(self, token: RToken) -> list[str]:
        if token.kind == "number":
            return []
        if token.kind == "string":
            return [token.value]
        if token.kind == "name":
            return [_column(token)]
        if token.kind == "(":
            is_random = len(split(token.inside, "|", "||")) > 1
            return (self.random_effect if is_random else self.sum_variables)(token.inside, token)
        if token.kind != "call":
            raise token.error(f"expected a variable, found {token.value!r}", _QUOTE_IT)
        names = list(dict.fromkeys(_mentioned([token])))
        is_random_smooth = any(key == "bs" and value[0].value == "re" for key, value in arguments(token))
        if token.value in _GROUPINGS or is_random_smooth:
            self.groups[tuple(names)] = None
            return []
        if names and token.value not in _LAGS:
            self.transformed[token.written] = None
        return names


def _mentioned(tokens: Expression) -> list[str]:
    """The variables in ordinary R code. Named arguments are settings, but for those that hold data."""
    names = []
    for token in tokens:
        if token.kind == "call" and token.value in _LAGS:
            names += _lagged(token)
            continue
        if token.kind == "[" or (token.kind == "call" and _OTHER_ROWS.fullmatch(token.value)):
            hint = "Compute it as a column of the table, and name that column."
            raise token.error(f"{token.written[:40]} is not a function of the same row's values", hint)
        if token.kind == "name" and token.value not in _CONSTANTS:
            names.append(_column(token))
        for position, (key, value) in enumerate(arguments(token)):
            is_flag = position > 0 and [part.value for part in value] in (["T"], ["F"])
            if key in ("", "x", "by", "test", "yes", "no") and not is_flag:
                names += _mentioned(value)
    return names


def _lagged(call: RToken) -> list[str]:
    """`lag(x)`, `lag(x, 2)` and `lag(x, 1:3)`, as dplyr and plm mean them."""
    variable, *steps = [value for _, value in arguments(call)] or [[]]
    written = "".join(token.value for part in steps for token in part) or "1"
    if len(steps) > 1 or not (found := re.fullmatch(r"(\d{1,3})L?(?::(\d{1,3})L?)?", written)):
        raise call.error("expected a number of steps back", "Write lag(x), lag(x, 2) or lag(x, 1:3).")
    lags = range(int(found[1]), int(found[2] or found[1]) + 1)
    names = [lagged(name, back + lag) for name, back in map(split_lag, _mentioned(variable)) for lag in lags]
    if not names:
        raise call.error("expected a variable and its lags", "Write lag(x), lag(x, 2) or lag(x, 1:3).")
    return names


def _column(name: RToken) -> str:
    if name.value == ".":
        raise name.error("a dot stands for columns that the formula does not name", "List the variables.")
    return name.value if name.text[name.start] == "`" else name.value.rpartition("$")[2]
