"""The methods paragraph: what was done, with the settings and versions that reproduce it."""

from collections.abc import Iterator, Mapping

from dagcheck.common.wording import counted, listed
from dagcheck.report import phrases, related_rows
from dagcheck.report.json_report import versions
from dagcheck.report.result import CheckResult

_GCM = "the generalised covariance measure (Shah and Peters 2020)"
_ENGINES = {
    "gcm-textbook": f"{_GCM} in its textbook form",
    "cci": "a permutation test of held-out predictive performance, adapted from Thorjussen et al. (2024)",
    "cci-paper": "the permutation test of held-out predictive performance of Thorjussen et al. (2024)",
    "pcm": "the projected covariance measure (Lundborg, Kim, Shah and Samworth)",
    "ghcm": "the generalised Hilbertian covariance measure (Lundborg, Shah and Peters)",
    "kci": "the kernel conditional independence test",
    "linear": "a test of partial correlation, which assumes linear relations",
    "multinomial": "a test between nested multinomial regressions",
    "chisq": "a stratified test of contingency tables",
}
_DEFAULT_ENGINE = (
    f"{_GCM} on the residuals of a ridge smoother, looking for trends, curves, changes in spread and "
    "interactions. A conditional result that would reject was probed for fitting error shared by both "
    "variables, tested again with a more flexible fit where that could explain it, "
    "and the larger p-value kept; the other p-values are lower bounds"
)
_CONTROLS = {
    "holm": "Holm's method, which holds the family-wise error rate",
    "bonferroni": "Bonferroni's method, which holds the family-wise error rate",
    "bh": "the Benjamini-Hochberg method, which aims to hold the false discovery rate",
    "by": "the Benjamini-Yekutieli method, which holds the false discovery rate",
}


def methods(report: CheckResult) -> str:
    ran = any(outcome.status != "skipped" for outcome in report.deciding)
    parts = (_statements(report), *([_tests(report), _decisions(report)] if ran else []), _software(report))
    return " ".join(sentence for part in parts for sentence in part)


def _statements(report: CheckResult) -> Iterator[str]:
    graph, kind = report.graph, report.settings.statements
    latent = f", {len(graph.latent):,} latent" if graph.latent else ""
    rows = counted(report.n_rows, "row")
    source = f"a covariance matrix from {rows}" if report.settings.covariance else f"{rows} of data"
    verb = "checked" if any(each.status != "skipped" for each in report.deciding) else "set out to check"
    yield f"We {verb} a causal graph ({phrases.size(graph)}{latent}) against {source}."
    groups = sum(outcome.statement.kind == "tetrads" for outcome in report.deciding)
    asked = counted(
        sum(not outcome.replaces for outcome in report.deciding) - groups,
        "conditional independence statement",
    )
    if kind == "custom":
        implied = sum(outcome.implied for outcome in report.deciding)
        yield f"We chose {asked}, of which the graph implies {implied:,}."
    else:
        yield f"The graph implies {asked} ({phrases.KIND_DESCRIPTIONS[kind]})."
    if groups:
        yield (
            f"Assuming linear relations, it also implies {counted(groups, 'group')} of vanishing tetrads "
            "(Sullivant et al. 2010), each tested by a second canonical correlation in the same family."
        )
    if skipped := sum(outcome.status == "skipped" for outcome in report.deciding):
        some = skipped < len(report.deciding)
        yield f"We left out {skipped:,} that could not be tested." if some else "None could be tested."
    if added := sum(outcome.replaces is not None for outcome in report.deciding):
        yield f"We added {added:,} with another separator, where the first one fixed a variable."


def _tests(report: CheckResult) -> Iterator[str]:
    settings = report.settings
    first, *others = report.by_engine
    yield f"Statements were tested with {_engine(report, first)}."
    for label in others:
        if all(outcome.status == "skipped" for outcome in report.by_engine[label]):
            continue
        yield f"For comparison, as a separate family, they were also tested with {_engine(report, label)}."
    if any(outcome.rows_lost for outcome in report.tests):
        yield "Each test used the rows that were complete for its own variables."
    if settings.reading:
        yield f"The table was read with {_options(settings.reading)}."
    if settings.weights:
        yield f"Rows were weighted by {settings.weights}."
    if settings.counts:
        yield f"Each row of the table stood for as many cases as {settings.counts} gave."
    if declared := related_rows.declared(report):
        yield f"The tests allowed for the rows being {' and '.join(declared)}."
    if found := related_rows.found(report):
        yield f"The table showed that {found}."
    if any(outcome.result.effective_n for outcome in report.tests):
        yield "Variances were corrected by an effective sample size (Clifford, Richardson and Hémon 1989)."
    if any(outcome.result.within for outcome in report.tests):
        yield "Some statements were also tested within groups of related rows, or in a series' innovations."
    if open_ones := len(report.unresolved):
        yield f"We left {counted(open_ones, 'statement')} unresolved, for want of a known design or fit."
    if settings.survival:
        yield f"Censored times ({listed(settings.survival, None)}) were tested by Cox martingale residuals."


def _engine(report: CheckResult, label: str) -> str:
    name = label.partition("#")[0]
    options = report.settings.engine_options.get(label, {})
    if name == "gcm":
        return _DEFAULT_ENGINE
    return _ENGINES.get(name, f"the custom test {name}") + (f", with {_options(options)}" if options else "")


def _options(options: Mapping[str, object]) -> str:
    return ", ".join(f"{option} = {value}" for option, value in options.items() if value is not None)


def _decisions(report: CheckResult) -> Iterator[str]:
    settings, diagnosis = report.settings, report.diagnosis
    if settings.correction == "none":
        yield f"Each test was judged at level {settings.alpha:g}, with no correction for their number."
    else:
        yield f"P-values were adjusted by {_CONTROLS[settings.correction]} at {settings.alpha:g}."
    if any(outcome.effect is not None for outcome in report.deciding):
        yield "Effects are on the scale of a partial correlation, with unadjusted 95% intervals."
    if settings.tolerance:
        yield f"Only an effect shown to exceed {settings.tolerance:g} counted as a violation."
    if diagnosis.detectable:
        yield "Detectable effects are those found with 80% power after correction."
    for group in settings.unspecified:
        yield f"No claim was made about the relations among {listed(group, None)}."
    if settings.holdout:
        yield f"A share of {settings.holdout:g} of the rows was held out, to test the repaired graph."
    if any(finding.repairs for finding in report.findings):
        yield "Violations were grouped by the single edits that explain them, which is exploratory."
        if settings.order:
            yield f"Edits respected the time order {' < '.join(', '.join(tier) for tier in settings.order)}."
        if settings.forbid:
            yield f"No edit could make {', '.join(' '.join(edge) for edge in settings.forbid)}."
    if diagnosis.estimates and diagnosis.estimates.found:
        binary = diagnosis.estimates.exposure_levels
        model = "augmented inverse-probability weighting" if binary else "the partially linear model"
        yield f"The total effect was estimated by {model}, with cross-fitting (Chernozhukov et al. 2018)."
    if diagnosis.fisher_c:
        yield "Fisher's C is minus twice the sum of the log p-values."
    if diagnosis.relabelling:
        graphs = counted(diagnosis.relabelling.graphs, "relabelled graph")
        yield f"The share of statements rejected before correction was compared with {graphs} (Eulig et al.)."


def _software(report: CheckResult) -> Iterator[str]:
    ours, *others = (f"{package} {version}" for package, version in versions().items())
    yield f"We used {ours} with seed {report.settings.seed} ({', '.join(others)})."
