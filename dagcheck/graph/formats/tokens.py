"""Splits graph text into tokens that remember their place, for errors with a line, a column and a hint."""

import re
from typing import NamedTuple

from dagcheck.common.quoting import QUOTED, unquote
from dagcheck.errors import GraphError
from dagcheck.graph.limits import check_token_count

COMMENT = r"(?://|\#)[^\r\n]*+|/\*(?s:.*?)(?:\*/|\Z)"
# Any letter of any script, with its accents, but none of Unicode's punctuation, arrows and spaces.
NAME = r"(?:[\w.]|[^\x00-\xbf\s\u2000-\u2bff\ufeff])++"
STEP = r"\[[ ]?t[ ]?(?:[-+\u2212\u2013][ ]?\d++[ ]?)?\]"  # as in x[t-1]
DECIMAL = r"(?:\d++\.?\d*+|\.\d++)"

_TOKEN = re.compile(
    rf"""(?P<skip>[\s\u200b\ufeff]++|{COMMENT})
    |(?P<edge>[<@]-++[>@]?|-++[>@]|--++|[→←↔]|[\u2013\u2014]>|(?<=[\w"][ ])o-[>o](?=[ ])|(?<=[ ])<-o(?=[ ]\w))
    |(?P<word>-?{DECIMAL}[eE][-+]\d++|-(?=\.?\d){NAME}|{NAME}(?:{STEP})?)
    |(?P<quoted>{QUOTED})
    |(?P<symbol>.)""",
    re.VERBOSE,
)
_ANGLE = re.compile("[<>]")
_QUOTE_IT = 'Put a name with spaces or punctuation in double quotes, as in "{}".'


class Token(NamedTuple):
    kind: str  # "word", "quoted", "html", "edge", "end", or the symbol itself
    value: str
    start: int
    end: int

    @property
    def is_name(self) -> bool:
        return self.kind in ("word", "quoted", "html")

    @property
    def keyword(self) -> str:
        """The token as a keyword, which has no case and is never quoted."""
        return self.value.lower() if self.kind == "word" else ""


def syntax_error(text: str, position: int, problem: str, hint: str) -> GraphError:
    lines = re.split(r"\r\n|\r|\n", text[:position])
    before = lines[-1][-60:]
    after = re.split(r"[\r\n]", text[position : position + 40])[0]
    excerpt = "".join(char if char.isprintable() else " " for char in before + after)
    return GraphError(
        f"Syntax error in the graph at line {len(lines)}, column {len(lines[-1]) + 1}: {problem}.\n"
        f"  {excerpt}\n  {' ' * len(before)}^\n{hint}"
    )


class Tokens:
    """A cursor over the tokens of dagitty, DOT or GML text."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.count = 0
        self.previous = self.next = Token("start", "", 0, 0)
        self.next = self._scan(0)

    def take(self) -> Token:
        self.previous, self.next = self.next, self._scan(self.next.end)
        return self.previous

    def accept(self, kind: str) -> bool:
        found = self.next.kind == kind
        if found:
            self.take()
        return found

    def expect(self, kind: str, hint: str, expected: str = "") -> Token:
        if self.next.kind != kind:
            raise self.unexpected(self.next, expected or kind, hint)
        return self.take()

    def finish(self, hint: str) -> None:
        self.accept(";")
        self.expect("end", hint, "the end of the graph")

    def take_name(self, expected: str, hint: str) -> Token:
        if not self.next.is_name:
            raise self.unexpected(self.next, expected, hint)
        return self.take()

    def error(self, token: Token, problem: str, hint: str) -> GraphError:
        return syntax_error(self.text, token.start, problem, hint)

    def unexpected(self, token: Token, expected: str, hint: str) -> GraphError:
        """The error for a token out of place. A likely slip replaces the general hint."""
        written = self.text[token.start : token.end]
        found = "the end of the text" if token.kind == "end" else repr(written[:30])
        return self.error(token, f"expected {expected}, found {found}", self._likely_slip(token) or hint)

    def _likely_slip(self, token: Token) -> str | None:
        if token.kind in ('"', "'", "“"):
            return "This quote is never closed."
        if len(token.kind) > 1 or token.kind in "{}[];,":
            return None
        before, after = self.text[max(0, token.start - 60) : token.start], self.text[token.start :][:60]
        if re.match(r"=>|-\s+>|<\s+-|>|-\s", after):
            return "Write an edge as ->, <-, <-> or --, with no space inside it."
        if token.kind == "(" and re.search(r"(<-|=)\s*+[\w.:]++$|(dagitty|dagify|grViz)$", before):
            return 'If this is R code, give only the graph. A name with brackets needs quotes: "bmi(kg)".'
        name = re.split(r"[\s{};,>]", before)[-1] + re.split(r"[\s{};,\[]|->|<-", after)[0]
        return _QUOTE_IT.format(name if name.isprintable() else "blood pressure")

    def _scan(self, position: int) -> Token:
        self.count += 1
        check_token_count(self.count)
        while (match := _TOKEN.match(self.text, position)) and match.lastgroup == "skip":
            if match[0].startswith("/*") and not match[0].endswith("*/", 2):
                raise syntax_error(self.text, position, "this comment is never closed", "End it with */.")
            position = match.end()
        if match is None:
            return Token("end", "", position, position)
        kind, value = match.lastgroup or "", match[0]
        if value == "<" or (value[0] == "<" and self.next.kind == "="):  # `label=<-0.5>` holds no edge
            return self._scan_html(position)
        if kind == "quoted":
            value = unquote(value)
        elif kind == "edge":
            value = _standard_mark(value)
        elif value[0] == "-" and self._follows_name(position):
            return Token("-", "-", position, position + 1)  # `covid-19` is not `covid` and `-19`
        return Token(value if kind == "symbol" else kind, value, position, match.end())

    def _follows_name(self, position: int) -> bool:
        return self.next.end == position and self.next.is_name

    def _scan_html(self, start: int) -> Token:
        depth = 0
        for angle in _ANGLE.finditer(self.text, start):
            depth += 1 if angle[0] == "<" else -1
            if depth == 0 and self.text[angle.start() - 1] == "-" and self.next.kind != "=":
                break  # a stray < must not swallow everything up to the next ->
            if depth == 0:
                return Token("html", self.text[start + 1 : angle.start()], start, angle.end())
        raise syntax_error(self.text, start, "this < is never closed", "Write an edge as ->, <-, <-> or --.")


def _standard_mark(written: str) -> str:
    mark = {"→": "->", "←": "<-", "↔": "<->"}.get(written, written).replace("o", "@")
    mark = re.sub(r"[-\u2013\u2014]+", "-", mark)
    return "--" if mark == "-" else mark
