"""The other tools, each at its defaults. They are needed only for the benchmarks."""

import logging
import subprocess
import warnings

import numpy as np


def _quietly():
    warnings.simplefilter("ignore")
    logging.disable(logging.CRITICAL)


def r_command(rscript, script, *arguments):
    if not rscript:
        raise SystemExit("This part needs R with dagitty. Give the path of its Rscript with --rscript.")
    return [rscript, "-e", script, *arguments]


def run_r(rscript, script, *arguments, text=""):
    return subprocess.check_output(r_command(rscript, script, *arguments), input=text, text=True)


def pgmpy_pvalue(scenario):
    from pgmpy.ci_tests import PillaiTrace

    _quietly()
    test = PillaiTrace(data=scenario.data)
    test(scenario.x, scenario.y, list(scenario.given))
    return float(test.p_value_)


def dowhy_pvalue(scenario):
    from dowhy.gcm.independence_test import kernel_based

    _quietly()
    np.random.seed(0)
    data = scenario.data
    return float(
        kernel_based(*(data[names].to_numpy() for names in (scenario.x, scenario.y, list(scenario.given))))
    )


def as_codes(frame):
    return frame.apply(lambda column: column.cat.codes if column.dtype == "category" else column)


def _numbers(scenario):
    """X, then Y, then the conditioning columns, with categories as integer codes."""
    frame = scenario.data[[scenario.x, scenario.y, *scenario.given]]
    return as_codes(frame).to_numpy(float)


def rcot_pvalue(scenario):
    from causallearn.utils.cit import CIT

    _quietly()
    np.random.seed(0)
    numbers = _numbers(scenario)
    return float(CIT(numbers, "rcit", rcit=False)(0, 1, list(range(2, numbers.shape[1]))))


def cmiknn_pvalue(scenario):
    from tigramite.independence_tests.cmiknn import CMIknn

    _quietly()
    x, y, given = np.split(_numbers(scenario), [1, 2], axis=1)
    # Its 500 shuffles and its threads are cut down, so that the table can be made at all.
    return float(CMIknn(sig_samples=99, workers=1, seed=0).run_test_raw(x, y, given)[1])


def _as_networkx(graph, kind):
    model = kind()
    model.add_nodes_from(graph.nodes)
    model.add_edges_from(graph.directed)
    return model


def pgmpy_check(graph, data):
    """Imports are done here, so that the function which this returns can be timed without them."""
    from pgmpy.base import DAG
    from pgmpy.metrics import ImpliedCIs

    _quietly()
    metric = ImpliedCIs(ci_test="pillai", show_progress=False)
    return lambda: metric.evaluate(X=data, causal_graph=_as_networkx(graph, DAG))


def dowhy_check(graph, data):
    import networkx
    from dowhy.gcm import config
    from dowhy.gcm.falsify import falsify_graph

    _quietly()
    config.set_default_n_jobs(1)
    return lambda: falsify_graph(
        _as_networkx(graph, networkx.DiGraph), data, n_jobs=1, show_progress_bar=False
    )


TESTS = {"pgmpy": pgmpy_pvalue, "DoWhy": dowhy_pvalue, "RCoT": rcot_pvalue, "CMIknn": cmiknn_pvalue}
