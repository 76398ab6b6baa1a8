"""Takes off what comes along when a graph is copied. Lines keep their numbers, for errors."""

import re

_FENCE = re.compile(r"[ \t]*+```++[ \t]*+\{?(\w*+)[^`]*+")


def without_markdown(text: str) -> str:
    """The fenced blocks of Markdown, and only those of R if it has any. Other text comes back whole."""
    if "```" not in text:
        return text
    lines: list[tuple[str | None, str]] = []
    language = None
    for line in text.split("\n"):
        if fence := _FENCE.fullmatch(line):
            language, line = fence[1].lower() if language is None else None, ""
        lines.append((language, line))
    languages: set[str | None] = {name for name, line in lines if name is not None and line.strip()}
    kept = {"r"} if "r" in languages else languages or {None}
    return "\n".join(line if name in kept else "" for name, line in lines)


def console_input(text: str) -> str:
    """What was typed at R's prompts, without what R printed. Empty if there are no prompts."""
    typed = []
    prompts: tuple[str, ...] = (">",)
    for line in text.split("\n") if re.search(r"(?m)^[ \t]*+> ", text) else ():
        is_input = line.lstrip().startswith(prompts)
        typed.append(line.lstrip()[1:] if is_input else "")
        if line.strip():
            prompts = (">", "+") if is_input else (">",)
    return "\n".join(typed)
