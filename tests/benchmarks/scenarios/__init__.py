"""All that the benchmarks and tests simulate beyond `dagcheck.simulate`. Import it from here."""

from dagcheck import simulate
from tests.benchmarks.scenarios import cci_unseen, hard, unseen
from tests.benchmarks.scenarios.designs import (
    CLUSTER_KINDS,
    WEIGHT_KINDS,
    awkward_clusters,
    clustered,
    informative_sample,
    oversampled,
)
from tests.benchmarks.scenarios.graphs import (
    FAULTS,
    dropped,
    linear_table,
    sparse_graph,
    without,
    without_random_edge,
)
from tests.benchmarks.scenarios.real import (
    REAL_DEVELOPMENT,
    REAL_KEPT_ASIDE,
    STUDIES,
    plain_trend,
    public_table,
    real_statement,
)
from tests.benchmarks.scenarios.tables import (
    CURVE_MODELS,
    bent,
    categories,
    curved_trend,
    curves,
    linear_trend,
    mixed_columns,
    one_confounder,
    parity,
    school_codes,
)

__all__ = [
    "CCI_UNSEEN",
    "CLUSTER_KINDS",
    "CURVE_MODELS",
    "FAULTS",
    "HARD",
    "REAL_DEVELOPMENT",
    "REAL_KEPT_ASIDE",
    "STUDIES",
    "UNSEEN",
    "WEIGHT_KINDS",
    "awkward_clusters",
    "bent",
    "categories",
    "clustered",
    "curved_trend",
    "curves",
    "draw",
    "dropped",
    "informative_sample",
    "linear_table",
    "linear_trend",
    "mixed_columns",
    "one_confounder",
    "oversampled",
    "parity",
    "plain_trend",
    "public_table",
    "real_statement",
    "school_codes",
    "sparse_graph",
    "without",
    "without_random_edge",
]

HARD, UNSEEN, CCI_UNSEEN = tuple(hard.MODELS), tuple(unseen.MODELS), tuple(cci_unseen.MODELS)
_MODELS = hard.MODELS | unseen.MODELS | cci_unseen.MODELS


def draw(name, n, rng):
    """A scenario from the three lists above, which are all true statements, or from `dagcheck.simulate`."""
    if name in _MODELS:
        return simulate.Scenario.of(_MODELS[name](rng, n), holds=True)
    return simulate.scenario(name, n, rng=rng)
