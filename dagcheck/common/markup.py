"""The templates, in which users' text stays text."""

import base64
import re
from functools import cache
from typing import Any

import jinja2
from markupsafe import Markup, escape

from dagcheck.common.wording import by_direction, printable


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(**values) + "\n"


def as_html(value: Any) -> Any:
    """Every value in a template passes through this. Where no tag may stand, `| plain` goes first."""
    if not isinstance(value, str) or isinstance(value, Markup):
        return value
    parts = enumerate(by_direction(printable(value)))
    return Markup("".join(f"<bdi>{escape(part)}</bdi>" if at % 2 else escape(part) for at, part in parts))


def _with_whole_arrows(text: str) -> Markup:
    """A line may break after a hyphen, and `<-` at its end would read as an arrow of its own."""
    return Markup(re.sub(r"(?:&lt;)?-&gt;", r'<span class="arrow">\g<0></span>', str(as_html(text))))


def data_url(svg: bytes) -> str:
    return Markup("data:image/svg+xml;base64,") + base64.b64encode(svg).decode()


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("dagcheck"),
        autoescape=True,
        finalize=as_html,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["plain"] = lambda text: escape(printable(text))
    environment.filters["with_whole_arrows"] = _with_whole_arrows
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    return environment
