import json
import os
import stat
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import dagcheck
from dagcheck.cli import main
from dagcheck.cli.arguments import parse_arguments

COMMAND = [sys.executable, "-m", "dagcheck"]
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX files")


@pytest.fixture
def run(study, capfd):
    def run(*arguments):
        return main(arguments), *capfd.readouterr()

    return run


@pytest.fixture
def no_tests(monkeypatch):
    monkeypatch.setattr(dagcheck.GCM, "screen", lambda *_: pytest.fail("a test ran"))


@pytest.mark.parametrize(
    ("arguments", "status", "opening"),
    [
        (["good.dot", "data.csv"], 0, "Not contradicted"),
        (["bad.dot", "--engine", "linear", "data.csv"], 1, "Contradicted"),
        (["a -> b", "data.csv"], 3, "Inconclusive"),
        (["good.dot"], 0, "Your graph implies 3"),
    ],
)
def test_exit_status(run, arguments, status, opening):
    code, out, err = run(*arguments)
    assert (code, err) == (status, "")
    assert out.startswith(opening)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "MODEL"),
        (["nowhere.dot"], "nowhere.dot"),
        (["good.dot", "nowhere.csv"], "nowhere.csv"),
        (["good.dot", "data.csv", "extra.csv"], "extra.csv"),
        (["good.dot", "data.csv", "--tolerence", "0.1"], "Did you mean '--tolerance'?"),
        (["good.dot", "data.csv", "--alpha", "five"], "five"),
        (["good.dot", "data.csv", "--type", "a"], "COLUMN=KIND"),
        (["good.dot", "data.csv", "--type", "a=count", "--type", "a=nominal"], "two values"),
        (["good.dot", "data.csv", "--latent", "u"], "'u'"),
        (["good.dot", "--tolerance", "0.1"], "needs a table"),
        (["-", "data.csv"], "standard input"),
        (["a -> b -> a"], "a -> b -> a"),
    ],
)
def test_bad_input_gets_a_short_message_and_status_2(run, arguments, cause):
    code, out, err = run(*arguments)
    assert (code, out) == (2, "")
    assert cause in err
    assert "Traceback" not in err


def test_a_crash_is_never_a_verdict(run, monkeypatch):
    monkeypatch.setattr(dagcheck.GCM, "screen", lambda *_: 1 / 0)
    code, out, err = run("good.dot", "data.csv")
    assert (code, out) == (4, "")
    assert "ZeroDivisionError" in err


def test_users_text_cannot_act_on_the_terminal(run):
    _, _, err = run("good.dot", "--json", "\x1b[2J\x9b\r/out.json")
    assert "\\x1b[2J\\x9b\\r" in err


def test_options_reach_the_check(run):
    options = "--engine linear,gcm --alpha 0.01 --correction by --seed 7 --jobs 1 --statements all-minimal"
    more = [
        "--exposure",
        "a, b",
        "--outcome",
        "d",
        "--order",
        "a < d",
        "--forbid",
        "d -> c",
        "--relabel",
        "3",
    ]
    _, out, _ = run("good.dot", "data.csv", *options.split(), *more, "--type", "a=continuous", "--json", "-")
    expected = dagcheck.check(
        "good.dot",
        "data.csv",
        engine=["linear", "gcm"],
        alpha=0.01,
        correction="by",
        rng=7,
        statements="all-minimal",
        exposure=["a", "b"],
        outcome="d",
        order="a < d",
        forbid="d -> c",
        relabel=3,
        type={"a": "continuous"},
    )
    assert out == expected.to_json()


def test_types_may_be_listed_and_their_names_may_hold_commas():
    parsed = parse_arguments(
        ["m", "d", "--type", "a=nominal, weight, kg=continuous", "--type", "x=low<mid, or so<=5"]
    )
    assert parsed["type"] == {"a": "nominal", "weight, kg": "continuous", "x": "low<mid, or so<=5"}


