"""Formulas mean what they mean in lavaan and R. The right answer is given in plain dagitty."""

import pytest

from dagcheck.errors import GraphError
from dagcheck.graph.read import read_graph


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("mud ~ rain + I(rain^2)\nslip ~ log(mud)", "rain -> mud -> slip"),
        ("y ~ s(x, k=3, bs='cr') + poly(z, 2, raw = TRUE) + factor(g) + offset(log(n))", "{x z g n} -> y"),
        ("y ~ s(x, by = g) + scale(T, F) + splines::ns(z, df = n)", "{x g T z} -> y"),
        ("y ~ (a + b)^2 - 1", "{a b} -> y"),
        ("y ~ -1 + (a + b + c) - c + log(d)*e + f/g - f:g", "{a b d e f g} -> y"),
        ("log(y + 1) ~ `body mass` + sqrt(`a$b`)", '{"body mass" "a$b"} -> y'),
        ("y ~ x + (1 + w || site)", "{x w} -> y"),
        ("y ~ m + 0*x + k*x", "m -> y; x"),
        ("y ~ m + k*x; k == 0", "m -> y; x"),
        ("y ~ m + k*x + j*w; 0.0 == j; k == j", "m -> y; x; w"),
        ("y ~ c(0, 0)*a + c(0, NA)*b + -0.5*c + (-1)*d + start(0)*e + 0?f", "{b c d e f} -> y; a"),
        ("y ~ k*\n  a +\n  0\n  *b", "a -> y; b"),
        ("y ~ a*b\nb ~ a", "a -> b -> y; a -> y"),
        ("y ~ a*b; z ~ b; y %~~% z", "{a b} -> y; b -> z; y <-> z"),
        ("f =~ a + b + c", "f [u]; f -> {a b c}"),
    ],
)
def test_meaning(text, meaning):
    assert read_graph(text) == read_graph(meaning)


# The covariances in the parameter table of lavaan 0.7.2's sem() that are not fixed at zero.
@pytest.mark.parametrize(
    ("model", "covariances"),
    [
        ("f =~ a + b; g =~ c + d", "fg"),
        ("f =~ a + b; g =~ c + d; g ~~ 0*f", ""),
        ("f =~ a + b; g =~ c + d; h =~ f + g", ""),
        ("f =~ a + b; g =~ c + d; y ~ f + x + w; z ~ g", "fg wx yz"),
        ("f =~ a + b; g =~ c + d; f + g ~ x; z ~ x", "fg fz gz"),
        ("f =~ a + b; f ~ x + w + v; x ~~ w", "wx"),
        ("f =~ a + b; f ~ x + w + v + t; x ~~ x; w ~ 1", "tv"),
        ("f =~ a + b; y ~ f; z ~ f + 0*y", ""),
    ],
)
def test_default_covariances(model, covariances):
    assert read_graph(model).bidirected == tuple(map(tuple, covariances.split()))


def test_added_covariances_are_noted():
    assert "f <-> g" in read_graph("f =~ a + b; g =~ c + d").notes[0]


def test_bare_regressions_get_no_covariances():
    graph = read_graph("reading ~ tutoring + age\nmaths ~ tutoring")
    assert not graph.bidirected
    assert graph.free_in_lavaan == (("age", "tutoring"), ("maths", "reading"))
    assert read_graph("y ~ x; z ~ x; y ~~ 0*z").free_in_lavaan == ()
    assert read_graph("dagify(y ~ x, z ~ x)").free_in_lavaan == ()


def test_the_table_tells_a_label_from_a_variable():
    graph = read_graph("roots ~ feed*water\ncrop ~ feed*roots + k*sun")
    assert graph == read_graph("water -> roots -> crop <- sun") and "feed, k" in graph.notes[0]
    assert graph.given_columns(["roots"]).notes == graph.notes

    settled = graph.given_columns(["feed", "water", "roots", "crop", "sun"])
    written = read_graph("roots ~ feed + water\ncrop ~ feed + roots + k*sun")
    assert (settled, settled.notes, settled.possible_edges) == (written, written.notes, ())
    assert settled.free_in_lavaan == written.free_in_lavaan


@pytest.mark.parametrize(
    "text", ["y ~ k*x; y ~~ z", "f =~ y; y ~ k*x", "y ~ k*x; j := 2*k", "sem('y ~ k*x')"]
)
def test_in_a_lavaan_model_it_is_a_label(text):
    graph = read_graph(text).given_columns(["k", "x", "y"])
    assert "k" not in graph.nodes and "labels of coefficients" in graph.notes[0]


def test_random_effects_point_to_cluster():
    graph = read_graph("y ~ x + (1|site/tree) + (1|year)\nz ~ y + (1|year) + s(plot, bs = 're')")
    assert graph == read_graph("x -> y -> z")
    assert graph.groups == (("site", "tree"), ("year",), ("plot",))
    assert "--cluster does: site/tree, year, plot" in graph.notes[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("mud ~ rain + diff(mud)", "Compute it as a column"),
        ("y ~ log(dplyr::lead(x, 2))", "Compute it as a column"),
        ("y ~ lag(x, -1)", "a number of steps back"),
        ("y ~ I(x[-1])", "Compute it as a column"),
        ("cbind(dead, n - dead) ~ dose", "one variable on the left"),
        ("a*b ~ x", "one variable on the left"),
        ("y ~ covid-19", "double quotes"),
        ("y ~ blood-pressure", "double quotes"),
        ("level: 1\ny ~ x\nlevel: 2\ny ~ z", "graph of its own"),
        ("y ~ height (cm)", "double quotes"),
        ("y ~ 2", "found a number"),
        ("f =~ a + b; y ~ a*f", "rename the label"),
    ],
)
def test_refusals(text, message):
    with pytest.raises(GraphError, match=message):
        read_graph(text)
