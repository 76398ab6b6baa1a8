"""The editor without a browser: what it refuses, what it writes, and which checks it runs."""

import os
import signal
import sys
import threading
from dataclasses import dataclass
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, Request, build_opener

import psutil
import pytest

import dagcheck
from dagcheck import read_graph
from dagcheck.cli import main
from tests.support.browser import running_editor

AC = ["a", "->", "c"]


def test_only_its_own_page_is_served(start):
    served = start()
    before, port = served.checked(), urlsplit(served.url).port
    strangers = [
        {"query": ""},
        {"query": "token=wrong"},
        {"query": "token=%C3%A9"},
        {"headers": {"Host": f"other.example:{port}"}},
        {"headers": {"Host": "127.0.0.1:1"}},
        {"headers": {"Origin": "http://other.example"}},
        {"headers": {"Origin": "http://127.0.0.1:1"}},
        {"headers": {"Origin": "null"}},
    ]
    for stranger in strangers:
        for route, command in [
            ("/", None),
            ("/state", None),
            ("/plot/1/forest", None),
            ("/command", {"do": "add", "edge": AC}),
        ]:
            assert served.fetch(route, command, **stranger)[0] == 403
    assert served.checked() == before
    assert served.fetch("/", headers={"Origin": f"http://127.0.0.1:{port}"})[0] == 200
    assert served.fetch("/model.dagitty")[0] == served.fetch("/plot/1/other")[0] == 404


def test_no_value_of_the_table_is_sent(start, table):
    served = start(estimate=True)
    state = served.checked()
    sent = [served.fetch(route) for route in ("/", "/state", "/plot/1/forest", "/plot/1/shape-0")]
    assert "Contradicted" in state["parts"]["report"] and {status for status, _ in sent} == {200}
    text = "".join(body for _, body in sent)
    assert not [value for value in table.to_numpy().ravel() if str(value)[:9] in text]


@pytest.mark.parametrize(
    ("command", "why"),
    [
        ({"do": "add", "edge": ["d", "->", "a"]}, "cycle: a -> b -> c -> d -> a"),
        ({"do": "add", "edge": ["a", "->", "a"]}, "two different nodes"),
        ({"do": "remove", "edge": AC}, "no edge a -> c"),
        ({"do": "text", "text": "dag {\n a -> }"}, "Line 2"),
        ({"do": "text", "text": "model.dagitty"}, "graph"),  # never taken for the name of a file
        ({"do": "role", "node": "a", "role": "text", "on": True}, "no such command"),
        ({"do": "apply", "check": 99, "edit": "plan"}, "earlier graph"),
        ({"do": "add", "edge": 3}, "no such command"),
    ],
)
def test_a_refusal_changes_nothing(start, command, why, monkeypatch):
    served = start()
    monkeypatch.chdir(served.path.parent)
    before = served.checked()
    status, answer = served.fetch("/command", command)
    assert status == 422 and why.lower() in answer.replace("\\u003e", ">").lower()
    assert served.checked() == before


def test_each_report_is_that_of_a_fresh_check(start, table):
    served = start(estimate=True)
    for verb, fields in [
        ("remove", {"edge": ["c", "->", "d"]}),
        ("add node", {"node": "e"}),
        ("add", {"edge": AC}),
    ]:
        served.do(verb, **fields)
        fresh = dagcheck.check(served.checked()["text"], table, estimate=True, n_jobs=1)
        assert repr(served.editor.checker.current.report) == repr(fresh)


def test_save_notices_a_change_and_writes_nothing_else(start):
    served = start()
    served.do("add", edge=AC)
    served.path.write_text(theirs := "a -> b -> c -> d; b -> d\n")
    question = served.do("save")["question"]
    assert "has changed" in question["text"] and served.path.read_text() == theirs
    served.path.write_text(theirs := "a -> b -> c -> d; a -> d\n")
    question = served.do("save", consent=question["consent"])["question"]
    assert question and served.path.read_text() == theirs
    assert served.do("load")["text"] == theirs
    served.do("undo")
    assert not served.do("save", path="elsewhere.txt")["unsaved"]
    assert ("a", "c") in read_graph(served.path).directed
    assert os.listdir(served.path.parent) == [served.path.name]


