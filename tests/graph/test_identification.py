"""The user's own adjustment set, instruments and what else to measure."""

import json
import random
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, strategies as st

import dagcheck
from dagcheck.cli import main
from dagcheck.graph.identification import adjustment_of
from tests.support.graph_oracle import Paths, random_graph

ROLES = "x [exposure]; y [outcome]"


def listing(capsys, body, *options):
    assert main([f"dag {{ {ROLES}; {body} }}", *options]) == 0
    return capsys.readouterr().out


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("x <- z -> y; x -> y", "adjust for {z}"),
        ("z [adjusted]; x <- z -> y; x -> y", "{z} is valid"),
        ("m [adjusted]; x -> m -> y", "a mediator, and so blocks part of the effect: m"),
        ("d [adjusted]; x -> y -> d", "an effect of the outcome or of a mediator: d"),
        ("d [adjusted]; x <- a -> c <- b -> y; c -> d", "holding d fixed opens a collider"),
        ("c [adjusted]; x <- a -> c <- b -> y", "Complete it to {a, c} or {b, c}"),
        ("a [adjusted]; x <- a -> y; x <- b -> y", "leaves the path x <- b -> y open"),
        ("z -> x -> y; x <-> y; z <- w -> y", "An instrument in your graph: z given {w}."),
        ("u [latent]; x -> u -> y", "something to test: u (1 statement)"),
        ("x -> y", "measure a cause of x"),
    ],
)
def test_a_listing_says(capsys, body, said):
    assert said in listing(capsys, body)
    assert said.split("<")[0].split(">")[0] in listing(capsys, body, "--html", "-")


def test_a_listing_has_them_as_json(capsys):
    found = json.loads(listing(capsys, "z -> x -> y; x <-> y", "--json", "-"))["adjustment"]
    assert (found["sets"], found["instruments"][0]["instrument"]) == ([], "z")


@given(st.integers(0, 10_000))
def test_the_path_that_is_blamed_is_an_open_one(seed):
    graph, rng = random_graph(seed, density=0.4, bidirected=0.05), random.Random(seed)
    x, y, *names = rng.sample(graph.nodes, 4)
    own = adjustment_of(replace(graph, exposure=(x,), outcome=(y,), adjusted=names)).adjusted
    assert own.valid == (own.problem is None) and own.problem != "unidentified"
    if own.path:
        nodes, arrows, below = own.path[::2], own.path[1::2], Paths(graph).below
        assert (nodes[0], nodes[-1]) == (x, y) and len(set(nodes)) == len(nodes)
        for before, node, after in zip(arrows, nodes[1:], arrows[1:], strict=False):
            assert below[node] & set(names) if ">" in before and "<" in after else node not in names


def test_the_first_stage_is_the_textbook_one_on_even_errors():
    z, u, e, f = np.random.default_rng(0).normal(size=(4, 3000))
    z = 1.0 * (z > 0)
    x = 0.3 * z + u + e
    report = dagcheck.check(f"dag {{ {ROLES}; z -> x -> y; x <-> y }}", {"z": z, "x": x, "y": x + u + f})
    [found], r = report.diagnosis.adjustment.instruments, np.corrcoef(z, x)[0, 1]
    assert found.first_stage_f == pytest.approx(2998 * r**2 / (1 - r**2), rel=0.05)
    assert "first-stage F" in str(report) and "Next" in str(report)


def test_a_set_that_fixes_a_variable_holds_it():
    h, w, e, f = np.random.default_rng(0).normal(size=(4, 500))
    frame = {"h": h, "w": w, "b": h + w, "x": h + w + e, "y": h + w + f}
    graph = f"dag {{ {ROLES}; h [adjusted]; w [adjusted]; {{h w}} -> b -> {{x y}}; x -> y }}"
    assert dagcheck.check(graph, frame).diagnosis.adjustment.adjusted.valid
    assert not dagcheck.check(graph, frame | {"b": h + w + 0.3 * e}).diagnosis.adjustment.adjusted.valid
