"""R code and lavaan models as tokens, nested by their brackets.

That is all the parsing that is needed to find calls and read formulas, and it lets unknown code pass.
"""

import re
from dataclasses import dataclass, field

from dagcheck.common.quoting import QUOTED
from dagcheck.errors import GraphError
from dagcheck.graph.formats.tokens import DECIMAL, NAME, STEP, syntax_error
from dagcheck.graph.limits import check_nesting, check_token_count

_COMMON = rf"""(?P<end>[\r\n;])
    |(?P<raw>[rR](?P<quote>["'])(?P<dashes>-*+)[(\[{{](?s:(?P<verbatim>.*?))(?:[)\]}}](?P=dashes)(?P=quote)|\Z))
    |(?P<string>\"\"\"(?s:.*?)\"\"\"|'''(?s:.*?)'''|{QUOTED})
    |(?P<number>{DECIMAL}(?:[eE][-+]?\d++)?L?(?!{NAME}))
    |(?:{NAME}:::?)?(?P<name>(?:{NAME}|`[^`]*+`)(?:\$(?:{NAME}|`[^`]*+`))*+(?:{STEP})?)
    |(?P<symbol>%[^%\s]*+%|~[ ]*+~|<<?-|->>?|\|[|>]|[=!<>:]=|.)"""
_R = re.compile(rf"(?P<skip>[^\S\r\n]++|\#[^\r\n]*+)|{_COMMON}", re.VERBOSE)
_LAVAAN = re.compile(
    rf"(?P<skip>[^\S\r\n]++|[\#!][^\r\n]*+)|(?P<operator>~\*~|=[ ]*+~|<~)|{_COMMON}", re.VERBOSE
)
_CLOSING = {"(": ")", "[": "]", "{": "}"}
_ESCAPE = re.compile(r"\\(u[0-9a-cA-C][0-9a-fA-F]{3}|[nrt\"'\\\n])")


@dataclass
class RToken:
    kind: str  # "name", "string", "number", "end", "call", or the symbol or opening bracket itself
    value: str  # of a call, the function's name without its package
    text: str = field(repr=False)
    start: int
    stop: int
    inside: list["RToken"] = field(default_factory=list)

    @property
    def written(self) -> str:
        return " ".join(self.text[self.start : self.stop].split())

    @property
    def is_control(self) -> bool:
        """Whether what follows this runs only sometimes, or many times."""
        if self.kind == "call":
            return self.value in ("if", "for", "while", "function")
        return (self.kind, self.value) == ("name", "else")

    def error(self, problem: str, hint: str) -> GraphError:
        return syntax_error(self.text, self.start, problem, hint)


Expression = list[RToken]


def tokenize(text: str, *, lavaan: bool = False) -> Expression:
    opened = [RToken("{", "", text, 0, len(text))]
    for count, match in enumerate((_LAVAAN if lavaan else _R).finditer(text)):
        check_token_count(count)
        token, siblings = _token(match), opened[-1].inside
        if token.kind in _CLOSING:
            follows_name = token.kind == "(" and siblings and siblings[-1].kind == "name"
            # In a formula on its own, `height (cm)` is more likely a name than a call.
            if follows_name and (not lavaan or siblings[-1].stop == token.start):
                token = siblings.pop()
                token.kind = "call"
            siblings.append(token)
            opened.append(token)
            check_nesting(len(opened) - 1)
        elif token.kind in _CLOSING.values():
            if len(opened) == 1 or token.kind != _CLOSING.get(opened[-1].kind, ")"):
                raise token.error(f"this {token.kind} closes nothing", "Check that the brackets match.")
            opened.pop().stop = token.stop
        elif token.kind in ("'", '"', "`"):
            raise token.error("this quote is never closed", "Add the missing quote.")
        elif token.kind != "skip" and (token.kind != "end" or opened[-1].kind == "{"):
            siblings.append(token)
    if len(opened) > 1:
        raise opened[-1].error("a bracket here is never closed", "Check that the brackets match.")
    return opened[0].inside


def _token(match: re.Match[str]) -> RToken:
    kind = match.lastgroup or ""
    value = match[kind]
    if kind == "raw":
        is_closed = match.end("verbatim") < match.end()
        kind, value = "string" if is_closed else '"', match["verbatim"]
    elif kind == "string":
        body = value[3:-3] if value.startswith(('"""', "'''")) else value[1:-1]
        value = _ESCAPE.sub(lambda escape: escape[0].encode().decode("unicode_escape"), body)
    elif kind == "name":
        value = value.replace("`", "")
    elif kind in ("symbol", "operator"):
        kind = value = value.replace(" ", "")
    return RToken(kind, value, match.string, match.start(), match.end())


def split(tokens: Expression, *separators: str) -> list[Expression]:
    parts: list[Expression] = [[]]
    for token in tokens:
        if token.kind in separators:
            parts.append([])
        else:
            parts[-1].append(token)
    return parts


def statements(tokens: Expression, *, leading: tuple[str, ...] = ()) -> list[Expression]:
    """Split at the ends of lines, but not after an operator, nor before one of the `leading` ones."""
    found: list[Expression] = [[]]
    ended = False
    for token in tokens:
        if token.kind == "end":
            last = found[-1][-1] if found[-1] else token
            ended = last.kind in ("name", "string", "number", "call", *_CLOSING) and not last.is_control
            continue
        if ended and token.kind not in leading:
            found.append([])
        found[-1].append(token)
        ended = False
    return [statement for statement in found if statement]


def arguments(call: RToken) -> list[tuple[str, Expression]]:
    """Each argument with its name, which is empty for a positional one."""
    found = []
    for part in filter(None, split(call.inside, ",")):
        is_named = len(part) > 2 and part[1].kind == "="
        found.append((part[0].value, part[2:]) if is_named else ("", part))
    return found
