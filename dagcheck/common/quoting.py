"""Quoted names, spelled the same way in dagitty text, DOT text and statements."""

import re
from collections.abc import Container

# Straight quotes of either kind, or the curly ones that word processors put in their place.
QUOTED = r"""(?s:"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|[“„][^“”„]*+[”“]|‘[^‘’]*+’)"""  # noqa: RUF001

_ESCAPE = re.compile(r"""\\(?:(["'\\])|\r?\n)""")


def quote(name: str) -> str:
    return '"' + name.replace("\\", "\\\\").replace('"', '\\"') + '"'


def unquote(text: str) -> str:
    """The name inside a match of `QUOTED`. A backslash at the end of a line joins it to the next."""
    return _ESCAPE.sub(lambda escape: escape[1] or "", text[1:-1])


def split_outside_quotes(text: str, separator: str) -> list[str]:
    """Like `re.split`, but blind to what stands in double quotes. Parts are stripped, and none is empty."""
    parts, start = [], 0
    for match in re.finditer(rf'("[^"]*")|{separator}', text):
        if match[1] is None:
            parts += [text[start : match.start()], *match.groups()[1:]]
            start = match.end()
    return [part.strip() for part in [*parts, text[start:]] if part.strip()]


def split_names(text: str, known: Container[str]) -> list[str]:
    """The names in `a, "b, c"`. A text or a part that is a `known` name stays as it is."""
    parts = [text] if text in known else split_outside_quotes(text, ",")
    return [unquote(part) if part not in known and re.fullmatch(QUOTED, part) else part for part in parts]
