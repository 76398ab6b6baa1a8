"""Fuzz the graph readers for a minute: any text must give a graph or a DagcheckError. Needs atheris.

The search starts from the examples in the readers' tests. Each graph that is read must also survive writing
and reading back, and listing what it implies.
"""

import contextlib
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["dagcheck"]):
    from dagcheck.errors import DagcheckError
    from dagcheck.graph.implications import KINDS, implications
    from dagcheck.graph.read import is_path, read_graph
    from dagcheck.graph.statement import parse_statement

from tests.graph.formats.test_detection import MARKED
from tests.graph.formats.test_r_code import SCRIPTS
from tests.graph.formats.test_readers import CHAINS

OTHER_SEEDS = [
    "x _||_ y | a, b",
    "f =~ a + k*b; g =~ c(0, 0)*c + d; y ~ f + x; k == 0",
    "log(y) ~ a*b + s(x, k = 3) + (c + d)^2 - 1 + (1 | site/tree)",
    "psem(lme(y ~ x, random = list(site = ~1), offset = log(n)), y %~~% z)",
    "g <- dagify(y ~ x + u, exposure = 'x', labels = c(x = 'X'))\nlatents(g) <- 'u'",
]


def try_text(raw):
    text = raw.decode(errors="replace")
    with contextlib.suppress(DagcheckError):
        parse_statement(text)
    try:
        graph = read_graph(text.ljust(5000) if is_path(text) else text)  # too long to name a file
    except DagcheckError:
        return
    assert read_graph(graph.to_dagitty()) == read_graph(graph.to_dot()) == graph
    assert not graph.given_columns(name for name, _ in graph.possible_edges).possible_edges
    for kind in KINDS:
        with contextlib.suppress(DagcheckError):
            implications(graph, kind)


def fuzz(options):
    """libFuzzer prints what it finds and ends the process."""
    with tempfile.TemporaryDirectory() as folder:
        for number, text in enumerate([*CHAINS, *MARKED, *SCRIPTS, *OTHER_SEEDS]):
            Path(folder, str(number)).write_bytes(text.encode())
        flags = ["-max_len=300", "-timeout=5", f"-artifact_prefix={tempfile.gettempdir()}/"]
        atheris.Setup([sys.argv[0], *flags, f"-max_total_time={options.runs(60)}", folder], try_text)
        atheris.Fuzz()


PARTS = {"graphs": fuzz}
