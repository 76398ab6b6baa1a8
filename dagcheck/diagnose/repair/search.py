"""Finding the faults behind the violations, and ranking the edits that could mend each.

The leading hypothesis is the fewest edits that explain every known violation. Follow-up tests try to refute
it, and each success is one more violation to explain. Once it stands, each of its edits is one fault, and
rival edits for that fault are tested in turn. Only a confirmed violation ever counts against an edit: that
a dependence was not found says too little.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice

from dagcheck.diagnose.repair.cover import Cover
from dagcheck.diagnose.repair.edits import Edit, Hypothesis, Sides, edges_between
from dagcheck.diagnose.repair.followup_tests import is_pair, sides
from dagcheck.diagnose.repair.open_paths import Walks
from dagcheck.diagnose.repair.questions import against_rivals, implied_afresh
from dagcheck.graph.separation import members

MAX_REVERSALS = 20  # for one fault; each needs a search of its own
FOLLOWED_EDITS, NODES_PER_FOLLOWED_EDIT = 5, 3
MAX_VARIED = 2  # other edits whose direction is left open while one fault's edits are judged
OPTION_PRICE = 0.02  # of ranking one edit, from the budget of follow-ups
MAX_TIES = 40  # tied edits of one fault whose further implications are tested


@dataclass(frozen=True)
class Option:
    """An edit for one fault, with the repair of the other faults that suits it best."""

    edit: Edit
    context: Walks
    left: int  # the violations that stay implied
    misfit: int  # how many pairs those are about


@dataclass(frozen=True)
class Fault:
    edit: Edit  # the leading one
    violations: int
    options: list[Option]  # best first, forbidden ones included
    checked: bool


def too_many(lead: Hypothesis, nodes: int) -> bool:
    """A graph this far off has more faults behind each repair, and follow-ups would never settle them."""
    return len(lead.edits) > max(FOLLOWED_EDITS, nodes / NODES_PER_FOLLOWED_EDIT)


class Search:
    def __init__(self, cover: Cover, editable: Collection[str]) -> None:
        self._cover, self._followups, self._editable = cover, cover.followups, frozenset(editable)
        self._examined: set[Hypothesis] = set()

    def faults(self) -> list[Fault]:
        self._followups.split_vectors()
        while True:
            lead = self._cover.best()
            # With faults left over, a follow-up could fail for their sake and blame the wrong edit.
            self._followups.exhausted |= bool(self._cover.walks(lead).implied)
            self._followups.exhausted |= too_many(lead, len(self._editable))
            if not self._refuted(lead) and (faults := self._faults_of(lead)) is not None:
                return faults

    def _refuted(self, hypothesis: Hypothesis) -> bool:
        if hypothesis in self._examined or self._followups.exhausted:
            return False
        if self._followups.find_violation(implied_afresh(hypothesis, self._followups)):
            return True
        self._examined.add(hypothesis)
        return False

    def _faults_of(self, lead: Hypothesis) -> list[Fault] | None:
        """None if testing the rivals refutes the lead itself."""
        standing = self._cover.walks(lead).implied
        shares = self._shares(lead, standing)
        # An edit that only follow-up tests call for is no finding: those stay as new violations.
        reported = lead.without(*(edit for edit in lead.edits if edit not in shares))
        reported = reported if reported.order else lead
        faults = []
        for edit, violations in shares.items():
            while True:
                options = self._options(reported, edit, violations, standing)
                if self._followups.exhausted or not self._challenge(
                    options, self._key_pair(edit, violations)
                ):
                    break
                if self._cover.walks(lead).implied != standing:
                    return None
            faults.append(Fault(edit, violations, options, checked=not self._followups.exhausted))
        return faults

    def _shares(self, lead: Hypothesis, standing: int) -> dict[Edit, int]:
        """The violations of each edit. A pair goes to the edit that joins it, else to one that it needs."""
        followups, cover = self._followups, self._cover
        pairs: dict[Sides, int] = defaultdict(int)
        for position in members(followups.violations.everything & ~standing):
            pairs[sides(followups.violations.statements[position])] |= 1 << position
        untouched = cover.walks(Hypothesis(lead.base))
        rests = {edit: rest for edit in lead.edits if (rest := lead.without(edit)).order}
        needed = {edit: cover.walks(rest).implied for edit, rest in rests.items()}
        alone = {edit: ~untouched.after(edit) for edit in lead.edits if untouched.allows(edit)}
        joining = {edit.sides: edit for edit in rests}
        claims = [*needed.items(), *alone.items()]
        shares: dict[Edit, int] = defaultdict(int)
        for pair, violations in pairs.items():
            claimants = (edit for edit, claim in claims if claim & violations)
            shares[joining.get(pair) or next(claimants, lead.edits[0])] |= violations
        return {edit: own for edit, own in shares.items() if any(followups.sources[i] for i in members(own))}

    def _options(self, lead: Hypothesis, edit: Edit, violations: int, ignored: int) -> list[Option]:
        best: dict[Edit, Option] = {}
        misfits: dict[int, int] = {}
        for hypothesis in self._contexts(lead, edit):
            context = self._cover.walks(hypothesis)
            # An edit may be needed only to help another one with that one's violations.
            if not (unexplained := context.implied & violations or context.implied & ~ignored):
                continue
            seed = self._followups.strongest(unexplained)
            for rival in (*context.additions(seed), *islice(context.reversals(1 << seed), MAX_REVERSALS)):
                left = context.after(rival) & ~ignored
                if left >> seed & 1 or not self._editable.issuperset(rival.pair):
                    continue
                if not self._cover.constraints.possible(rival.arrow):
                    continue
                if left not in misfits:
                    misfits[left] = self._followups.pairs_among(left)
                if rival not in best or misfits[left] < best[rival].misfit:
                    best[rival] = Option(rival, context, left, misfits[left])
        self._followups.spend(OPTION_PRICE * len(best))
        return sorted(best.values(), key=lambda option: (option.misfit, self._cover.preference(option.edit)))

    def _contexts(self, lead: Hypothesis, edit: Edit) -> Iterator[Hypothesis]:
        """The other edits, also with one turned, so that no arbitrary direction there decides here."""
        rest, constraints = lead.without(edit), self._cover.constraints
        variants = [rest, *(Hypothesis(base, rest.edits) for base in self._cover.bases if base != lead.base)]
        nearest = sorted(rest.edits, key=lambda other: set(other.pair).isdisjoint(edit.pair))
        for other in [] if self._followups.exhausted else nearest[:MAX_VARIED]:
            turned = (new for new in edges_between(*other.pair) if other.action == "add" and new != other)
            variants += [
                rest.without(other).plus(new)
                for new in turned
                if constraints.possible(new.arrow) and constraints.permits(new.arrow)
            ]
        return (variant for variant in variants if variant.order)

    def _key_pair(self, edit: Edit, violations: int) -> Sides | None:
        """The pair whose dependence should outlast the separators of a wrong edit."""
        statements = self._followups.violations.statements
        if any(sides(statements[position]) == edit.sides for position in members(violations)):
            return edit.sides
        strongest = statements[self._followups.strongest(violations)]
        return sides(strongest) if is_pair(strongest) else None

    def _challenge(self, options: list[Option], pair: Sides | None) -> bool:
        """Test the best permitted edits until a new violation turns up, and say whether one did."""
        followups = self._followups
        permitted = [option for option in options if self._cover.constraints.permits(option.edit.arrow)]
        tied = [option for option in permitted if option.misfit == permitted[0].misfit]
        for context in dict.fromkeys(option.context for option in tied):
            rivals = [option.edit for option in tied if option.context is context]
            while pair and (question := against_rivals(pair, context, rivals, followups)):
                if followups.find_violation([question]):
                    return True
        return any(self._refuted(o.context.hypothesis.plus(o.edit)) for o in tied[:MAX_TIES])