def test_a_name_with_a_comma_can_be_listed_in_quotes(run):
    graph = 'dag { "weight, kg" -> b -> c -> d }'
    _, out, _ = run(graph, "--latent", '"weight, kg", b', "--dot", "-")
    assert dagcheck.read_graph(out).latent == ("b", "weight, kg")


def test_a_listing_says_whether_a_named_statement_is_implied(run):
    _, out, _ = run("good.dot", "--test", "a _||_ c | b", "--test", "a _||_ c", "--json", "-")
    assert [statement["implied"] for statement in json.loads(out)["implications"]] == [True, False]


@pytest.mark.parametrize("inputs", [["good.dot"], ["good.dot", "data.csv"]])
def test_every_report_is_written_beside_the_summary(run, study, inputs):
    before = set(os.listdir())
    code, out, _ = run(*inputs, *(f"--{form}=out.{form}" for form in ("json", "csv", "html", "dot")))
    assert (code, bool(out)) == (0, True)
    assert set(os.listdir()) - before == {"out.json", "out.csv", "out.html", "out.dot"}
    assert json.loads(Path("out.json").read_text())["format"] == 1
    assert dagcheck.read_graph("out.dot") == dagcheck.read_graph("good.dot")
    assert run(*inputs, "--csv", "out.csv")[0] == 0


@posix
@pytest.mark.parametrize(
    ("outputs", "cause"),
    [
        (["--csv", "./data.csv"], "the table"),
        (["--csv", "soft.csv"], "the table"),
        (["--csv", "hard.csv"], "the table"),
        (["--dot", "good.dot"], "the graph"),
        (["--json", "out", "--csv", "./out"], "the --json report"),
        (["--json", "-", "--csv", "-"], "the --json report"),
        (["--json", "nowhere/out.json"], "does not exist"),
        (["--json", "data.csv/out.json"], "Not a directory"),
        (["--json", "."], "folder"),
        (["--json", "new/"], "folder"),
        (["--json", ""], "empty"),
        (["--json", "x" * 300], "too long"),
    ],
)
def test_an_unsafe_output_fails_before_the_tests(run, study, no_tests, outputs, cause):
    os.symlink("data.csv", "soft.csv")
    os.link("data.csv", "hard.csv")
    before = {path: path.read_bytes() for path in study.iterdir()}
    code, _, err = run("good.dot", "data.csv", *outputs)
    assert code == 2
    assert cause in err
    assert {path: path.read_bytes() for path in study.iterdir()} == before


FORMS = ("json", "csv", "html", "dot")
NOT_REPORTS = {
    "table.csv": "x,y,given_name\n1,2,Ann\n",
    "settings.json": '{"format": 1, "rows": [1, 2]}',
    "page.html": "<!DOCTYPE html>\n<title>My study</title>",
    "rival.dot": "digraph {\n  a -> b;\n}\n",
    "book.xlsx": "PK\x03\x04\x00",
}


@pytest.mark.parametrize("inputs", [["good.dot"], ["good.dot", "data.csv"]])
@pytest.mark.parametrize("form", FORMS)
def test_a_report_replaces_only_a_report_of_its_kind(run, study, inputs, form):
    for name, text in NOT_REPORTS.items():
        Path(name).write_text(text)
    run("bad.dot", "data.csv", *(f"--{each}=check.{each}" for each in FORMS))
    run("bad.dot", *(f"--{each}=listing.{each}" for each in FORMS))
    for path in sorted(study.iterdir()):
        before = path.read_bytes()
        code, _, err = run(*inputs, f"--{form}", path.name)
        if path.name in (f"check.{form}", f"listing.{form}"):
            assert (code, err) == (0, "")
            assert path.read_bytes() != before
        else:
            assert (code, path.read_bytes()) == (2, before)
            assert path.name in err


