"""Numbers and sets as text."""

from collections.abc import Sequence

from dagcheck.common.wording import listed

_SMALLEST_P = 1e-15


def braces(names: Sequence[str], limit: int | None = None) -> str:
    return f"{{{listed(names, limit)}}}"


def adjusted_for(names: Sequence[str], limit: int | None) -> str:
    return braces(names, limit) if names else "nothing"


def few(limit: int | None, by: int = 3) -> int | None:
    """From a cap on names, that on items which are whole phrases."""
    return limit and max(limit // by, 1)


def _digits(size: float) -> int:
    """Two decimals, or as many as it takes for a small effect not to read as zero."""
    return 2 if size >= 0.025 or size < 5e-5 else 3 if size >= 0.0025 else 4


def decimal(value: float) -> str:
    return f"{value:z.{_digits(abs(value))}f}"


def estimate(value: float, bounds: tuple[float, float], digits: int | None = None) -> str:
    digits = _digits(max(map(abs, bounds))) if digits is None else digits
    return f"{value:z.{digits}f} [{bounds[0]:z.{digits}f}, {bounds[1]:z.{digits}f}]"


def probability(p: float) -> str:
    if p < _SMALLEST_P:
        return f"< {_SMALLEST_P:.0e}"
    if p < 0.001:
        return f"{p:.1e}".replace("e-0", "e-")
    return f"{p:.3f}" if p < 0.1 else f"{p:.2f}"


def p_is(p: float) -> str:
    return f"p {probability(p)}" if p < _SMALLEST_P else f"p = {probability(p)}"
