"""The one file that the editor may write."""

import hashlib
import os
from pathlib import Path

from dagcheck.errors import UsageError
from dagcheck.graph.graph import Graph
from dagcheck.graph.read import is_path, read_graph
from dagcheck.report.save import replace_file


class GraphFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._known = self.digest()

    @classmethod
    def of(cls, model: str) -> "GraphFile | None":
        """None for a graph that came as text, or through a pipe."""
        path = Path(os.path.expanduser(model))
        return cls(path.absolute()) if is_path(model) and os.path.isfile(path) else None

    def digest(self) -> str:
        """Of the content, since editors and version control touch a file without changing it."""
        try:
            with self.path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
        except OSError as error:
            return str(error.strerror)

    @property
    def has_changed(self) -> bool:
        return self.digest() != self._known

    def load(self) -> Graph:
        digest, graph = self.digest(), read_graph(self.path)
        self._known = digest
        return graph

    def save(self, text: str) -> None:
        try:
            replace_file(self.path, content := text.encode(errors="backslashreplace"))
        except OSError as error:
            raise UsageError(f"Cannot save to {self.path.name}: {error.strerror or error}.") from None
        self._known = hashlib.sha256(content).hexdigest()
