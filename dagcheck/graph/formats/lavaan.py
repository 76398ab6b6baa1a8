"""Formulas, as lavaan and R write them: `y ~ a + b`, `a ~~ b` and `f =~ x1 + x2`."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from itertools import combinations, product

from dagcheck.graph.builder import GraphBuilder
from dagcheck.graph.formats.r_syntax import Expression, RToken, split, statements, tokenize
from dagcheck.graph.formats.terms import EXAMPLE, Terms
from dagcheck.graph.graph import LABELS_NOTE, ROOTS_NOTE, Edge
from dagcheck.graph.limits import check_edge_count

# The edge from each name on the left to each on the right. Other operators constrain parameters only.
_MARKS = {"~": "<-", "<~": "<-", "=~": "->", "~~": "<->", "%~~%": "<->"}
_OPERATORS = (*_MARKS, "~*~", ":=", "==", "<", ">", "<=", ">=", "|")
_MODIFIERS = ("c", "start", "label", "equal", "lower", "upper", "prior", "efa", "rv")
# The options of lavaan that decide which covariances it adds, as sem() and cfa() set them.
SEM_OPTIONS = {
    **{"auto.cov.lv.x": True, "auto.cov.y": True, "auto.cov.x": False},
    **{"orthogonal": False, "orthogonal.x": False, "orthogonal.y": False},
}

_Parameter = tuple[str, str, str]  # left, operator, right
_ZERO = 0


def read_lavaan(text: str, builder: GraphBuilder, options: Mapping[str, bool] | None = None) -> None:
    """Read a model. `options` are those of the lavaan function that it is given to, if there is one."""
    tokens = tokenize(text, lavaan=True)
    formulas = [f for part in split(tokens, ",") for f in statements(part, leading=("+", "*"))]
    operators = {token.kind for token in tokens}.intersection(_OPERATORS)
    builder.linear |= "=~" in operators
    if options is None and "=~" in operators:
        options = SEM_OPTIONS
    model = _Model(builder, has_labels="%~~%" not in operators)
    model.read(formulas)
    model.settle_labels(is_lavaan=options is not None, may_be_columns=operators == {"~"})
    model.add_edges()
    if options is not None:
        model.add_covariances(options)
    else:
        builder.free_in_lavaan.extend(model.default_covariances(SEM_OPTIONS))
        model.note_roots(ROOTS_NOTE)


def read_formulas(formulas: Iterable[Expression], builder: GraphBuilder, roots_note: str = "") -> None:
    """Read R's own formulas, in which `a*b` is an interaction and only written edges count."""
    model = _Model(builder, has_labels=False)
    model.read(formulas)
    model.add_edges()
    if roots_note:
        model.note_roots(roots_note)


