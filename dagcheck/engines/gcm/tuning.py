"""The default test's tuning constants, each with its reason. docs/method.md has the formulas that use them.

The basis and the penalties, which other engines share, have theirs in `regress`.
"""

# Shares of the level, before they are scaled to add up to 1 over the shapes that apply to a pair.
# Most real dependence shows as a trend, which keeps the larger part.
MAIN_WEIGHT = 0.6
ONE_SIDED_WEIGHTS = {"bend": 0.04, "wave": 0.04, "levels": 0.15, "spread": 0.05, "codes": 0.03}
TWO_SIDED_WEIGHTS = {"levels": 0.25, "spread": 0.02}
# Where the trend is that of heavy-tailed values, a few rows can hide what the ranks show plainly.
RANK_WEIGHT = 0.2
# Among few categories, Pearson's test has this share. It uses tables with expected counts this large.
PEARSON_WEIGHT, LEAST_EXPECTED_COUNT = 0.5, 3
# Interactions: with one column, with its waves, and with the cells of several discrete columns.
STEADY_WEIGHT, WAVY_WEIGHT, CELL_WEIGHT = 0.09, 0.08, 0.04
# Products of squares and waves are skewed, so their far tails are the least exact, and that is where a
# corrected check reads them. Their p-values are doubled there, a margin that fades in between these two.
MARGIN, MARGIN_STARTS, MARGIN_FULL = 2.0, 0.03, 0.001

# With this many rows to a cell, fitting every cell's mean costs little power and leaves no fitting error.
ROWS_PER_CELL = 15
# A pair with gaps shares its set's regression if it has this share of the set's rows, and this many.
SHARED_SHARE, SHARED_ROWS = 0.7, 100

# A blatant dependence is first confirmed on this many rows: fewer could not learn what fools the screen.
FIRST_ROWS = 2000
# The rows are doubled until they should give this chi-square statistic, which is well past DECISIVE.
EXPECTED_STATISTIC = 70

# Rows that stand in for a row, among those nearest to it. More would reach further, and share less.
NEIGHBOURS = 4
# The scores at which a probe calls for a refit. One that was not needed costs power, so the bar is higher for
# the kinds of which there are many.
PROBE_SCORES = {"neighbours": 2.0, "axis": 2.8, "groups": 3.0}
# If a side's residual is this alike between near rows, its fit has missed something.
MISFIT_SCORE = 2.2
# A probe that fired by chance does so again after the refit, so it then needs this score. The exception is
# the one among the refit's own neighbours: it is new, and the first fit is by then known to err.
CERTAIN_SCORE, CLOSEST_SCORE = 3.0, 1.5
# A number whose groups' means follow it by this many standard errors is a measurement, and no label.
TREND_SCORE = 2.5
# Near rows share only part of a row's fitting error, so what they show is scaled up by this much.
EXTRAPOLATION = 3.0
# Shared error that could explain less than this share of a covariance is subtracted without a refit.
NEGLIGIBLE_SHARE = 0.1
# With this few columns a search costs little power, and finds shared error that is too faint for the probes.
FEW_COLUMNS = 6
# If refits removed nearly all of an effect, this share of it is taken to be still there. If they removed
# half, it is half this share of that half, since a small change is mostly noise.
LEFTOVER = 0.25
# Each refit follows one combination of the two sides' columns, and categories can need several.
MAX_REFITS = 3
# The first refit searches this many rows at most, and each further one twice as many. Its fit uses all.
SEARCH_ROWS = 2000
# A refit that leaves less than this share of a statistic must predict new rows better than the first fit.
EXPLAINS = 0.75

# With fewer rows than this to an axis, a learned projection would follow the noise.
ROWS_PER_AXIS = 10
# How much more a term must explain if it was itself fitted to the target.
PENALTY_FACTOR = 3.0
# A rule must explain this many times the noise variance, which the best candidate seldom does by chance.
MIN_RULE_GAIN = 16.0
MAX_RULES = 12
# A row counts for half where the rules moved the fit by this much, in squared residual units, times the
# fourth root of the rows: edges are placed more exactly with more of them.
HALF_WEIGHT_MOVE = 0.27
# However rough the surface, this share of the rows keeps at least half its weight.
TRUSTED_SHARE = 0.4
# A statement is vacuous if a refit leaves less of each side than these shares: of what the screen left, and
# of its variance.
STILL_SHRINKING, ALMOST_FIXED = 0.3, 3e-4
