"""The code in the README and the manual runs, in a folder with the files and the names that it assumes."""

import re
import shlex
import shutil
from importlib import import_module
from pathlib import Path

import networkx
import numpy as np
import pandas as pd
import pytest

import dagcheck
from dagcheck.cli.command import main
from tests.benchmarks.__main__ import MODULES

ROOT = Path(__file__).parents[1]
PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8")
    for path in [ROOT / "README.md", ROOT / "examples" / "README.md", *sorted(ROOT.glob("docs/*.md"))]
}
FENCED = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
# The only dagcheck commands that are left out. tests/test_install.py runs the installers.
NEEDS_A_CLUSTER = "--scheduler"
PLACEHOLDERS = {"MODEL": ["model.dot"], "DATA": ["data.csv"], "[options]": []}
STUDY = "age -> drug -> stroke <- age; sex -> bmi -> drug; region -> income -> bmi; x <- z -> y"


def python_blocks(text):
    """Blank lines go before each block, so that a traceback gives the line of the page."""
    blocks = (block for block in FENCED.finditer(text) if block[1] == "python")
    return ["\n" * text.count("\n", 0, block.start(2)) + block[2] for block in blocks]


def commands(text):
    """The arguments of each dagcheck command in a block, and of each in the prose that starts with a file."""
    lines = [
        line for language, code in FENCED.findall(text) if language != "python" for line in code.splitlines()
    ]
    prose = FENCED.sub("", text).replace(r"\|", "|")  # as a table's cell must write it
    lines += re.findall(r"`(dagcheck \S+\.\w+[^`]*)`", prose)
    found = (re.search(r"(?:^|^\$ |&& )(?:\.venv/bin/)?dagcheck (.*)", line) for line in lines)
    return [match[1] for match in found if match and NEEDS_A_CLUSTER not in match[1]]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "examples", "examples")


def save_study(graph, frame, table="data.csv"):
    Path("model.dot").write_text(dagcheck.read_graph(graph).to_dot())
    Path("model.dagitty").write_text(dagcheck.read_graph(graph).to_dagitty())
    frame.to_csv(table, index=False)
    return frame


def simulated(graph):
    return dagcheck.simulate.from_graph(graph, 400, types="continuous", nonlinear=False, rng=0)


def weather():
    rng = np.random.default_rng(0)
    latitude = rng.normal(size=150)
    days = [f"{name}_{day}" for name in ("temp", "precip") for day in range(1, 366)]
    return pd.DataFrame({"latitude": latitude} | {day: latitude + rng.normal(size=150) for day in days})


@pytest.fixture
def frame(folder):
    return save_study(STUDY, simulated(STUDY).assign(hospital=np.arange(400) % 40))


@pytest.fixture
def names(frame):
    rng = np.random.default_rng(0)
    labels = ["age", "cover", "firesev"]
    return {
        "dagcheck": dagcheck,
        "frame": frame,
        "graph": dagcheck.read_graph(STUDY),
        "report": dagcheck.check(STUDY.replace("bmi -> drug", "bmi"), frame),
        "rx": rng.normal(size=(50, 5)),
        "ry": rng.normal(size=50),
        "days": np.arange(5),
        "correlations": pd.DataFrame(0.3 + 0.7 * np.eye(3), labels, labels),
    }


def workflow_names():
    """That page is about coffee and sleep, and names in comments what it takes from other packages."""
    names = {"networkx": networkx, "dowhy": pytest.importorskip("dowhy")}
    for module, name in re.findall(r"^# ([\w.]+)\.(\w+)$", PAGES["docs/workflows.md"], re.MULTILINE):
        names[name] = getattr(pytest.importorskip(module), name)
    graph = "age -> stress -> coffee -> sleep <- stress"
    return names | {"data": save_study(graph, simulated(graph))}


@pytest.mark.parametrize("page", [page for page, text in PAGES.items() if python_blocks(text)])
def test_a_pages_python_runs_from_top_to_bottom(page, names):
    if page == "docs/workflows.md":
        names |= workflow_names()
    for code in python_blocks(PAGES[page]):
        exec(compile(code, ROOT / page, "exec"), names)
        for name in re.findall(r"^def (test_\w+)\(\)", code, re.MULTILINE):
            names[name]()


@pytest.mark.usefixtures("frame")
@pytest.mark.parametrize(
    "command", sorted({command for text in PAGES.values() for command in commands(text)})
)
def test_a_command_runs_and_contradicts_only_a_flawed_graph(command, capsys):
    if "weather.csv" in command:
        save_study("temp <- latitude -> precip", weather(), "weather.csv")
    arguments = [
        part for word in shlex.split(command, comments=True) for part in PLACEHOLDERS.get(word, [word])
    ]
    status = main(arguments)
    assert (status, capsys.readouterr().err) == (int("flawed" in command), "")


@pytest.mark.usefixtures("folder")
def test_the_readmes_sample_is_the_real_output(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "110")
    [sample] = (code for language, code in FENCED.findall(PAGES["README.md"]) if language == "console")
    prompt, _, output = sample.partition("\n")
    main(shlex.split(prompt)[2:])
    assert capsys.readouterr().out == output


def test_the_docs_name_every_benchmark_and_no_other():
    text = "\n".join(PAGES.values())
    assert set(re.findall(r"python -m tests\.benchmarks[ .]([a-z][\w-]*)", text)) == set(MODULES)


@pytest.mark.parametrize(
    "names", [("accuracy", "real"), ("speed", "real-speed", "editor-speed"), ("ablation",)]
)
def test_a_benchmark_that_writes_a_page_has_a_place_for_each_part(names):
    benchmarks = [import_module(f"tests.benchmarks.{MODULES[name]}") for name in names]
    [page] = {benchmark.PAGE for benchmark in benchmarks}
    parts = {part for benchmark in benchmarks for part in benchmark.PARTS}
    assert set(re.findall(r"<!-- ([\w-]+) -->", PAGES[f"docs/{page}"])) == {*parts, "end"}
