"""`help` is enough to use the library, and says what the code does."""

import doctest
import inspect
import re
from importlib.util import find_spec
from typing import get_args

import matplotlib.pyplot as plt
import pytest

import dagcheck
from dagcheck import Session, integrations, simulate
from dagcheck.api.keywords import Correction
from dagcheck.cli import main
from dagcheck.common.validation import CORRECTIONS
from dagcheck.run.options import DESIGN_OPTIONS, OPTIONS, READING_OPTIONS

PUBLIC = {
    f"{module.__name__}.{name}": value
    for module in (dagcheck, integrations, simulate)
    for name in module.__all__
    if callable(value := getattr(module, name))
}
FUNCTIONS = {name: value for name, value in PUBLIC.items() if inspect.isfunction(value)}
TABLE_READERS = [
    dagcheck.check,
    dagcheck.assert_consistent,
    dagcheck.ci_test,
    dagcheck.cci_diagnostics,
    dagcheck.variable_importance,
    dagcheck.conditional_independence_graph,
    Session,
    integrations.dowhy_test,
    integrations.pgmpy_test,
    integrations.causallearn_test,
]
OWN_DEFAULTS = {("cci_diagnostics", "engine"), ("Session.check", "alpha"), ("Session.check", "correction")}


def keywords(function):
    parameters = inspect.signature(function).parameters.values()
    return {p.name: p.default for p in parameters if p.kind is p.KEYWORD_ONLY}


@pytest.mark.parametrize("name", ["dagcheck", *PUBLIC])
def test_every_public_name_has_an_example_that_runs(name, tmp_path, monkeypatch):
    if name.endswith("causallearn_test") and not find_spec("causallearn"):
        pytest.skip("causal-learn is not installed")
    monkeypatch.chdir(tmp_path)
    target = PUBLIC.get(name, dagcheck)
    assert ">>>" in (target.__doc__ or "")
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    for examples in doctest.DocTestFinder(recurse=name in PUBLIC).find(target, name, globs={}):
        runner.run(examples)
    plt.close("all")
    assert runner.failures == 0


@pytest.mark.parametrize("name", FUNCTIONS)
def test_every_parameter_is_explicit_typed_and_explained(name):
    function = FUNCTIONS[name]
    headings = re.findall(r"^(\w+(?:, \w+)*)(?: : .*)?$", inspect.getdoc(function), flags=re.MULTILINE)
    explained = {word for heading in headings for word in heading.split(", ")}
    parameters = inspect.signature(function).parameters.values()
    assert {p.name for p in parameters} - explained == set()
    assert [p.name for p in parameters if p.kind is p.VAR_KEYWORD or p.annotation is p.empty] == []


@pytest.mark.parametrize("function", [*TABLE_READERS, Session.check], ids=lambda f: f.__qualname__)
def test_defaults_are_those_of_the_option_table(function):
    shared = {
        keyword: default
        for keyword, default in keywords(function).items()
        if keyword not in ("copy", "splits") and (function.__qualname__, keyword) not in OWN_DEFAULTS
    }
    assert shared == {keyword: OPTIONS[keyword].default for keyword in shared}
    assert all(f"\n{keyword} : " in function.__doc__ for keyword in keywords(function))


def test_every_option_reaches_the_functions_that_it_concerns():
    assert set(keywords(dagcheck.check)) == set(keywords(dagcheck.assert_consistent)) == set(OPTIONS)
    outputs = {"json", "csv", "html", "dot", "repaired"}
    assert {*keywords(Session), *keywords(Session.check)} ^ set(OPTIONS) == {"copy", *outputs}
    for function in TABLE_READERS:
        assert {option.keyword for option in DESIGN_OPTIONS + READING_OPTIONS} <= set(keywords(function))
    assert get_args(Correction) == CORRECTIONS


def test_every_flag_is_in_the_help_and_the_manual(root, capsys):
    with pytest.raises(SystemExit):
        main(["--help"])
    flags = {option.flag for option in OPTIONS.values()} - {None}
    for text in (capsys.readouterr().out, (root / "docs" / "usage.md").read_text(encoding="utf-8")):
        assert flags <= set(re.findall(r"--[\w-]+", text))


@pytest.mark.parametrize("function", TABLE_READERS, ids=lambda f: f.__name__)
def test_a_misspelt_keyword_gets_a_suggestion(function):
    with pytest.raises(dagcheck.UsageError, match="Did you mean 'tolerance'"):
        function(tolerence=0.1)


def test_an_outcome_prints_on_one_line(chain):
    (outcome,) = dagcheck.check("a -> b -> c", chain).tests
    assert re.fullmatch(r"Outcome\('a _\|\|_ c \| b', status='consistent', effect=.{,45}\)", repr(outcome))
