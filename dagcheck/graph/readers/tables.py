"""Edge lists and adjacency matrices, as rows of text cells from a file, a frame or a list."""

import csv
import io
import re
from itertools import islice

from dagcheck.errors import GraphError, LimitError
from dagcheck.graph.builder import GraphBuilder, check_edge_count
from dagcheck.graph.limits import MAX_EDGES, MAX_NODES
from dagcheck.graph.readers.arrows import add_coded_edge, mark_of_word

Rows = list[list[str]]

_HEADERS = (
    ("from", "to"),
    ("source", "target"),
    ("source", "destination"),
    ("src", "dst"),
    ("parent", "child"),
    ("cause", "effect"),
    ("tail", "head"),
    ("node1", "node2"),
    ("v", "w", "e"),  # dagitty's edges()
    ("name", "to"),  # ggdag's tidy_dagitty()
)
_TITLE_ROWS = 10
_HEADER_CHARACTERS = 1_000
# One more than the longest table that can be read, which is enough to refuse a longer one.
MAX_ROWS = _TITLE_ROWS + MAX_EDGES + 1
_GRAPH_SYNTAX = re.compile(r"->|<-|--|[~→←↔]|^/[/*]")
_NUMBER = re.compile(r"[-+]?(\d++[.,]?\d*+|\.\d+)([eE][-+]?\d+)?")
_ROW_WITH_MARK = re.compile(r'\s*+[^\r\n<>]{1,200}[,;]"?(<?-++>?)"?([,;]|[\r\n]|$)')
_NETWORKX_ROW = re.compile(r"\s*+[\w.]++ [\w.]++ \{(\}|'\w+':)")
_TRUTH = {"": 0.0, "na": 0.0, "-": 0.0, "false": 0.0, "true": 1.0}
_SHAPES = (
    "An edge list has the columns `from` and `to`. An adjacency matrix is square, with the same names "
    "on its columns and rows. If this is the table of data, give the graph first, then the data."
)


def is_edge_list(text: str) -> bool:
    """Whether text that holds arrows or braces is a table even so."""
    if _find_header(_split(text[:_HEADER_CHARACTERS])):
        return True
    return bool(_ROW_WITH_MARK.match(text) or _NETWORKX_ROW.match(text))


def read_table_text(text: str, builder: GraphBuilder) -> None:
    read_rows(_split(text), builder)


def read_rows(rows: Rows, builder: GraphBuilder, *, has_header: bool = False) -> None:
    """Read a table. Unless `has_header`, a first row that names no known columns is an edge."""
    used = {i for row in rows for i, cell in enumerate(row) if cell}
    rows = [[cell for i, cell in enumerate(row) if i in used] for row in rows]
    if header := _find_header(rows):
        position, source, target = header
        if rows[position][source] == "name":  # ggdag lists a node with no children as going to NA
            rows = [["" if cell == "NA" else cell for cell in row] for row in rows]
        _read_edge_list(rows[position + 1 :], source, target, builder, first_row=position + 2)
    elif matrix := _as_matrix([row for row in rows if any(row)]):
        _read_matrix(*matrix, builder)
    elif _is_bare_edge_list([row for row in rows[has_header:] if any(row)]):
        read_pairs(rows[has_header:], builder)
        if not has_header:
            first = next(row for row in rows if any(row))
            builder.note("The edge list has no header `from,to`, so its first row is an edge", first)
    else:
        raise GraphError(f"This is not a graph in a format that dagcheck reads. {_SHAPES}")


def read_pairs(rows: Rows, builder: GraphBuilder) -> None:
    """Rows of (from, to), (from, mark, to), or (from, to, anything)."""
    check_edge_count(len(rows))
    for number, row in enumerate(rows, start=1):
        if len(row) == 3 and (mark := mark_of_word(row[1])):
            builder.add_edge(row[0], mark, row[2])
        elif (len(row) == 3 and not (mark_of_word(row[2]) or _NUMBER.fullmatch(row[2]))) or len(row) > 3:
            raise GraphError(f"Row {number} of the edge list, {row[:5]}, is not a pair of nodes.")
        else:
            _read_edge_list([row], 0, 1, builder, first_row=number)


def _split(text: str) -> Rows:
    text = re.sub(
        r"(?m)\A\s*+sep=.\r?$|^#[^\r\n,;\t]*+(?=\r?$)| \{[^{}\r\n]*+\}(?=\r?$)", "", text
    )  # networkx adds {}
    sample = re.sub(r'"[^"]*+"', "", text[:10_000])
    # Decimal commas can outnumber the separator, but then a comma is missing from the header.
    separator = max("\t;,", key=lambda char: sum(char in line for line in sample.splitlines()))
    if separator not in sample:
        separator, text = " ", re.sub(r"(?m)^ ++|(?<! ) ++(?=\r?$)", "", text)
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    try:
        rows = list(islice(reader, MAX_ROWS))
    except csv.Error as error:
        raise GraphError(f"Line {reader.line_num} of the graph cannot be read: {error}.") from None
    if max(map(len, rows), default=0) > MAX_NODES + 1:
        raise LimitError(f"The graph's table has more columns than the limit of {MAX_NODES:,} nodes.")
    return [[cell.strip() for cell in row] for row in rows]


