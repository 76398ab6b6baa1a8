"""The command: arguments in, exit status out."""

import io
import os
import sys
import threading
import time
import traceback
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NoReturn

from dagcheck.cli.arguments import parse_arguments
from dagcheck.common.quoting import split_names
from dagcheck.common.wording import printable_lines
from dagcheck.diagnose.repair.background import parse_unspecified
from dagcheck.errors import DagcheckError, UsageError
from dagcheck.graph.graph import Graph
from dagcheck.graph.lags import has_lags, with_past
from dagcheck.graph.read import read_graph
from dagcheck.graph.scaffold import as_drawn, with_unspecified
from dagcheck.report.listing import Listing
from dagcheck.report.save import STDOUT, checked_outputs, standard_output, write_outputs
from dagcheck.run.options import OPTIONS, OUTPUT_OPTIONS, ROLE_OPTIONS
from dagcheck.run.statements import asked_statements

STATUS = {"not_contradicted": 0, "contradicted": 1, "inconclusive": 3}
BAD_INPUT, FAULT = 2, 4
_WITHOUT_DATA = {"unspecified", "statements", "test", "rng", "n_jobs"}


def main(argv: Sequence[str] | None = None) -> int:
    try:
        return _run(parse_arguments(argv))
    except DagcheckError as error:
        _complain(f"dagcheck: {error}")
        return BAD_INPUT
    except MemoryError:
        _complain(
            "dagcheck: There is not enough memory for this check. Try --jobs 1, or fewer rows or nodes."
        )
        return BAD_INPUT
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException:  # a panic in a library written in Rust is no Exception
        _complain(
            f"{traceback.format_exc()}\ndagcheck: This is a fault in dagcheck, and no verdict on your graph."
        )
        return FAULT


def _run(options: dict[str, Any]) -> int:
    model, data, verbose = options.pop("model"), options.pop("data", None), options.pop("verbose")
    if model == "-":
        raise UsageError("Only the table can come from standard input. Give the graph as a file or as text.")
    files = {form.keyword: options.pop(form.keyword, None) for form in OUTPUT_OPTIONS}
    if options.pop("edit"):
        return _edit(model, data, options | {form: file for form, file in files.items() if file is not None})
    outputs = checked_outputs(files, model, data)
    if rivals := options.pop("compare", None):
        return _compare([model, *rivals], data, options, outputs, verbose)
    graph = _graph(model, options)
    if data is None:
        if "repaired" in outputs:
            raise UsageError("--repaired needs a table: dagcheck MODEL DATA --repaired FILE")
        listing = _listing(graph, options)
        if _write(listing, outputs):
            with standard_output():
                print(listing)
        return 0

    from dagcheck.api.check import check
    from dagcheck.report.terminal import print_report

    report = check(graph, data, progress=True, **options)
    if _write(report, outputs):
        with standard_output():
            print_report(report, sys.stdout, verbose=verbose)
    return STATUS[report.verdict]


def _compare(
    models: Sequence[str],
    data: str | None,
    options: dict[str, Any],
    outputs: Mapping[str, str],
    verbose: bool,
) -> int:
    """The exit status is that of the first graph, as without rivals."""
    if data is None:
        raise UsageError("--compare needs a table: dagcheck MODEL DATA --compare RIVAL")
    from dagcheck.api.compare import compare
    from dagcheck.api.keywords import keywords_for
    from dagcheck.report.comparison import comparison_text

    given = {**options, **outputs}
    if idle := sorted(given.keys() - keywords_for(compare, given).keys()):
        raise UsageError(
            f"{OPTIONS[idle[0]].flag} is for the check of one graph, and cannot go with --compare."
        )
    names = [each if os.path.exists(each) else f"graph {at}" for at, each in enumerate(models, 1)]
    if len(set(names)) < len(names):
        raise UsageError("--compare was given the same file twice.")
    options["latent"] = [name for text in options.get("latent", ()) for name in split_names(text, ())]
    comparison = compare(dict(zip(names, models, strict=True)), data, progress=True, **options)
    if _write(comparison, outputs):
        with standard_output():
            print(comparison_text(comparison, verbose=verbose))
    return next(STATUS[each.verdict] for each in comparison.graphs if each.name == names[0])


def _edit(model: str, data: str | None, options: dict[str, Any]) -> NoReturn:
    """It serves until Ctrl-C."""
    if data is None:
        raise UsageError("--edit needs a table: dagcheck MODEL DATA --edit")
    if idle := [name for name in ("compare", *(form.keyword for form in OUTPUT_OPTIONS)) if name in options]:
        raise UsageError(f"--{idle[0]} cannot go with --edit, which writes only the graph's own file.")
    import webbrowser

    from dagcheck.editor.editor import Editor
    from dagcheck.editor.graph_file import GraphFile
    from dagcheck.editor.server import serving

    file = GraphFile.of(model)
    editor = Editor(_graph(model, options), file, data, options)
    with serving(editor) as address:
        try:
            with standard_output():
                print(address)
            _complain("dagcheck: The editor is at the address above. Press Ctrl-C to stop it.")
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
            while True:
                time.sleep(3600)
        finally:
            if text := editor.unsaved_text:
                _complain(f"dagcheck: Your edits were not saved. The graph was:\n{text}")


def _graph(model: str, options: dict[str, Any]) -> Graph:
    """With the roles, which are taken out of the options."""
    roles = {role.keyword: options.pop(role.keyword, []) for role in ROLE_OPTIONS}
    graph = read_graph(model)
    named = {
        role: [name for text in texts for name in split_names(text, graph.nodes)]
        for role, texts in roles.items()
    }
    return read_graph(graph, **named)


def _listing(graph: Graph, options: Mapping[str, Any]) -> Listing:
    # A listing exits with 0, so a gate that lost its table must not get one.
    if idle := sorted(options.keys() - _WITHOUT_DATA):
        flag = OPTIONS[idle[0]].flag
        raise UsageError(f"{flag} needs a table: dagcheck MODEL DATA {flag} ...")
    kind = options.get("statements", OPTIONS["statements"].default)
    graph = with_past(graph) if has_lags(graph) else graph
    graph = with_unspecified(
        graph, parse_unspecified(options.get("unspecified"), as_drawn(graph, graph.nodes))
    )
    return Listing(graph, *asked_statements(graph, kind, options.get("test")))


def _write(result: object, outputs: Mapping[str, str]) -> bool:
    """Write the reports, and say whether standard output is still free."""
    if STDOUT in outputs.values() and isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")  # as in a file
    write_outputs(result, outputs)
    return STDOUT not in outputs.values()


def _complain(message: str) -> None:
    with suppress(OSError):
        print(printable_lines(message), file=sys.stderr, flush=True)
