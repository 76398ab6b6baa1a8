import pytest

from dagcheck.diagnose.repair.background import Constraints, parse_forbidden, parse_order
from dagcheck.errors import UsageError
from dagcheck.graph.graph import Graph

GRAPH = Graph(("a", "age<65", "b", "blood pressure", "c", "x, y"))


@pytest.mark.parametrize("order", ["b, a < c", " a,b<c ", ["a, b", "c"], [("b", "a"), "c"], '"a", b < "c"'])
def test_ways_to_write_an_order(order):
    assert parse_order(order, GRAPH) == (("a", "b"), ("c",))


@pytest.mark.parametrize(
    "order", ['"age<65" < blood pressure < "x, y"', ["age<65", "blood pressure", "x, y"]]
)
def test_awkward_names_in_an_order(order):
    assert parse_order(order, GRAPH) == (("age<65",), ("blood pressure",), ("x, y",))


@pytest.mark.parametrize(
    "forbid", ["a -> b, c <-> a", "b<-a; a<->c", ["a->b", "c <-> a"], [("a", "b"), ("c", "<->", "a")]]
)
def test_ways_to_forbid(forbid):
    assert parse_forbidden(forbid, GRAPH) == (("a", "->", "b"), ("a", "<->", "c"))


def test_a_line_forbids_every_edge():
    assert set(parse_forbidden("b -- a", GRAPH)) == {("a", "->", "b"), ("b", "->", "a"), ("a", "<->", "b")}


def test_nothing_given():
    assert parse_order(None, GRAPH) == parse_forbidden(None, GRAPH) == parse_order((), GRAPH) == ()


@pytest.mark.parametrize(
    ("parse", "value", "message"),
    [
        (parse_order, "a < blood presure", "Did you mean 'blood pressure'"),
        (parse_order, "a < b < a", "a in more than one tier"),
        (parse_order, "a, b, c", "two tiers"),
        (parse_order, 3, "not a node"),
        (parse_order, [1, 2], "not a node"),
        (parse_forbidden, "a b", "Cannot read"),
        (parse_forbidden, "a ->", "Cannot read"),
        (parse_forbidden, [3], "Cannot read"),
        (parse_forbidden, "a -> a", "itself"),
        (parse_forbidden, "a -> d", "'d', which is not a node"),
    ],
)
def test_bad_input_names_its_cause(parse, value, message):
    with pytest.raises(UsageError, match=message):
        parse(value, GRAPH)


def test_time_order_rules_out_only_arrows_into_the_past():
    constraints = Constraints(Graph(("a", "b", "c", "blood pressure")), (("a", "b"), ("c",)), ())
    assert not constraints.permits(("c", "->", "a"))
    for arrow in [("a", "->", "c"), ("b", "->", "a"), ("a", "<->", "c"), ("c", "->", "blood pressure")]:
        assert constraints.permits(arrow)
