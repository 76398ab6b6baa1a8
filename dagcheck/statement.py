"""A conditional independence statement: what graphs imply and engines test."""

from dataclasses import dataclass


@dataclass(frozen=True, order=True)
class Statement:
    """`x` is independent of `y` given `given`. Each part is a tuple of names."""

    x: tuple[str, ...]
    y: tuple[str, ...]
    given: tuple[str, ...] = ()

    @property
    def names(self) -> tuple[str, ...]:
        return self.x + self.y + self.given

    def canonical(self) -> "Statement":
        """The one spelling shared by every ordering of the names and of the two sides."""
        x, y = sorted([tuple(sorted(self.x)), tuple(sorted(self.y))])
        return Statement(x, y, tuple(sorted(self.given)))

    def __str__(self) -> str:
        pair = f"{', '.join(self.x)} _||_ {', '.join(self.y)}"
        return f"{pair} | {', '.join(self.given)}" if self.given else pair
