"""The engines by name. An engine's module is imported only when it is asked for."""

from importlib import import_module
from typing import TYPE_CHECKING

from dagcheck.common.validation import one_of

if TYPE_CHECKING:
    from dagcheck.engines.base import Engine

ENGINES = {
    "gcm": ("dagcheck.engines.gcm.engine", "GCM"),
    "gcm-textbook": ("dagcheck.engines.textbook", "TextbookGCM"),
    "cci": ("dagcheck.engines.cci.engine", "CCI"),
    "cci-paper": ("dagcheck.engines.cci.paper", "CCIPaper"),
    "pcm": ("dagcheck.engines.pcm", "PCM"),
    "ghcm": ("dagcheck.engines.ghcm", "GHCM"),
    "kci": ("dagcheck.engines.kci", "KCI"),
    "linear": ("dagcheck.engines.linear.engine", "Linear"),
    "multinomial": ("dagcheck.engines.multinomial", "Multinomial"),
    "chisq": ("dagcheck.engines.chisq", "ChiSquare"),
}


def engine_class(name: str) -> type["Engine"]:
    module, class_name = ENGINES[one_of("engine", name, ENGINES)]
    return getattr(import_module(module), class_name)


def engine_names(text: str) -> list[str]:
    """The names in a list such as "gcm,linear"."""
    return list(dict.fromkeys(one_of("engine", name.strip(), ENGINES) for name in text.split(",")))