def test_a_save_that_fails_leaves_the_file_and_the_work(start, monkeypatch):
    served = start()
    before = served.path.read_bytes()
    served.do("add", edge=AC)

    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    assert "No space left" in served.do("save")["refusal"]
    assert served.path.read_bytes() == before and os.listdir(served.path.parent) == [served.path.name]
    assert served.checked()["unsaved"]


def test_a_script_is_not_replaced_without_consent(start):
    served = start(script := 'net <- model2network("[a][b|a][c|b]")\nplot(net)\n', name="net.R")
    served.do("add", edge=["a", "<->", "c"])
    question = served.do("save")["question"]
    assert "whole file" in question["text"] and served.path.read_text() == script
    served.do("save", consent=question["consent"])
    assert read_graph(served.path).bidirected == (("a", "c"),)


def test_roles_that_formulas_cannot_hold_are_used_and_said_to_be_unsaved(start):
    served = start("b ~ a\r\nc ~ b\r\n", name="model.lav")
    served.do("role", node="b", role="exposure", on=True)
    served.do("text", text="b ~ a\nc ~ b + a\n")
    state = served.do("save")
    assert served.path.read_bytes() == b"b ~ a\r\nc ~ b + a\r\n"
    assert "not saved: b (exposure)" in state["parts"]["history"] and state["nodes"][1]["roles"] == [
        "exposure"
    ]


def test_no_click_drops_a_random_effect(start, table):
    served = start("b ~ a + (1|site)\nd ~ c", table.assign(site=table.index // 10), name="model.txt")
    assert "random effects" in served.do("remove node", node="b")["refusal"]


def test_a_graph_that_cannot_be_checked_is_kept(start):
    served = start(estimate=True)
    served.do("text", text="a -> b -> u")
    assert "Not checked" in served.checked()["parts"]["report"]
    served.do("role", node="u", role="latent", on=True)
    report = served.checked()["parts"]["report"]
    assert "Inconclusive" in report and "There is no estimate" in report


def test_the_plan_of_a_series_can_add_a_longer_lag(start, table):
    series = table.assign(
        t=range(len(table)), y=table.a.shift(2) + table.c - table.a - table.b + table.a.shift(1)
    ).dropna()
    served = start('dag { "a[t-1]" -> y; a }', series, time="t")
    state = served.do("apply", check=served.checked()["check"], edit="plan")
    assert state["edges"] == [["a[t-1]", "->", "y"], ["a[t-2]", "->", "y"]]
    assert "Not contradicted" in served.checked()["parts"]["report"]


def test_a_newer_edit_stops_a_long_check(start):
    entered, release, tested = threading.Event(), threading.Event(), []

    @dataclass(frozen=True)
    class Slow(dagcheck.Engine):
        name = "slow"

        def test(self, sample, rng):
            entered.set()
            assert release.wait(60)
            tested.append({each.name for each in sample.x + sample.y + sample.given})
            return dagcheck.CIResult(0.5, 0.0, sample.n)

    served = start("a -> b -> c -> d -> e", engine=Slow())
    assert entered.wait(60)
    assert '"progress":["Testing (slow)",0,6]' in served.fetch("/state")[1]
    served.do("text", text="a -> b <- c")
    release.set()
    assert served.checked()["check"] == 2
    assert len(tested) == 2 and tested[1] == {"a", "c"}


@pytest.mark.parametrize(
    "more", [[], ["data.csv", "--html", "r.html"], ["data.csv", "--compare", "a -> b"], ["none.csv"]]
)
def test_bad_usage_starts_no_server(study, more, capsys):
    assert main(["good.dot", *more, "--edit"]) == 2
    assert not capsys.readouterr().out


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX signals")
def test_the_command_prints_its_address_first_and_listens_only_here(study):
    with running_editor("bad.dot", "data.csv") as (process, url):
        sockets = psutil.Process(process.pid).net_connections()
        assert [each.laddr for each in sockets if each.status == "LISTEN"] == [
            ("127.0.0.1", urlsplit(url).port)
        ]
        command, kind = b'{"do": "text", "text": "a -> d"}', {"Content-Type": "application/json"}
        assert (
            build_opener(ProxyHandler({})).open(Request(url.replace("/?", "/command?"), command, kind)).status
            == 200
        )
        process.send_signal(signal.SIGINT)
        assert "not saved. The graph was:\na -> d" in process.communicate(timeout=30)[1]
        assert process.returncode == 130
