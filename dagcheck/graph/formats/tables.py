"""Edge lists and adjacency matrices, as rows of text cells from a file, a frame or a list."""

import csv
import io
import re
from collections import Counter
from itertools import islice
from typing import NamedTuple

from dagcheck.common.wording import shown
from dagcheck.errors import GraphError, LimitError
from dagcheck.graph.builder import ZERO_WEIGHT, GraphBuilder
from dagcheck.graph.formats.arrows import add_coded_edge, mark_of_word
from dagcheck.graph.limits import MAX_EDGES, MAX_NODES, check_edge_count

CellRows = list[list[str]]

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
_WEIGHT = re.compile(r"(edge|path)?(weights?|wt|coef(f|ficients?)?|est(imate)?|beta|strength|value|present)")
_TOTAL = re.compile(r"(grand |sub)?(totals?|sum|count|mean|average)\b", re.IGNORECASE)
_TITLE_ROWS = 10
_HEADER_CHARACTERS = 1_000
# One more than the longest table that can be read, which is enough to refuse a longer one.
MAX_GRAPH_ROWS = _TITLE_ROWS + MAX_EDGES + 1
_GRAPH_SYNTAX = re.compile(r"->|<-|--|[~→←↔]|^/[/*]")
_NUMBER = re.compile(r"[-+]?(\d++[.,]?\d*+|\.\d+)([eE][-+]?\d+)?")
_ROW_WITH_MARK = re.compile(r'\s*+[^\r\n<>]{1,200}[,;]"?(<?-++>?)"?([,;]|[\r\n]|$)')
_NETWORKX_ROW = re.compile(r"\s*+[\w.]++ [\w.]++ \{(\}|'\w+':)")
# A name has matched brackets, as around a unit, and no stray quote. Code and broken rows do not.
_NAME = re.compile(r"""(?!['([])(?:[^][(){}"“”`\r\n]|\([^()\r\n]*+\)|\[[^][\r\n]*+\])++""")
# With no header to say that it is a name, it must also not look like code, a label or a sentence.
_CODE_OR_PROSE = re.compile(r"""[=;|\\"]|[<>](?!=? ?\d)|^[-*/!<]|^[\W_]*+$|: |:$|\s\S*[.!?]$|\s'""")
_NETWORKX_DATA = re.compile(r" \{('[^{}\r\n]*+)?\}(?=\r?$)", re.MULTILINE)
_TRUTH = {"": 0.0, "na": 0.0, "-": 0.0, "false": 0.0, "true": 1.0}
_NO_GRAPH = (
    "This is not a graph in a format that dagcheck reads. Give dagitty, DOT, Mermaid, GML, GraphML, R code, "
    "formulas such as y ~ a + b, or a table. "
    "An edge list has the columns `from` and `to`. An adjacency matrix is square, with the same names "
    "on its columns and rows. If this is the table of data, give the graph first, then the data."
)


class _Row(NamedTuple):
    number: int
    a: str
    b: str
    kind: str
    weight: str


def is_edge_list(text: str) -> bool:
    """Whether text that holds arrows or braces is a table even so."""
    if _find_header(_split(text[:_HEADER_CHARACTERS])[0]):
        return True
    return bool(_ROW_WITH_MARK.match(text) or _NETWORKX_ROW.match(text))


def read_table_text(text: str, builder: GraphBuilder) -> None:
    rows, separator = _split(text)
    # Any prose splits at its spaces, but not into rows of one length.
    lengths = {len(row) for row in rows[1:] if row}
    if separator == " " and len(lengths - {1}) > 1:
        raise GraphError(_NO_GRAPH)
    read_rows(rows, builder, is_text=True, is_spaced=separator == " ")


