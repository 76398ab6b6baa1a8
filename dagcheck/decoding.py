"""Bytes as text."""

from charset_normalizer import from_bytes


def decode(raw: bytes) -> str | None:
    """The text in UTF-8, UTF-16 or Windows-1252 bytes, or None if they hold none."""
    best = from_bytes(raw, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    return None if best is None else str(best)
