"""Bytes as text."""

# In order of preference: cp1252 decodes nearly anything, and the library tries UTF-16 only after its mark.
_CODECS = {"utf_16": "utf_16", "utf_8": "utf_8_sig", "cp1252": "cp1252"}


def encoding_of(raw: bytes) -> str | None:
    """The codec for these bytes, which also drops a byte-order mark. None if they are not text."""
    from charset_normalizer import from_bytes

    # The library's ranking and default threshold are made for prose, and misjudge numbers and symbols.
    matches = from_bytes(raw, cp_isolation=list(_CODECS), threshold=100, preemptive_behaviour=False)
    possible = {name for match in matches for name in match.could_be_from_charset}
    return next((codec for name, codec in _CODECS.items() if name in possible), None)