def read_rows(
    rows: CellRows, builder: GraphBuilder, *, is_text: bool = False, is_spaced: bool = False
) -> None:
    """Read a table. A frame's first row is its header. In text, that is so only if it names known columns."""
    used = {i for row in rows for i, cell in enumerate(row) if cell}
    rows = [[cell for i, cell in enumerate(row) if i in used] for row in rows]
    filled = [row for row in rows if any(row)]
    if header := _find_header(rows):
        _read_headed(rows, *header, builder, is_text)
    elif (matrix := _as_matrix(filled)) and (not is_text or all(map(_NAME.fullmatch, matrix[0]))):
        _read_matrix(*matrix, builder)
    elif is_text and _is_bare_edge_list(filled) and _holds_only_names(filled, is_spaced):
        read_pairs(rows, builder)
        builder.note("The edge list has no header `from,to`, so its first row is an edge", filled[0])
    elif not is_text and _is_bare_edge_list(filled[1:]):
        read_pairs(rows[1:], builder, weighted=rows[0][-1] == "2" or bool(_WEIGHT.match(_plain(rows[0][-1]))))
    else:
        raise GraphError(_NO_GRAPH)


def read_pairs(rows: CellRows, builder: GraphBuilder, *, weighted: bool = True) -> None:
    """Rows of (from, to), (from, mark, to), (from, to, mark) or (from, to, weight)."""
    edges = []
    for number, row in enumerate(rows, start=1):
        a, b, last = [*row, "", "", ""][:3]
        if last and mark_of_word(b):
            b, last = last, b
        if len(row) > 3 or (not mark_of_word(last) and cell_value(last) is None):
            raise GraphError(f"Row {number} of the edge list, {row[:5]}, is not a pair of nodes.")
        edges.append(_Row(number, a, b, mark_of_word(last) or "", last if weighted else ""))
    _add_rows(edges, builder)


def _split(text: str) -> tuple[CellRows, str]:
    text = re.sub(r"(?m)\A\s*+sep=.\r?$|^#[^\r\n,;\t]*+(?=\r?$)", "", text)
    text = _NETWORKX_DATA.sub(
        lambda data: " 0" if re.search(r"'weight': 0(\.0)?[,}]", data[0]) else " 1", text
    )
    sample = re.sub(r'"[^"]*+"', "", text[:10_000])
    # Decimal commas can outnumber the separator, but then a comma is missing from the header.
    separator = max("\t;,", key=lambda char: sum(char in line for line in sample.splitlines()))
    if separator not in sample:
        separator, text = " ", re.sub(r"(?m)^ ++|(?<! ) ++(?=\r?$)", "", text)
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    try:
        rows = list(islice(reader, MAX_GRAPH_ROWS))
    except csv.Error as error:
        raise GraphError(f"Line {reader.line_num} of the graph cannot be read: {error}.") from None
    if max(map(len, rows), default=0) > MAX_NODES + 1:
        raise LimitError(f"The graph's table has more columns than the limit of {MAX_NODES:,} nodes.")
    return [[cell.strip() for cell in row] for row in rows], separator


def _plain(heading: str) -> str:
    return re.sub(r"[ _]", "", heading.lower())


def _find_header(rows: CellRows) -> tuple[int, int, int] | None:
    """The row of an edge list's header, with the columns of the two ends."""
    for position, row in enumerate(rows[:_TITLE_ROWS]):
        if any(map(_GRAPH_SYNTAX.search, row)):  # `cause -> effect` is an edge
            break
        cells = [_plain(cell) for cell in row]
        for header in _HEADERS:
            if set(header) <= set(cells) and all(_NAME.fullmatch(cell) for cell in cells if cell):
                return position, cells.index(header[0]), cells.index(header[1])
    return None


def _is_bare_edge_list(rows: CellRows) -> bool:
    """Two columns of names, unlike a table of data: no measurements, and no row repeated."""
    if not rows or max(map(len, rows)) not in (2, 3):
        return False
    ends = [cell for row in rows for cell in row[:2]]
    numbers = [cell for cell in ends if _NUMBER.fullmatch(cell)]
    if numbers and (len(numbers) < len(ends) or not all(map(str.isdigit, numbers))):
        return False
    return len(set(map(tuple, rows))) == len(rows)


