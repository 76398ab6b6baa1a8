"""The code in the README and the manual runs, in a folder with the files and the names that it assumes."""

import re
import shlex
import shutil
from importlib import import_module
from pathlib import Path

import networkx
import numpy as np
import pytest

import dagcheck
from dagcheck.cli.command import main
from tests.benchmarks.__main__ import MODULES
from tests.reference_pages import api_page, options_table

ROOT = Path(__file__).parents[1]
PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8")
    for path in [ROOT / "README.md", ROOT / "examples" / "README.md", *sorted(ROOT.glob("docs/*.md"))]
}
FENCED = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
GENERATED = re.compile(r"<!-- (?!end)([\w -]+) -->\n(.*?)\n?<!-- end -->", re.DOTALL)
# The only dagcheck commands that are left out. tests/test_install.py runs the installers and the editor.
NEVER_ENDS = "--edit"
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
    return [match[1] for match in found if match and NEVER_ENDS not in match[1]]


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


@pytest.fixture
def frame(folder):
    return save_study(STUDY, simulated(STUDY).assign(hospital=np.arange(400) % 40))


@pytest.fixture
def names(frame):
    report = dagcheck.check(STUDY.replace("bmi -> drug", "bmi"), frame)
    return {"dagcheck": dagcheck, "frame": frame, "report": report}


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
    arguments = [
        part for word in shlex.split(command, comments=True) for part in PLACEHOLDERS.get(word, [word])
    ]
    status = main(arguments)
    is_flawed = ("flawed" in command or "first" in command) and ".csv" in command
    assert (status, capsys.readouterr().err) == (int(is_flawed), "")


@pytest.mark.usefixtures("folder")
@pytest.mark.parametrize("page", ["README.md", "docs/tutorial.md"])
def test_each_sample_is_the_real_output(page, capsys):
    samples = [code for language, code in FENCED.findall(PAGES[page]) if language == "console"]
    assert samples
    for sample in samples:
        prompt, _, output = sample.partition("\n")
        main(shlex.split(prompt)[2:])
        assert re.fullmatch("(?:.*\n)*".join(map(re.escape, output.split("...\n"))), capsys.readouterr().out)


@pytest.mark.parametrize("folder_name", ["accuracy", "speed"])
def test_each_part_of_a_benchmark_has_one_table(folder_name):
    parts = [
        f"{name} {part}"
        for name, module in MODULES.items()
        if module.startswith(f"{folder_name}.")
        for part in import_module(f"tests.benchmarks.{module}").PARTS
    ]
    tables = GENERATED.findall(PAGES[f"docs/{folder_name}.md"])
    assert sorted(name for name, text in tables if text) == sorted(parts)


def test_the_pages_that_come_from_the_code_are_current():
    stale = "Run python -m tests.reference_pages"
    assert PAGES["docs/api.md"] == api_page(), stale
    assert GENERATED.findall(PAGES["docs/usage.md"]) == [("options", options_table())], stale


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([\w./-]*)(?:#([\w-]+))?\)", PAGES[page]):
        target = (ROOT / page).parent / file if file else ROOT / page
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
