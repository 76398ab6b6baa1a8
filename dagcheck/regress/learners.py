"""Learners by name or as scikit-learn estimators: checked, cloned, seeded and fitted.

scikit-learn and XGBoost are slow to import, so they load only when a learner is built.
"""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy as np

from dagcheck.common.arrays import Floats, Ints, Mask
from dagcheck.common.validation import LEARNERS
from dagcheck.data.dataset import Variable
from dagcheck.errors import EngineError, UsageError
from dagcheck.regress.named import fit_named, named_estimator


class Estimator(Protocol):
    """A scikit-learn regressor, classifier or pipeline."""

    def fit(self, features: Any, target: Any, /) -> Any: ...
    def predict(self, features: Any, /) -> Any: ...
    def get_params(self, deep: bool = True) -> dict[str, Any]: ...


Learner = str | Estimator  # a name is one of LEARNERS


def check_learner(learner: Learner, *, weighted: bool = False, targets: Sequence[Variable] = ()) -> None:
    """Refuse, before anything is fitted, a learner that cannot predict `targets` or take weights."""
    if isinstance(learner, str):
        if learner not in LEARNERS:
            raise UsageError(
                f"Unknown learner {learner!r}. Choose from {', '.join(LEARNERS)}, "
                "or pass a scikit-learn estimator."
            )
        return
    if isinstance(learner, type):
        raise UsageError(f"The learner is a class. Pass an instance: {learner.__name__}().")
    name = type(learner).__name__
    if lacking := [method for method in ("fit", "predict", "get_params") if not hasattr(learner, method)]:
        raise UsageError(f"The learner {name} is no scikit-learn estimator: it lacks {', '.join(lacking)}.")
    if weighted and _weight_keyword(learner) is None:
        raise EngineError(f"The learner {name} takes no sample_weight, so it cannot honour the weights.")
    if is_classifier(learner):
        if not hasattr(learner, "predict_proba"):
            raise EngineError(
                f"The classifier {name} has no predict_proba. Use one that has, or a regressor."
            )
        if numeric := sorted({target.name for target in targets if not classifiable(target)}):
            raise EngineError(f"The classifier {name} cannot predict {', '.join(numeric)}. Use a regressor.")


def require_regressor(engine: str, learner: Learner) -> None:
    check_learner(learner)
    if is_classifier(learner):
        raise EngineError(
            f"The {engine} engine needs a regressor, and {type(learner).__name__} is a classifier."
        )


def classifiable(variable: Variable) -> bool:
    return variable.categorical or variable.kind == "ordinal"


def is_classifier(learner: Learner) -> bool:
    if isinstance(learner, str):
        return False
    from sklearn import base

    # scikit-learn's own test fails on estimators that do not derive from its base class.
    if hasattr(learner, "__sklearn_tags__"):
        return bool(base.is_classifier(learner))
    return hasattr(learner, "predict_proba")


def make_learner(learner: Learner, rng: np.random.Generator, *, classify: bool = False) -> Any:
    """An unfitted, seeded, single-threaded estimator. `classify` chooses the kind for a name only."""
    from sklearn.base import clone

    model = named_estimator(learner, classify) if isinstance(learner, str) else clone(learner)
    parameters = model.get_params(deep=True)
    changes = {}
    for key in sorted(parameters):
        path, _, name = key.rpartition("__")
        if name == "random_state":
            changes[key] = int(rng.integers(2**31 - 1))
        elif name == "n_jobs":
            # None is one thread in scikit-learn, where any other value may warn, but all threads elsewhere.
            module = type(parameters.get(path, model)).__module__
            if parameters[key] is not None or not module.startswith("sklearn."):
                changes[key] = 1
    if changes:
        model.set_params(**changes)
    return model


def _weight_keyword(model: Any) -> str | None:
    """The name under which `fit` takes row weights, through pipelines and wrappers."""
    from sklearn.compose import TransformedTargetRegressor
    from sklearn.pipeline import Pipeline
    from sklearn.utils.validation import has_fit_parameter

    if isinstance(model, Pipeline):
        step, last = model.steps[-1]
        inner = _weight_keyword(last)
        return inner and f"{step}__{inner}"
    if isinstance(model, TransformedTargetRegressor):
        return "sample_weight" if model.regressor is None else _weight_keyword(model.regressor)
    if has_fit_parameter(model, "sample_weight"):
        return "sample_weight"
    # Searches such as GridSearchCV hand their keywords on.
    searched = hasattr(model, "refit") and hasattr(model, "estimator")
    return _weight_keyword(model.estimator) if searched else None


def fit(model: Any, features: Floats, target: Floats | Ints, weights: Floats | None = None) -> Any:
    """Fit `model` in place and return it."""
    keywords = {}
    if weights is not None:
        check_learner(model, weighted=True)
        keywords[str(_weight_keyword(model))] = weights / weights.mean()
    try:
        model.fit(features, target, **keywords)
    except (ValueError, TypeError) as error:
        raise _failure(model, error) from error
    return model


def _failure(model: Any, cause: object) -> EngineError:
    return EngineError(f"The learner {type(model).__name__} failed: {cause}")


def _predictions(model: Any, method: str, features: Floats) -> Floats:
    try:
        values = np.asarray(getattr(model, method)(features), dtype=float).reshape(len(features), -1)
    except (ValueError, TypeError) as error:
        raise _failure(model, error) from error
    if not np.isfinite(values).all():
        raise _failure(model, "it predicted values that are not finite.")
    return values


def fit_estimator(
    learner: Learner,
    features: Floats,
    targets: Floats,
    rng: np.random.Generator,
    weights: Floats | None = None,
) -> Callable[[Floats], Floats]:
    """Regress each column of `targets`, and return a function from features to a matrix of means.

    A classifier takes each distinct row of `targets` as a class.
    """
    if features.shape[1] == 0 or not np.ptp(targets, axis=0).any():
        means = np.average(targets, axis=0, weights=weights)
        return lambda rows: np.tile(means, (len(rows), 1))
    if is_classifier(learner):
        classes, labels = np.unique(targets, axis=0, return_inverse=True)
        classifier = fit(make_learner(learner, rng), features, labels.ravel(), weights)
        return lambda rows: _predictions(classifier, "predict_proba", rows) @ classes
    models = [fit(make_learner(learner, rng), features, target, weights) for target in targets.T]
    return lambda rows: np.hstack([_predictions(model, "predict", rows) for model in models])


def fit_predict(
    learner: Learner,
    features: Floats,
    targets: Floats,
    train: Mask,
    rng: np.random.Generator,
    weights: Floats | None = None,
) -> Floats:
    """Predictions for all rows of `features`. `targets` and `weights` are those of the `train` rows."""
    if isinstance(learner, str) and features.shape[1] and np.ptp(targets, axis=0).any():
        return fit_named(learner, features, targets, train, rng, weights)
    return fit_estimator(learner, features[train], targets, rng, weights)(features)