class _Model:
    def __init__(self, builder: GraphBuilder, *, has_labels: bool) -> None:
        self.builder = builder
        self.has_labels = has_labels
        self.terms = Terms(builder)
        self.parameters: list[_Parameter] = []
        self.labels: list[tuple[RToken, _Parameter]] = []
        self.with_intercept: set[str] = set()
        # Parameters, labels and zero, each with those that the model says are equal to it.
        self.equal: dict[Hashable, list[Hashable]] = defaultdict(list)

    def read(self, formulas: Iterable[Expression]) -> None:
        for formula in formulas:
            operators = [token for token in formula if token.kind in _OPERATORS]
            if not operators and formula[0].value in ("level", "group", "block"):
                raise formula[0].error("each level or group has a graph of its own", "Give just one of them.")
            if len(operators) != 1:
                place = operators[1] if operators else formula[0]
                raise place.error("expected a formula with one ~, ~~ or =~", EXAMPLE)
            left, right = split(formula, *_OPERATORS)
            if operators[0].kind in _MARKS:
                self._read_relation(left, operators[0], right)
            elif operators[0].kind in ("==", ":=") and len(left) == len(right) == 1:
                self._equate(*(_ZERO if _is_zero(side) else side[0].value for side in (left, right)))
        self.terms.finish()

    def _read_relation(self, left: Expression, operator: RToken, right: Expression) -> None:
        targets = [self._target(term, operator) for term in self.terms.added(left, operator)]
        for target in targets:
            self.builder.add_node(target, {"latent": True} if operator.kind in ("=~", "<~") else None)
        for term in self.terms.added(right, operator):
            modifiers, names = self._term(term, operator)
            if not names:
                if term[-1].kind == "number" and term[-1].value not in ("0", "1"):
                    raise term[-1].error("expected a variable, found a number", EXAMPLE)
                self.with_intercept.update(targets)
            for target, name in product(targets, names):
                self.builder.add_node(name)
                self._add_parameter((target, operator.kind, name), modifiers)

    def _add_parameter(self, parameter: _Parameter, modifiers: list[RToken]) -> None:
        self.parameters.append(parameter)
        for modifier in modifiers:
            if _is_zero([modifier]):
                self._equate(parameter, _ZERO)
            elif modifier.kind in ("name", "string") and modifier.value != "NA":
                self._equate(parameter, modifier.value)
                self.labels.append((modifier, parameter))
        check_edge_count(max(len(self.parameters), len(self.labels)))

    def _target(self, term: Expression, operator: RToken) -> str:
        names = set(self._term(term, operator)[1])
        if len(names) != 1 or len(split(term, "*")) > 1 + (term[0].value == "efa"):
            hint = "Name one column of the table, or join several outcomes with +."
            raise term[0].error("expected one variable on the left", hint)
        return names.pop()

    def _term(self, term: Expression, operator: RToken) -> tuple[list[RToken], list[str]]:
        """What stands before each * as a label or a value of the coefficient, and the variables."""
        if not self.has_labels:
            return [], self.terms.variables(term, operator)
        *factors, last = split(split(term, "?")[-1], "*")  # a starting value stands before ?
        modifiers, names = [], self.terms.variables(last, operator)
        for factor in factors:
            if len(factor) == 1 and _is_modifier(factor[0]):
                modifiers += factor
            else:
                names += self.terms.variables(factor, operator)
        return modifiers, names

    def _equate(self, a: Hashable, b: Hashable) -> None:
        self.equal[a].append(b)
        self.equal[b].append(a)

    def _fixed_at_zero(self) -> set[Hashable]:
        found: set[Hashable] = set()
        newest: set[Hashable] = {_ZERO}
        while newest:
            found |= newest
            newest = {other for item in newest for other in self.equal[item]} - found
        return found

    def settle_labels(self, *, is_lavaan: bool, may_be_columns: bool) -> None:
        """Decide what `a` is in `y ~ a*b`: a label to lavaan, but a variable to R."""
        labels, zero = set(), self._fixed_at_zero()
        for token, parameter in self.labels:
            target, operator, _ = parameter
            if token.value not in self.builder.nodes:
                labels.add(token.value)
                if may_be_columns and not is_lavaan and parameter not in zero:
                    self.builder.possible_edges.add((token.value, target))
            elif is_lavaan or operator != "~":
                raise token.error(
                    f"{token.value} is a variable, but before * it is a coefficient's label",
                    "For an interaction write a + b, which has the same edges. Otherwise rename the label.",
                )
            else:
                self.parameters.append((target, "~", token.value))
        self.builder.note(LABELS_NOTE, sorted(labels))

    def add_edges(self) -> None:
        zero = self._fixed_at_zero()
        for left, operator, right in self.parameters:
            if (left, operator, right) not in zero:
                self.builder.add_edge(left, _MARKS[operator], right)

    def _sides(self, *operators: str) -> tuple[set[str], set[str]]:
        chosen = [parameter for parameter in self.parameters if parameter[1] in operators]
        return {left for left, _, _ in chosen}, {right for _, _, right in chosen}

    def default_covariances(self, options: Mapping[str, bool]) -> Iterator[Edge]:
        """The pairs that lavaan lets covary unasked. A parameter fixed at zero still gives a role."""
        factors, indicators = self._sides("=~")
        composites, parts = self._sides("<~")
        outcomes, predictors = self._sides("~")
        latent = factors | composites
        # An observed predictor with a variance, covariance or intercept of its own is no longer exogenous.
        modelled = self.with_intercept.union(*self._sides("~~"))
        covariates = (predictors | parts) - latent - indicators - outcomes - modelled
        first_factors = latent - indicators - outcomes
        last_outcomes = outcomes - indicators - predictors - parts
        written = {frozenset((a, b)) for a, operator, b in self.parameters if _MARKS[operator] == "<->"}

        def pairs(names: set[str], *, orthogonal: bool = False) -> Iterator[Edge]:
            for pair in combinations(sorted(names), 2):
                if frozenset(pair) not in written and not (orthogonal and latent.issuperset(pair)):
                    yield pair

        orthogonal_x = options["orthogonal"] or options["orthogonal.x"]
        if options["auto.cov.x"]:
            yield from pairs(covariates | first_factors, orthogonal=orthogonal_x)
        else:
            yield from pairs(covariates)
            yield from pairs(first_factors if options["auto.cov.lv.x"] else set(), orthogonal=orthogonal_x)
        if options["auto.cov.y"]:
            yield from pairs(last_outcomes, orthogonal=options["orthogonal"] or options["orthogonal.y"])

    def add_covariances(self, options: Mapping[str, bool]) -> None:
        added = []
        for a, b in self.default_covariances(options):
            self.builder.add_edge(a, "<->", b)
            added.append(f"{a} <-> {b}")
        self.builder.note("Added, as lavaan lets these covary unless the model says a ~~ 0*b", added)

    def note_roots(self, message: str) -> None:
        roots = self.builder.nodes - self._sides("~", "<~")[0]
        if len(roots) > 1 and roots.difference(*self._sides("~~", "%~~%")):
            self.builder.note(message, sorted(roots))


def _is_modifier(token: RToken) -> bool:
    if token.kind == "(":
        return all(part.kind in ("number", "-") for part in token.inside)
    return token.kind in ("name", "string", "number") or (token.kind == "call" and token.value in _MODIFIERS)


def _is_zero(tokens: Expression) -> bool:
    """Whether this is 0, or 0 in every group: c(0, 0)."""
    token = tokens[-1]
    if token.kind == "(" or (token.kind, token.value) == ("call", "c"):
        return all(0 < len(part) <= 2 and _is_zero(part) for part in split(token.inside, ","))
    return token.kind == "number" and float(token.value.removesuffix("L")) == 0
