"""Bytes as text."""

from charset_normalizer import CharsetMatch, from_bytes


def as_text(raw: bytes) -> CharsetMatch | None:
    """The reading of these bytes, with its `encoding`; `str` gives the text. None if they hold no text."""
    # The default threshold is made for prose, and refuses a table that is dense in currency signs.
    readings = from_bytes(raw, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=0.5)
    # Bytes are seldom valid UTF-8 by chance, however odd a minus sign may look beside its cp1252 reading.
    return next((each for each in readings if each.encoding == "utf_8" and b"\0" not in raw), readings.best())
