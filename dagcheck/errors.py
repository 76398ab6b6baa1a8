"""The errors that dagcheck raises on purpose. Each message names the cause and, where it can, the fix."""


class DagcheckError(Exception):
    """Base of every deliberate error. The command prints the message and exits with status 2."""


class GraphError(DagcheckError):
    """The graph cannot be read, or does not support the request."""


class DataError(DagcheckError):
    """The table cannot be read, or does not fit the graph."""


class EngineError(DagcheckError):
    """The engine cannot honour these columns or options."""


class UsageError(DagcheckError):
    """An option has a value that makes no sense."""


class LimitError(DagcheckError):
    """The input is past a stated limit."""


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
