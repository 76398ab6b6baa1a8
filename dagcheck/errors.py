"""The errors that dagcheck raises on purpose. Each message names the cause and, where it can, the fix."""

from collections.abc import Sequence


class DagcheckError(Exception):
    """The base of every deliberate error. The command prints the message and exits with status 2.

    Examples
    --------
    >>> import dagcheck
    >>> try:
    ...     dagcheck.read_graph("age -> bmi", latent="BMI")
    ... except dagcheck.DagcheckError as error:
    ...     print(error)
    The graph has no node 'BMI'. Did you mean 'bmi'?
    """


class GraphError(DagcheckError):
    """The graph cannot be read, or does not support the request.

    Examples
    --------
    >>> import dagcheck
    >>> dagcheck.read_graph("a -> b -> a")  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    dagcheck.errors.GraphError: The graph has a cycle: a -> b -> a. ...
    """


class DataError(DagcheckError):
    """The table cannot be read, or does not fit the graph.

    Examples
    --------
    >>> import dagcheck
    >>> dagcheck.check("a -> b -> c", {"a": [1, 2], "b": [3, 4]})  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    dagcheck.errors.DataError: The table has no column for 1 node:...
    """


class EngineError(DagcheckError):
    """The engine cannot honour these columns or options.

    Examples
    --------
    >>> import dagcheck
    >>> data = dagcheck.simulate.from_graph("a -> b", 100, types="continuous", rng=0)
    >>> dagcheck.ci_test(data, "a", "b", engine="chisq")  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    dagcheck.errors.EngineError: The chisq engine ...
    """


class UsageError(DagcheckError):
    """An option has a value that makes no sense.

    Examples
    --------
    >>> import dagcheck
    >>> dagcheck.implications("a -> b -> c", "pair")  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    dagcheck.errors.UsageError: kind cannot be 'pair'. Did you mean 'pairs'? ...
    """


class LimitError(DagcheckError):
    """The input is past a stated limit.

    Examples
    --------
    >>> import dagcheck
    >>> dagcheck.read_graph([(node, node + 1) for node in range(2000)])
    Traceback (most recent call last):
    dagcheck.errors.LimitError: The graph has more than 2,000 nodes, which is the limit.
    """


class Untestable(Exception):
    """Raised by an engine when the data cannot say anything about a statement, which is then skipped.

    Parameters
    ----------
    reason : str
        What the report shows.
    determined : tuple of str
        The variables that the conditioning set fixes, if that is the reason.

    Examples
    --------
    >>> from dagcheck import CIResult, Untestable
    >>> CIResult.skip(Untestable("it cannot condition"), n=100).reason
    'it cannot condition'
    """

    def __init__(self, reason: str, determined: tuple[str, ...] = ()) -> None:
        super().__init__(reason)
        self.determined = determined

    @classmethod
    def fixed(cls, names: Sequence[str], given: Sequence[str]) -> "Untestable":
        """Nothing is left of these variables once the `given` ones are known."""
        verb = "is" if len(names) == 1 else "are"
        reason = f"{', '.join(names)} {verb} fixed by {', '.join(given) or 'the rows in use'}"
        return cls(reason, tuple(names))
