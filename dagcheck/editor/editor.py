"""One graph under work: the commands that the page may give, and what they change."""

import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from dagcheck.api.keywords import Data
from dagcheck.common.wording import listed
from dagcheck.editor import edits
from dagcheck.editor.board import Board
from dagcheck.editor.checker import Checker
from dagcheck.editor.draft import Draft, Version
from dagcheck.editor.graph_file import GraphFile
from dagcheck.errors import UsageError
from dagcheck.graph.graph import ROLES, Graph
from dagcheck.graph.traversal import Arrow


@dataclass(frozen=True)
class Question:
    """What the user must agree to before a save. The page sends `consent` back if they do."""

    text: str
    consent: str
    can_load: bool = False


class Editor:
    def __init__(self, graph: Graph, file: GraphFile | None, data: Data, options: Mapping[str, Any]) -> None:
        self.file, self.board, self.checker = file, Board(), Checker(data, options)
        self.estimate = bool(options.get("estimate"))
        self.columns = [*self.checker.session.unused_columns(graph), *graph.observed]
        self.draft = Draft(graph, self.columns)
        self.lock = threading.RLock()
        self.revision = 0
        self._saved = self.draft.current
        self._submitted: tuple[Version, bool] | None = None
        self._check()

    @property
    def unsaved_text(self) -> str | None:
        text = self.draft.current.text
        return None if text == self._saved.text else text

    def obey(self, command: Mapping[str, Any]) -> Question | None:
        """A command that raises has changed nothing."""
        with self.lock:
            question = self._obey(command)
            self.revision += 1
            self._check()
            return question

    def _obey(self, command: Mapping[str, Any]) -> Question | None:
        draft, graph = self.draft, self.draft.current.graph
        on_edge: dict[str, Callable[[Graph, Arrow], Graph]] = {
            "add": edits.add_edge,
            "remove": edits.remove_edge,
            "reverse": edits.reverse_edge,
        }
        match command:
            case {
                "do": "add" | "remove" | "reverse" as verb,
                "edge": [str(a), "->" | "<->" | "--" as mark, str(b)],
            }:
                draft.change(on_edge[verb](graph, (a, mark, b)), f"{verb} {a} {mark} {b}")
            case {"do": "add node", "node": str(node)}:
                draft.change(self.board.with_node(graph, node), f"add the node {node}")
            case {"do": "remove node", "node": str(node)}:
                draft.change(edits.remove_node(graph, node), f"remove the node {node}")
            case {"do": "role", "node": str(node), "role": str(role), "on": bool(on)} if role in ROLES:
                draft.change(
                    edits.set_role(graph, node, role, on), f"{'mark' if on else 'unmark'} {node} as {role}"
                )
            case {"do": "apply", "check": int(number), "edit": str(which)}:
                self._apply(number, which)
            case {"do": "text", "text": str(text)}:
                draft.retype(text)
            case {"do": "undo"}:
                draft.undo()
            case {"do": "redo"}:
                draft.redo()
            case {"do": "estimate", "on": bool(on)}:
                self.estimate = on
            case {"do": "save"} if self.file:
                return self._save(self.file, command.get("consent"))
            case {"do": "load"} if self.file:
                draft.load(self.file.load().text or "")
                self._saved = draft.current
            case _:
                raise UsageError("The editor has no such command.")
        return None

    def _apply(self, number: int, which: str) -> None:
        """`which` is "plan", or a finding's number and an edit's position, in the check with this number."""
        checked = self.checker.current
        report = checked.report if checked and checked.job.number == number else None
        if report is None:
            raise UsageError("That advice was for an earlier graph. Wait for the new check.")
        advice = {
            f"{finding} {at}": (repair.graph, f"{repair.edit} (suggested)")
            for finding, each in enumerate(report.findings, 1)
            for at, repair in enumerate(each.repairs)
        }
        advice["plan"] = (
            report.repaired,
            f"apply the plan: {listed([step.edit for step in report.plan], None, '; ')}",
        )
        if which not in advice:
            raise UsageError("The check has no such advice.")
        repaired, words = advice[which]
        self.draft.change(edits.repair(self.draft.current.graph, report.graph, repaired), words)

    def _save(self, file: GraphFile, consent: object) -> Question | None:
        """Consent is to replacing the content that was there when it was asked for."""
        version, name = self.draft.current, file.path.name
        if consent != (digest := file.digest()):
            if file.has_changed:
                return Question(
                    f"{name} has changed since it was read. Saving would lose that change.", digest, True
                )
            if version.is_rewritten and not self._saved.is_rewritten:
                return Question(
                    f"Your edits cannot be written in the form that {name} has. Saving replaces the "
                    "whole file, with any comments, styles or code in it, by the text under the drawing.",
                    digest,
                )
        file.save(version.text)
        self._saved = version
        return None

    def _check(self) -> None:
        if self._submitted != (wanted := (self.draft.current, self.estimate)):
            self._submitted = wanted
            self.checker.submit(self.draft.current.graph, self.estimate)
