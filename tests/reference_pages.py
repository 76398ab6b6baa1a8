"""Write the parts of the manual that come from the code: python -m tests.reference_pages"""

import inspect
import re
import textwrap
from functools import cached_property

import dagcheck
from dagcheck import integrations, simulate
from dagcheck.run.options import OPTIONS, SECTIONS
from tests.benchmarks.harness import ROOT, markdown, publish

OPENING = """# API reference

This page is written from the docstrings by `python -m tests.reference_pages`. `help()` shows the same text.
The keywords that several functions share are explained once, under [`check`](#check).
"""
_HEADING = re.compile(r"(?m)^(\w[\w ]*)\n-{3,}\n")
_LISTS = ("Parameters", "Attributes", "Returns", "Yields", "Raises", "See Also")


def api_page():
    parts, explained = [OPENING], set()
    for module, prefix in ((dagcheck, ""), (simulate, "simulate."), (integrations, "integrations.")):
        public = {name: value for name in module.__all__ if callable(value := getattr(module, name))}
        for name in sorted(public, key=lambda name: (name != "check", name[0].isupper(), name.lower())):
            parts.append(_entry(f"## {prefix}{name}", name, public[name], explained))
            parts += [
                _entry(f"### {name}.{member}", member, value, explained)
                for member, value in _members(public[name])
            ]
    return "\n".join(parts)


def _members(value):
    """The documented public methods and properties of a class. An engine's are those of `Engine`."""
    if not inspect.isclass(value) or (issubclass(value, dagcheck.Engine) and value is not dagcheck.Engine):
        return
    for name, member in vars(value).items():
        wanted = inspect.isfunction(member) or isinstance(member, property | cached_property)
        if wanted and member.__doc__ and not name.startswith("_"):
            yield name, member


def _entry(heading, name, value, explained):
    summary, *sections = _HEADING.split(inspect.cleandoc(value.__doc__) + "\n")
    parts = [heading, *_signature(name, value), summary.strip()]
    for title, text in zip(sections[::2], sections[1::2], strict=True):
        if title in _LISTS:
            text = _as_list(text, explained, remember=name == "check")
        elif title == "Examples":
            text = re.sub(r"(?m)^>>>.*\n(?:.+\n)*", r"```pycon\n\g<0>```\n", text)
        parts += [f"**{title}**", re.sub(r"(?m)^\.\. (\[\d+\])", r"- \1", text).strip()]
    return "\n\n".join(parts) + "\n"


def _signature(name, value):
    if not (
        inspect.isfunction(value) or (inspect.isclass(value) and "\nParameters\n" in inspect.getdoc(value))
    ):
        return []
    kept = [each for each in inspect.signature(value).parameters.values() if each.name != "self"]
    bare = inspect.Signature([each.replace(annotation=each.empty) for each in kept])
    bare = re.sub(r"<[^<>]* at 0x\w+>", "...", str(bare))  # a function as a default
    return [f"```text\n{textwrap.fill(f'{name}{bare}', 100, subsequent_indent='    ')}\n```"]


def _as_list(text, explained, remember):
    lines, shared = [], []
    for entry in re.findall(r"(?m)^\S.*\n(?:[ ].*\n|\n(?=[ ]))*", text):
        first, _, meaning = entry.partition("\n")
        name, _, kind = first.partition(" : ")
        if entry in explained:
            shared.append(f"`{name}`")
            continue
        if remember and name in OPTIONS:
            explained.add(entry)
        lines.append(
            f"- `{name}`"
            + ": " * bool(kind or meaning)
            + ". ".join(filter(None, [kind.rstrip("."), " ".join(meaning.split())]))
        )
    return "\n".join(lines + [f"- {', '.join(shared)}: as in [`check`](#check)."] * bool(shared))


def options_table():
    rows = []
    for option in (option for section in SECTIONS.values() for option in section if option.flag):
        flags = ", ".join(
            f"`{flag}`" for flag in (f"{option.flag} {option.metavar or ''}".strip(), option.opposite) if flag
        )
        default = f" Default: `{option.default}`." * bool(option.default)
        meaning = option.help + " Repeatable." * option.repeatable + default
        rows.append([cell.replace("|", r"\|") for cell in (flags, f"`{option.keyword}`", meaning)])
    return markdown(["Option", "Keyword", "Meaning"], rows)


if __name__ == "__main__":
    (ROOT / "docs" / "api.md").write_text(api_page(), encoding="utf-8")
    publish("usage.md", "options", options_table())