def _holds_only_names(rows: CellRows, is_spaced: bool) -> bool:
    """Whether rows with no header are edges, rather than code, prose or a title."""
    ends = [[cell for cell in row if cell and not mark_of_word(cell)][:2] for row in rows]
    uses = Counter(name for names in ends for name in set(names))
    if len(ends[0]) < 2 or any(not _NAME.fullmatch(name) or _CODE_OR_PROSE.search(name) for name in uses):
        return False
    # A row that shares no name with another may be any text, so it must be as plain as `a,b`.
    apart = [names for names in ends if all(uses[name] == 1 for name in names)]
    if is_spaced and len(rows[0]) == 2 and (ends[0] in apart or uses["import"] == len(rows)):
        return False
    return not any(" " in name or _TOTAL.fullmatch(name) for names in apart for name in names)


def _read_headed(
    rows: CellRows, position: int, source: int, target: int, builder: GraphBuilder, is_text: bool
) -> None:
    header = [_plain(cell) for cell in rows[position]]
    body = {number: row for number, row in enumerate(rows, start=1) if number > position + 1 and any(row)}
    if [row[0] for row in body.values() if len(row) > len(header)] == [str(i + 1) for i in range(len(body))]:
        body = {number: row[1:] for number, row in body.items()}  # R writes no heading over row numbers
    kinds = {i for row in body.values() for i, cell in enumerate(row) if mark_of_word(cell)} - {
        source,
        target,
    }
    weights = [i for i, heading in enumerate(header) if _WEIGHT.fullmatch(heading)]
    columns = (source, target, min(kinds, default=None), min(weights, default=None))
    edges = [
        _Row(number, *(dict(enumerate(row)).get(-1 if i is None else i, "") for i in columns))
        for number, row in body.items()
    ]
    if header[source] == "name":  # ggdag lists a node with no children as going to NA
        edges = [_Row(edge.number, *("" if cell == "NA" else cell for cell in edge[1:])) for edge in edges]
    uses = Counter(name for edge in edges for name in (edge.a, edge.b))
    for edge in edges:
        for name in (edge.a, edge.b):
            if is_text and name and not _NAME.fullmatch(name):
                raise GraphError(
                    f"Row {edge.number} of the edge list has a stray quote or bracket: {shown(name)}."
                )
        has_no_effect = not edge.b or (uses[edge.b] == 1 and bool(_NUMBER.fullmatch(edge.b)))
        is_remark = _TOTAL.match(edge.a) or (not edge.b and _CODE_OR_PROSE.search(edge.a))
        if uses[edge.a] == 1 and has_no_effect and (is_remark or (not edge.b and cell_value(edge.weight))):
            raise GraphError(
                f"Row {edge.number} of the edge list, {shown(edge.a)}, is a total or a remark. Remove it."
            )
    _add_rows(edges, builder)


def _add_rows(rows: list[_Row], builder: GraphBuilder) -> None:
    check_edge_count(len(rows))
    zeros = []
    for number, a, b, kind, weight in rows:
        mark = mark_of_word(kind or "->")
        if mark is None:
            raise GraphError(f"Row {number} of the edge list has the kind {kind!r}. Use ->, <-> or --.")
        if not a and b:
            raise GraphError(f"Row {number} of the edge list has an effect, {b!r}, but no cause.")
        for name in filter(None, (a, b)):
            builder.add_node(name)
        if b and weight.lower() not in ("", "na", "-") and cell_value(weight) == 0:  # a blank is unknown
            zeros.append(f"{a} {mark} {b}")
        elif b:
            builder.add_edge(a, mark, b)
    builder.note(ZERO_WEIGHT, zeros)


def _as_matrix(rows: CellRows) -> tuple[list[str], CellRows] | None:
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


def _read_matrix(names: list[str], cells: CellRows, builder: GraphBuilder) -> None:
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
