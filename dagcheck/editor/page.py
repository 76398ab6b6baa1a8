"""The editor's page, in parts that its script swaps in. They come from the saved report's own templates."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from dagcheck.common.markup import render
from dagcheck.common.wording import counted, printable
from dagcheck.editor.checker import Checked
from dagcheck.editor.editor import Editor
from dagcheck.graph.drawing.shapes import Overlay
from dagcheck.graph.graph import ROLES
from dagcheck.report import phrases
from dagcheck.report.html_report import report_values
from dagcheck.report.overlay import marked_findings, overlay

PlotUrl = Callable[[int, str], str]  # from the number of a check and the name of a plot


def whole_page(editor: Editor, nonce: str) -> str:
    return render("editor/editor.html", name=editor.file and editor.file.path.name, roles=ROLES, nonce=nonce)


def page_state(editor: Editor, plot_url: PlotUrl, seen: str | None) -> dict[str, Any]:
    """Without its parts if the page has `seen` them."""
    with editor.lock:
        checked, version = editor.checker.current, editor.draft.current
        stamp = f"{editor.revision}.{checked.job.number if checked else 0}"
        state = {"stamp": stamp, "check": checked and checked.job.number, "progress": editor.checker.progress}
        if stamp == seen:
            return state
        graph, edits = version.graph, editor.draft.edits
        parts = {
            "drawing": _drawing(editor, checked),
            "history": render("editor/history.html", edits=edits, unwritten=version.unwritten),
        }
        if checked:
            parts["report"] = _report(checked, len(edits), plot_url)
        columns = [name for name in dict.fromkeys(editor.columns) if name not in graph.nodes]
        return state | {
            "parts": parts,
            "text": version.text,
            "nodes": [
                {"name": node, "label": printable(node), "roles": graph.roles(node)} for node in graph.nodes
            ],
            "edges": list(graph.edges()),
            "columns": [{"name": name, "label": printable(name)} for name in columns],
            "estimate": editor.estimate,
            "edits": edits,
            "canRedo": editor.draft.can_redo,
            "unsaved": editor.unsaved_text is not None,
        }


def _drawing(editor: Editor, checked: Checked | None) -> str:
    graph, marks = editor.draft.current.graph, Overlay()
    if checked and checked.report:
        findings = marked_findings(checked.report)
        marks = overlay(findings)
        # A finding may be about a node that only the design brings, such as a longer lag.
        graph = replace(graph, nodes=(*graph.nodes, *(node for each in findings for node in each.nodes)))
    return render("editor/drawing.html", drawing=editor.board.drawing(graph, marks), size=phrases.size(graph))


def _report(checked: Checked, edits: int, plot_url: PlotUrl) -> str:
    if checked.report is None:
        return render("editor/unchecked.html", problem=checked.problem)
    values = report_values(checked.report, lambda name: plot_url(checked.job.number, name))
    if checked.problem:
        values["opening"] = [f"There is no estimate. {checked.problem}", *values["opening"]]
    if edits:
        made = f"The graph was changed by {counted(edits, 'edit')} after seeing these data"
        values["opening"] = [*values["opening"], f"{made}, so a better fit is no evidence for it."]
        values["methods"] += f" {made}, so this check is exploratory."
    return render("editor/report.html", **values, live=True, close_ups={}, texts=0)
