"""The stages that take every engine's evidence from its screen to what `status.judge` decides on.

The screen tests every statement as if its fit were right and its rows independent. Each stage is a function
of the results so far, and returns those that it changes. One that takes evidence away on a guess keeps the
stronger result beside the new one, as `unadjusted`, with the `doubt` that separates them.
"""

from dagcheck.run.confirmation import confirm, confirm_doubted, reconcile
from dagcheck.run.related.allowance import allow_for_design, compare_related_rows, remove_series_levels

STAGES = (
    allow_for_design,  # Restate a result for its effective sample size.
    compare_related_rows,  # If that is small, also test within groups, or a series in its innovations.
    confirm,  # Look for fitting error behind each result that would reject.
    confirm_doubted,  # Do the same for one that would reject if its rows were independent.
    remove_series_levels,  # Require a lagged dependence in a panel to show within its series.
    reconcile,  # Let no large p-value stand beside a large effect.
)
