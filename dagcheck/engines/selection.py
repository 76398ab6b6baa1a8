"""From what the user wrote for `engine` to engines that are known to suit the request."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import numpy as np

from dagcheck.common.json_values import json_value
from dagcheck.data.counts import MOST_COPIES
from dagcheck.data.dataset import Dataset
from dagcheck.engines.base import Engine, Plan, Sample
from dagcheck.engines.registry import ENGINES, engine_class, engine_names
from dagcheck.errors import EngineError, UsageError
from dagcheck.graph.statement import Statement
from dagcheck.regress.learners import Learner, check_learner


class HasTest(Protocol):
    def test(self, sample: Sample, rng: np.random.Generator) -> Any: ...


EngineChoice = str | HasTest


class _Adopted(Engine):
    """Gives any object with a `test` method the rest of what an engine does."""

    def __init__(self, original: HasTest) -> None:
        self.original = original
        # Class variables in other engines, but here they differ with the object.
        vars(self).update(
            name=str(getattr(original, "name", type(original).__name__)),
            supports=frozenset(getattr(original, "supports", ())),
            thread_safe=getattr(original, "thread_safe", False),
            cost=getattr(original, "cost", "high"),
        )

    def test(self, sample: Sample, rng: np.random.Generator) -> Any:
        return self.original.test(sample, rng)


def choose_engines(
    choice: EngineChoice | Sequence[EngineChoice], learner: Learner, **features: object
) -> dict[str, Engine]:
    """The engines by the label that the report gives them. Two of one kind become `gcm` and `gcm#2`.

    Each must support those of the `features` (tolerance, cluster, weights) that are not None.
    """
    items = choice if isinstance(choice, list | tuple) else [choice]
    engines = [engine for item in items for engine in _engines(item)]
    if not engines:
        raise UsageError(f"No engine was named. Choose from {', '.join(ENGINES)}.")
    engines = [_by_method(engine) for engine in _with_learner(engines, learner)]
    labelled: dict[str, Engine] = {}
    for position, engine in enumerate(engines):
        _require_support(engine, **features)
        twins = sum(other.name == engine.name for other in engines[:position])
        labelled[f"{engine.name}#{twins + 1}" if twins else engine.name] = engine
    return labelled


def _engines(item: object) -> list[Engine]:
    if isinstance(item, str):
        return [engine_class(name)() for name in engine_names(item)]
    if isinstance(item, type):
        raise UsageError(f"The engine is a class. Pass an instance: {item.__name__}().")
    if isinstance(item, Engine):
        return [item]
    if callable(getattr(item, "test", None)):
        return [_Adopted(item)]  # type: ignore[arg-type]
    hint = " To use it for the regressions, pass it as the learner." if hasattr(item, "fit") else ""
    raise UsageError(
        f"An engine is a name or an object with a test(sample, rng) method, not {type(item).__name__}.{hint}"
    )


def _with_learner(engines: list[Engine], learner: Learner) -> list[Engine]:
    check_learner(learner)
    if isinstance(learner, str) and learner == "auto":
        return engines
    if not any("learner" in _fields(engine) for engine in engines):
        names = " or ".join(engine.name for engine in engines)
        raise EngineError(f"The {names} engine has no learner to set. Leave the learner out, or use gcm.")
    return [_set_learner(engine, learner) if "learner" in _fields(engine) else engine for engine in engines]


def _set_learner(engine: Any, learner: Learner) -> Engine:
    if engine.learner not in (_fields(engine)["learner"].default, learner):
        raise UsageError(f"The {engine.name} engine was given its own learner. Set the learner in one place.")
    return dataclasses.replace(engine, learner=learner)


def _by_method(engine: Engine) -> Engine:
    """The textbook test's settings select that test, under its own name, when they are given to `GCM`."""
    if engine.name != "gcm" or type(engine) is not engine_class("gcm"):
        return engine
    values = {name: getattr(engine, name) for name in _fields(engine)}
    changed = {name: value for name, value in values.items() if value != _fields(engine)[name].default}
    if not changed.keys() - {"refit"}:
        return engine
    if "refit" in changed:
        raise UsageError("refit belongs to the default test, and the other settings to the textbook one.")
    return engine_class("gcm-textbook")(**changed)


def _fields(engine: object) -> dict[str, dataclasses.Field[Any]]:
    fields = dataclasses.fields(engine) if dataclasses.is_dataclass(engine) else ()
    return {field.name: field for field in fields if field.init}


def _require_support(engine: Engine, **requested: object) -> None:
    for feature, value in requested.items():
        if feature not in engine.supports and value is not None:
            able = [name for name in ENGINES if feature in engine_class(name).supports]
            raise EngineError(
                f"The {engine.name} engine does not support {feature} ({value}). "
                f"Engines that do: {', '.join(able)}."
            )


def require_suitable(engine: Engine, data: Dataset, statements: Sequence[Statement], plan: Plan) -> None:
    """Raise `EngineError` unless the engine can test these statements on these columns."""
    used = {name for statement in statements for name in statement.names}
    if curves := sorted(name for name in used if data.variables[name].kind == "curve"):
        _require_support(engine, curves=", ".join(curves))
    if censored := sorted(name for name in used if data.variables[name].kind == "survival"):
        _require_support(engine, survival=", ".join(censored))
    if data.design.counted and "counts" not in engine.supports:
        _require_support(engine, weights=f"which stand for counts of over {MOST_COPIES:,} people")
    engine.validate(data, statements, plan)


def engine_options(engine: Engine) -> Mapping[str, Any]:
    """An engine's settings as JSON values, for the report."""
    source = engine.original if isinstance(engine, _Adopted) else engine
    return {name: json_value(getattr(source, name), by_repr=True) for name in _fields(source)}