def _find_header(rows: Rows) -> tuple[int, int, int] | None:
    """The row of an edge list's header, with the columns of the two ends."""
    for position, row in enumerate(rows[:_TITLE_ROWS]):
        if any(map(_GRAPH_SYNTAX.search, row)):  # `cause -> effect` is an edge
            break
        cells = [re.sub(r"[ _]", "", cell.lower()) for cell in row]
        for header in _HEADERS:
            if set(header) <= set(cells):
                return position, cells.index(header[0]), cells.index(header[1])
    return None


def _is_bare_edge_list(rows: Rows) -> bool:
    """Two columns of names, unlike a table of data: no measurements, and no row repeated."""
    if not rows or max(map(len, rows)) not in (2, 3):
        return False
    ends = [cell for row in rows for cell in row[:2]]
    numbers = [cell for cell in ends if _NUMBER.fullmatch(cell)]
    if numbers and (len(numbers) < len(ends) or not all(map(str.isdigit, numbers))):
        return False
    return len(set(map(tuple, rows))) == len(rows)


def _read_edge_list(rows: Rows, source: int, target: int, builder: GraphBuilder, first_row: int) -> None:
    check_edge_count(len(rows))
    kinds = {i for row in rows for i, cell in enumerate(row) if mark_of_word(cell)} - {source, target}
    for number, row in enumerate(rows, start=first_row):
        a, b, kind = (row[i] if i < len(row) else "" for i in (source, target, min(kinds, default=len(row))))
        mark = mark_of_word(kind or "->")
        if mark is None:
            raise GraphError(f"Row {number} of the edge list has the kind {kind!r}. Use ->, <-> or --.")
        if not a and b:
            raise GraphError(f"Row {number} of the edge list has an effect, {b!r}, but no cause.")
        if a and not b:
            builder.add_node(a)
        elif a:
            builder.add_edge(a, mark, b)


def _as_matrix(rows: Rows) -> tuple[list[str], Rows] | None:
    """The names and the square of cells, with the rows in the order of the columns."""
    for start, header in enumerate(rows[:_TITLE_ROWS]):
        body = rows[start + 1 :]
        names = header[len(header) - len(body) :]
        if len(body) < 2 or len(header) - len(body) not in (0, 1) or len(set(names) - {""}) < len(body):
            continue
        fold = str if {row[0] for row in body} == set(names) else str.casefold
        by_name = {fold(row[0]): row[1:] for row in body}
        if len(by_name) == len(names) and by_name.keys() == set(map(fold, names)):
            body = [by_name[fold(name)] for name in names]
        elif header != names or cell_value(header[0]) is not None:
            continue
        if all(len(row) == len(names) and cell_value(row[i]) is not None for i, row in enumerate(body)):
            return names, body
    return None


def cell_value(cell: str) -> float | None:
    """A matrix cell as a number, or None if it is text."""
    return float(cell.replace(",", ".")) if _NUMBER.fullmatch(cell) else _TRUTH.get(cell.lower())


def _read_matrix(names: list[str], cells: Rows, builder: GraphBuilder) -> None:
    """A cell that is not zero is an edge from its row to its column. Mirrored ones mean no direction."""
    for name in names:
        builder.add_node(name)
    value_of = {cell: cell_value(cell) for cell in {cell for row in cells for cell in row}}
    values: dict[tuple[str, str], float] = {}
    for a, row in zip(names, cells, strict=True):
        for b, cell in zip(names, row, strict=True):
            value = value_of[cell]
            if value is None or (value and a == b):
                expected = "0, since no node causes itself" if a == b else "a number"
                raise GraphError(f"The matrix has {cell!r} in row {a}, column {b}. Expected {expected}.")
            if value:
                values[a, b] = value
        check_edge_count(len(values) // 2)
    coded = -1 in values.values() and all((b, a) in values for a, b in values)
    for (a, b), value in values.items():
        mirrored = values.get((b, a))
        if coded:
            add_coded_edge(builder, a, b, value, values[b, a])
        elif mirrored is None or value == mirrored == 1:
            builder.add_edge(a, "--" if mirrored else "->", b)
        else:
            raise GraphError(
                f"The matrix has edges both ways between {a} and {b} ({value:g} and {mirrored:g}). "
                "Keep one, or put 1 in both cells for an edge of unknown direction."
            )
    if not coded:
        directed = [f"{a} -> {b}" for a, b in values if (b, a) not in values]
        builder.note("The matrix was read with causes in rows and effects in columns, as in", directed[:1])
