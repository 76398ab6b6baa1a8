"""The result of a check, with the ways to show it. Jinja2 and matplotlib are loaded only when needed."""

from os import PathLike
from typing import TYPE_CHECKING, Any, overload

from dagcheck.graph.amend.amend import amended_text
from dagcheck.report.dot_report import annotated_dot
from dagcheck.report.json_report import json_text, report_document
from dagcheck.report.result import CheckResult
from dagcheck.report.save import File, returned_or_saved
from dagcheck.report.tabular import report_csv, report_frame
from dagcheck.report.terminal import report_text

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from pandas import DataFrame


class Report(CheckResult):
    """What the data say about a graph, as `check` returns it. Print it, or use one of the `to_` methods.

    Attributes
    ----------
    verdict : {"contradicted", "not_contradicted", "inconclusive"}
        Data can contradict a graph, but never prove it. An inconclusive check could not have seen much.
    violations : list of Outcome
        The statements that the graph implies and the data contradict, largest effect first.
    findings : list of Finding
        The violations in groups that one edit explains, largest effect first.
    misfit : float
        How far the data are from the graph, in nats for each row. One correlation of 0.5 gives 0.14.
    plan : list of Step
        Edits that can all be made together. Each has its `edit` in words, and its share `misfit_removed`.
    repaired : Graph
        The graph after the whole plan.
    tests : tuple of Outcome
        Every test, engine by engine. The first engine's tests come first and give the verdict.
    graph : Graph
        The graph that was checked.
    settings : Settings
        The options of the check, with the seed that reproduces it.
    diagnosis : Diagnosis
        All that is said beyond the tests, such as adjustment sets and the smallest detectable effects.
    n_rows : int
        The rows of the table. Each test leaves out those that lack one of its variables.
    columns : mapping of str to ColumnSummary
        Each node's column type, number of levels and number of missing values.
    notes : tuple of str
        How the graph and the table were read.
    dependence : list of Dependence
        How the rows are related, each with a `kind`, its `columns` and whether it was `declared`.

    Examples
    --------
    >>> import dagcheck
    >>> data = dagcheck.simulate.from_graph("a -> b -> c; a -> c", 300, types="continuous", rng=0)
    >>> report = dagcheck.check("a -> b -> c", data, n_jobs=1)
    >>> report.verdict
    'contradicted'
    >>> print(report.violations[0].statement)
    a _||_ c | b
    """

    def to_dict(self) -> dict[str, Any]:
        """The JSON report as Python values.

        Returns
        -------
        dict
            Plain lists, dictionaries, numbers and strings, with None for a number that is not finite.

        Examples
        --------
        >>> import dagcheck
        >>> data = dagcheck.simulate.from_graph("a -> b -> c; a -> c", 300, types="continuous", rng=0)
        >>> report = dagcheck.check("a -> b -> c", data, n_jobs=1)
        >>> report.to_dict()["tests"][0]["given"]
        ['b']
        """
        return report_document(self)

    def to_repaired(self, path: File = None) -> str | None:
        """The graph after the whole plan, in the form in which it was written.

        Parameters
        ----------
        path : str or path-like, optional
            A file to write, as UTF-8. An existing file is replaced only if it holds a graph.

        Returns
        -------
        str or None
            The text, or None if it was written to `path`. A graph that was given as an object gives dagitty.

        Examples
        --------
        >>> import dagcheck
        >>> data = dagcheck.simulate.from_graph("a -> b -> c; a -> c", 300, types="continuous", rng=0)
        >>> print(dagcheck.check("b ~ a; c ~ b", data, n_jobs=1).to_repaired(), end="")
        b ~ a; c ~ b
        c ~ a
        """
        return returned_or_saved(amended_text(self.graph, self.repaired), "repaired", path)

    def to_frame(self) -> "DataFrame":
        """The tests as a table.

        Returns
        -------
        pandas.DataFrame
            One row for each test, indexed by its position in `tests`.

        Examples
        --------
        >>> import dagcheck
        >>> data = dagcheck.simulate.from_graph("a -> b -> c; a -> c", 300, types="continuous", rng=0)
        >>> report = dagcheck.check("a -> b -> c", data, n_jobs=1)
        >>> report.to_frame()[["x", "y", "given", "status"]]
           x  y given    status
        0  a  c     b  violated
        """
        return report_frame(self)

    @overload
    def to_json(self, path: None = None) -> str: ...
    @overload
    def to_json(self, path: str | PathLike[str]) -> None: ...
    def to_json(self, path: File = None) -> str | None:
        """The report as strict JSON, with one line for each test.

        Parameters
        ----------
        path : str or path-like, optional
            A file to write, as UTF-8. An existing file is replaced only if it is an earlier report.

        Returns
        -------
        str or None
            The text, or None if it was written to `path`.

        Examples
        --------
        >>> import dagcheck
        >>> data = dagcheck.simulate.from_graph("a -> b -> c; a -> c", 300, types="continuous", rng=0)
        >>> report = dagcheck.check("a -> b -> c", data, n_jobs=1)
        >>> report.to_json().splitlines()[2].strip()
        '"verdict": "contradicted",'
        """
        return returned_or_saved(json_text(self.to_dict()), "json", path)

    @overload
    def to_csv(self, path: None = None) -> str: ...
    @overload
    def to_csv(self, path: str | PathLike[str]) -> None: ...
    def to_csv(self, path: File = None) -> str | None:
        """The table of `to_frame` as CSV, with no cell that a spreadsheet would run.

        Parameters
        ----------
        path : str or path-like, optional
            A file to write, as UTF-8. An existing file is replaced only if it is an earlier report.

        Returns
        -------
        str or None
            The text, or None if it was written to `path`.

        Examples
        --------
        >>> import dagcheck
        >>> data = dagcheck.simulate.from_graph("a -> b -> c; a -> c", 300, types="continuous", rng=0)
        >>> report = dagcheck.check("a -> b -> c", data, n_jobs=1)
        >>> report.to_csv().splitlines()[1].split(",")[:5]
        ['a', 'c', 'b', 'gcm', 'violated']
        """
        return returned_or_saved(report_csv(self), "csv", path)

    @overload
    def to_dot(self, path: None = None) -> str: ...
    @overload
    def to_dot(self, path: str | PathLike[str]) -> None: ...
    def to_dot(self, path: File = None) -> str | None:
        """The graph as DOT, with the findings marked on its nodes and listed in its caption.

        Parameters
        ----------
        path : str or path-like, optional
            A file to write, as UTF-8. An existing file is replaced only if it is an earlier report.

        Returns
        -------
        str or None
            The text, or None if it was written to `path`.

        Examples
        --------
        >>> import dagcheck
        >>> data = dagcheck.simulate.from_graph("a -> b -> c; a -> c", 300, types="continuous", rng=0)
        >>> report = dagcheck.check("a -> b -> c", data, n_jobs=1)
        >>> dagcheck.read_graph(report.to_dot()) == report.graph
        True
        """
        return returned_or_saved(annotated_dot(self), "dot", path)

    @overload
    def to_html(self, path: None = None) -> str: ...
    @overload
    def to_html(self, path: str | PathLike[str]) -> None: ...
    def to_html(self, path: File = None) -> str | None:
        """One self-contained page, with drawings and plots. It holds no rows of the data.

        Parameters
        ----------
        path : str or path-like, optional
            A file to write, as UTF-8. An existing file is replaced only if it is an earlier report.

        Returns
        -------
        str or None
            The text, or None if it was written to `path`.

        Examples
        --------
        >>> import dagcheck
        >>> data = dagcheck.simulate.from_graph("a -> b -> c; a -> c", 300, types="continuous", rng=0)
        >>> report = dagcheck.check("a -> b -> c", data, n_jobs=1)
        >>> report.to_html().splitlines()[0]
        '<!DOCTYPE html>'
        """
        from dagcheck.report.html_report import report_page

        return returned_or_saved(report_page(self), "html", path)

    def plot(self, ax: "Axes | None" = None, *, top: int = 20) -> "Axes":
        """Draw a forest plot of the effects and their 95% intervals, violations first.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw. By default a new figure is made, outside pyplot.
        top : int, default 20
            The most tests to show.

        Returns
        -------
        matplotlib.axes.Axes

        Examples
        --------
        >>> import dagcheck
        >>> data = dagcheck.simulate.from_graph("a -> b -> c; a -> c", 300, types="continuous", rng=0)
        >>> report = dagcheck.check("a -> b -> c", data, n_jobs=1)
        >>> len(report.plot().get_yticks())
        1
        """
        from dagcheck.report.axes import shown_after_cell
        from dagcheck.report.plots import forest_plot

        return shown_after_cell(forest_plot(self, ax, top))

    def plot_shape(self, test: int | None = None, ax: "Axes | None" = None) -> "Axes":
        """Draw how the two sides of a violation are related. Under independence the plot is flat at zero.

        Parameters
        ----------
        test : int, optional
            A position in `tests`. The first test of each finding has a shape, and so have the next
            largest violations, up to four in all. The default is the first finding's.
        ax : matplotlib.axes.Axes, optional
            Where to draw. By default a new figure is made, outside pyplot.

        Returns
        -------
        matplotlib.axes.Axes

        Raises
        ------
        UsageError
            If the test has no shape.

        Examples
        --------
        >>> import dagcheck
        >>> data = dagcheck.simulate.from_graph("a -> b -> c; a -> c", 300, types="continuous", rng=0)
        >>> report = dagcheck.check("a -> b -> c", data, n_jobs=1)
        >>> report.plot_shape(report.findings[0].tests[0]).has_data()
        True
        """
        from dagcheck.report.axes import shown_after_cell
        from dagcheck.report.plots import shape_plot

        return shown_after_cell(shape_plot(self, test, ax))

    def __repr__(self) -> str:
        return report_text(self)

    def _repr_html_(self) -> str:
        from dagcheck.report.html_report import notebook_report

        return notebook_report(self)
