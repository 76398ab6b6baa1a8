"""Quoted names, spelled the same way in dagitty text, DOT text and statements."""

import re

# Straight quotes of either kind, or the curly ones that word processors put in their place.
QUOTED = r"""(?s:"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|[“„][^“”„]*+[”“]|‘[^‘’]*+’)"""  # noqa: RUF001

_ESCAPE = re.compile(r"""\\(?:(["'\\])|\r?\n)""")


def quote(name: str) -> str:
    return '"' + name.replace("\\", "\\\\").replace('"', '\\"') + '"'


def unquote(text: str) -> str:
    """The name inside a match of `QUOTED`. A backslash at the end of a line joins it to the next."""
    return _ESCAPE.sub(lambda escape: escape[1] or "", text[1:-1])
