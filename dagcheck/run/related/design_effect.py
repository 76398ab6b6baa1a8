"""What related rows add to the variance of one test, and its result after that is allowed for."""

from dataclasses import dataclass, replace

from dagcheck.data.dependence import Dependence
from dagcheck.data.relations import Relation
from dagcheck.stats.effective_size import Correlogram, ResidualPair, adjust_for_effective_n
from dagcheck.stats.pair_classes import SharedGroups
from dagcheck.stats.result import CIResult, Doubt, doubted

# A relation counts if it adds this much to the variance. One that may be another over again must add clearly
# more, since two estimates of the same thing differ by chance.
NOTABLE, CLEARLY_MORE = 1.05, 1.3
# With this much more variance, a test among the related rows is worth half the level.
WORTH_A_SECOND_TEST = 1.5
MAX_GROUPINGS = 3

Sizes = dict[Relation, float]  # Each relation's design effect by itself.


@dataclass(frozen=True)
class DesignEffect:
    """The variance of a test's sum of products, over what it would be on independent rows."""

    total: float
    declared: float  # This is the part that the declared relations account for.
    modeled: float  # This is the part that the engine's own variance already has.
    relations: tuple[Relation, ...]  # All along which the sides are alike, the most telling first.
    needed: tuple[Dependence, ...]  # Those that account for the total.
    # Whether the given variables drift with the sides. Both fits then follow that drift, and pass its noise
    # on to every row, which no variance can allow for.
    given_drift: bool

    @property
    def residual(self) -> float:
        return self.total / self.modeled


def allowed_for(result: CIResult, effect: DesignEffect, tolerance: float) -> CIResult:
    """Allow for related rows. Relations that were declared are facts, and the others raise a doubt."""

    def restated(design_effect: float) -> CIResult:
        if design_effect < NOTABLE * effect.modeled:
            return result
        return adjust_for_effective_n(result, result.n / design_effect, effect.modeled, tolerance)

    if effect.residual < NOTABLE:
        return result
    adjusted = replace(restated(effect.total), dependence=effect.needed)
    guessed = not all(each.declared for each in effect.needed)
    return doubted(adjusted, restated(effect.declared), Doubt("rows")) if guessed else adjusted


def fewest_needed(known: Sizes, total: float, seen: Sizes, pair: ResidualPair) -> tuple[Sizes, float]:
    """Add to the known relations those of the seen ones that raise their joint design effect, `total`."""
    needed, least = dict(known), CLEARLY_MORE * total if known else 1.0
    # Of two that explain alike, a column says more than the bare order does.
    for relation in sorted(seen, key=lambda each: -seen[each] * CLEARLY_MORE ** bool(each.about.columns)):
        groupings = sum(each.is_grouping and each not in known for each in needed)
        if relation.is_grouping and groupings == MAX_GROUPINGS:
            continue
        joint = joint_effect(needed | {relation: seen[relation]}, pair)
        overlaps = total > 1 and not relation.about.columns
        if joint > max((CLEARLY_MORE if overlaps else NOTABLE) * total, least):
            needed[relation], total = seen[relation], joint
    return needed, total


def joint_effect(sizes: Sizes, pair: ResidualPair) -> float:
    """Relations that join different pairs of rows add up. Of those that may overlap, the largest counts."""
    groupings = {id(each.values): each.values for each in sizes if each.is_grouping}
    shared = (
        Correlogram(SharedGroups(list(groupings.values())), pair).inflation if len(groupings) > 1 else 1.0
    )
    order, dates, others = [1.0], [1.0], [shared]
    for relation, size in sizes.items():
        is_date = relation.about.kind == "time" and relation.series is None
        (order if relation.about.kind == "order" else dates if is_date else others).append(size)
    return max(max(order), max(others) + max(dates) - 1)
