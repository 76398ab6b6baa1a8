import json
from contextlib import ExitStack
from http.client import HTTPConnection
from types import SimpleNamespace
from urllib.parse import urlsplit

import numpy as np
import pandas as pd
import pytest

from dagcheck import read_graph
from dagcheck.editor.editor import Editor
from dagcheck.editor.graph_file import GraphFile
from dagcheck.editor.server import serving

# The data also have a -> c, and an effect e of d.
MODEL = """dag { // mine
a [pos="0,0"]
b [exposure,pos="1,0"]
c [outcome,pos="1,1"]
d [pos="2,1"]
a -> b
b -> c
c -> d
}
"""


@pytest.fixture
def table():
    a, b, c, d, e = np.random.default_rng(0).normal(size=(5, 600))
    b = b + a
    c = c + a + b
    d = d + c
    return pd.DataFrame({"a": a, "b": b, "c": c, "d": d, "e": e + d}) + 7000


@pytest.fixture
def start(tmp_path, table):
    """Starts an editor of our own on a file, and gives a way to ask it things."""

    def started(text=MODEL, data=table, name="model.dagitty", **options):
        (path := tmp_path / name).write_bytes(text.encode())
        editor = Editor(read_graph(path), GraphFile.of(str(path)), data, {"n_jobs": 1, **options})
        url = stack.enter_context(serving(editor))
        parts = urlsplit(url)

        def fetch(route, command=None, headers=(), query=parts.query):
            connection = HTTPConnection(parts.netloc, timeout=60)
            headers = {"Content-Type": "application/json", **dict(headers)}
            connection.request(
                "GET" if command is None else "POST",
                f"{route}?{query}",
                command and json.dumps(command),
                headers,
            )
            response = connection.getresponse()
            answer = response.status, response.read().decode()
            connection.close()
            return answer

        def do(verb, **fields):
            return json.loads(fetch("/command", {"do": verb, **fields})[1])

        def checked():
            editor.checker.wait(60)
            return json.loads(fetch("/state")[1])

        return SimpleNamespace(editor=editor, url=url, path=path, fetch=fetch, do=do, checked=checked)

    with ExitStack() as stack:
        yield started
