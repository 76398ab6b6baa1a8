# The public names. lazy_loader reads this list too.
from . import integrations as integrations, simulate as simulate
from .api.cci_diagnostics import CCIDiagnostics as CCIDiagnostics, cci_diagnostics as cci_diagnostics
from .api.check import check as check
from .api.ci_test import ci_test as ci_test
from .api.compare import compare as compare
from .api.discovery import (
    conditional_independence_graph as conditional_independence_graph,
    variable_importance as variable_importance,
)
from .api.matrix_test import partial_correlation_test as partial_correlation_test
from .api.residual_tests import gcm_test as gcm_test, ghcm_test as ghcm_test
from .api.session import Session as Session
from .api.testing import (
    InconsistentGraphError as InconsistentGraphError,
    assert_consistent as assert_consistent,
)
from .diagnose.results import Finding as Finding, Repair as Repair
from .engines.base import Engine as Engine, Sample as Sample
from .engines.cci.engine import CCI as CCI
from .engines.cci.metrics import Metric as Metric
from .engines.cci.paper import CCIPaper as CCIPaper
from .engines.chisq import ChiSquare as ChiSquare
from .engines.gcm.engine import GCM as GCM
from .engines.ghcm import GHCM as GHCM
from .engines.kci import KCI as KCI
from .engines.linear.engine import Linear as Linear
from .engines.multinomial import Multinomial as Multinomial
from .engines.pcm import PCM as PCM
from .engines.textbook import TextbookGCM as TextbookGCM
from .errors import (
    DagcheckError as DagcheckError,
    DataError as DataError,
    EngineError as EngineError,
    GraphError as GraphError,
    LimitError as LimitError,
    Untestable as Untestable,
    UsageError as UsageError,
)
from .graph.adjustment import (
    is_adjustment_set as is_adjustment_set,
    minimal_adjustment_sets as minimal_adjustment_sets,
)
from .graph.graph import Graph as Graph
from .graph.implications import implications as implications
from .graph.read import read_graph as read_graph
from .graph.statement import Statement as Statement
from .graph.tetrads import vanishing_tetrads as vanishing_tetrads
from .report.comparison import Comparison as Comparison
from .report.report import Report as Report
from .run.outcome import Outcome as Outcome
from .stats.result import CIResult as CIResult

__version__: str
