"""What the user declares about the rows: the columns that group, date and place them, and censored times."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from dagcheck.common.validation import Names, as_names
from dagcheck.data.values.labels import label
from dagcheck.errors import LimitError, UsageError

Survival = Mapping[str, Sequence[object]]
# Each further grouping doubles the classes of pairs.
MAX_CLUSTER_COLUMNS = 6


@dataclass(frozen=True)
class Study:
    clusters: tuple[str, ...] = ()
    time: str | None = None
    space: tuple[str, ...] = ()
    survival: tuple[tuple[str, str, str], ...] = ()  # a node, its time column and its event column
    counts: str | None = None
    event_marks: tuple[tuple[str, str], ...] = ()  # a node, and the value that stands for its event

    def __post_init__(self) -> None:
        if len(self.clusters) > MAX_CLUSTER_COLUMNS:
            raise LimitError(f"Rows can be grouped by at most {MAX_CLUSTER_COLUMNS} columns.")
        if self.clusters[:1] == (self.time,):
            raise UsageError(f"The first --cluster names the series of a panel, and {self.time} is its time.")

    @classmethod
    def of(
        cls,
        cluster: Names | None,
        time: str | None,
        space: Names | None,
        survival: Survival | None,
        counts: str | None = None,
        weights: str | None = None,
    ) -> "Study":
        """From options that `run.options` has checked."""
        if counts is not None and (weights is not None or time is not None or space is not None):
            raise UsageError(
                "--counts cannot go with --weights, --time or --space, which are about single rows."
            )
        return cls(
            tuple(dict.fromkeys(as_names(cluster))),
            None if time is None else str(time),
            tuple(as_names(space)),
            tuple((str(node), str(pair[0]), str(pair[1])) for node, pair in (survival or {}).items()),
            None if counts is None else str(counts),
            tuple((str(node), label(named[2])) for node, named in (survival or {}).items() if named[2:]),
        )

    def columns(self, weights: object = None) -> Iterator[tuple[str, str]]:
        """Each column, after the option that names it."""
        yield from (("cluster", name) for name in self.clusters)
        yield from (("time", name) for name in [self.time] if name is not None)
        yield from (("space", name) for name in self.space)
        yield from (("survival", name) for _, *names in self.survival for name in names)
        yield from (("counts", name) for name in [self.counts] if name is not None)
        yield from (("weights", str(name)) for name in [weights] if name is not None)
