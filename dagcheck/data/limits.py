"""How large a table may be."""

from dagcheck.errors import LimitError

MAX_BYTES = 4 * 2**30  # of a file, and of what it unpacks to
MAX_EXPANSION = 200  # real tables compress about 3 to 50 times
FREE_EXPANSION_BYTES = 128 * 2**20  # up to here, any ratio is accepted
MAX_LINE = 16 * 2**20  # characters
MAX_COLUMNS = 100_000
MAX_CELLS = 500_000_000  # rows times the columns in use
MAX_SHEET_CELLS = 50_000_000
FREE_SHEET_CELLS = 5_000_000  # up to here, a sheet may be almost empty
MAX_SHEET_SPARSITY = 20  # cells in its range for each one that is filled
MAX_LEVELS = 5_000


def check_size(size: int, name: str, packed: int | None = None) -> None:
    """Refuse a file of `size` bytes, unpacked from `packed` bytes if it is compressed."""
    if size > MAX_BYTES:
        raise LimitError(
            f"{name} holds more than the limit of {MAX_BYTES / 2**30:g} GiB. "
            "Save only the columns that the graph uses."
        )
    if packed is not None and size > max(FREE_EXPANSION_BYTES, MAX_EXPANSION * packed):
        raise LimitError(
            f"{name} unpacks to more than the limit of {MAX_EXPANSION} times its size. "
            "If it really is a table, unpack it first."
        )


def check_line(line: str) -> None:
    if len(line) > MAX_LINE:
        raise LimitError(f"A line of the table is longer than the limit of {MAX_LINE:,} characters.")


def check_columns(count: int) -> None:
    if count > MAX_COLUMNS:
        raise LimitError(
            f"The table has {count:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Keep only those that the graph uses."
        )


def check_cells(rows: int, columns: int) -> None:
    if rows * columns > MAX_CELLS:
        raise LimitError(
            f"The check would read {rows:,} rows of {columns:,} columns, "
            f"and the limit is {MAX_CELLS:,} cells. Check a part of the graph, or a sample of the rows."
        )