@pytest.mark.parametrize("form", FORMS)
def test_saving_from_python_spares_other_files_too(study, form):
    before = Path("data.csv").read_bytes()
    save = getattr(dagcheck.check("good.dot", "data.csv"), f"to_{form}")
    with pytest.raises(dagcheck.UsageError, match="not an earlier"):
        save("data.csv")
    assert Path("data.csv").read_bytes() == before


@pytest.mark.parametrize(
    "option",
    [
        "--learner",
        "--statements",
        "--alpha",
        "--correction",
        "--tolerance",
        "--seed",
        "--order",
        "--relabel",
        "--time",
        "--weights",
        "--sheet",
        "--encoding",
        "--decimal",
        "--json",
        "--csv",
        "--html",
        "--dot",
        "--jobs",
        "--scheduler",
    ],
)
def test_a_second_value_never_replaces_the_first(run, option):
    code, _, err = run("good.dot", "data.csv", option, "1", option, "2")
    assert code == 2
    assert f"{option} takes one value" in err


def test_an_option_may_be_repeated_with_its_value_but_not_contradicted(run):
    assert (
        run("good.dot", "data.csv", "--alpha", "0.01", "--alpha", "0.01", "--dayfirst", "--dayfirst")[0] == 0
    )
    assert run("good.dot", "data.csv", "--dayfirst", "--no-dayfirst")[0] == 2


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_failed_write_replaces_no_report(run, study):
    run("bad.dot", "--json", "out.json")
    earlier = Path("out.json").read_text()
    before = set(os.listdir())
    code, _, err = run("good.dot", "--json", "out.json", "--dot", "/dev/full")
    assert (code, Path("out.json").read_text(), set(os.listdir())) == (2, earlier, before)
    assert "No space" in err


@posix
def test_links_permissions_and_pipes_survive(run):
    Path("private.json").touch(0o600)
    os.symlink("private.json", "link.json")
    os.mkfifo("pipe")
    received = []
    reader = threading.Thread(target=lambda: received.append(Path("pipe").read_text()), daemon=True)
    reader.start()
    assert run("good.dot", "--json", "link.json", "--dot", "pipe")[0] == 0
    reader.join(5)
    assert "digraph" in received[0]
    assert Path("link.json").is_symlink()
    assert stat.S_IMODE(os.stat("private.json").st_mode) == 0o600
    assert json.loads(Path("private.json").read_text())["implications"]


def imported_by(*arguments):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], *arguments], capture_output=True, text=True
    )
    return done.returncode, {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


@pytest.mark.parametrize(
    ("arguments", "status"),
    [(["--help"], 0), (["a -> b"], 0), (["m", "d", "--learner", "x"], 2), (["m", "d", "--alpha", "2"], 2)],
)
def test_help_listings_and_usage_errors_import_nothing_heavy(importable, arguments, status):
    code, modules = imported_by(*arguments)
    assert code == status
    assert "dagcheck.cli.arguments" in modules
    assert not modules & {"numpy", "pandas", "scipy", "xgboost"}


def test_a_small_passing_check_imports_only_what_it_needs(study, importable):
    code, modules = imported_by("a -> b -> c -> d", "data.csv")
    assert code == 0
    assert not modules & {"xgboost", "sklearn", "scipy.stats", "joblib", "networkx", "matplotlib", "rich"}


def test_the_hash_seed_and_standard_input_change_nothing(study, importable):
    def report(seed, source):
        with open("data.csv") as table:
            command = [*COMMAND, "good.dot", source, "--json", "-"]
            return subprocess.check_output(command, stdin=table, env=os.environ | {"PYTHONHASHSEED": seed})

    assert report("1", "data.csv") == report("2", "-")


@posix
def test_a_closed_pipe_is_no_error(importable):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*COMMAND, "a -> b -> c"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")


def test_an_ascii_terminal_gets_escapes_and_reports_stay_utf8(importable):
    def output(*options):
        command = [*COMMAND, "größe -> b -> 体重", *options]
        return subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "ascii"})

    assert rb"gr\xf6\xdfe" in output()
    assert "体重" in output("--csv", "-").decode()
