"""The heat maps and the table of means of the CCI paper's study."""

import pandas as pd
from matplotlib.figure import Figure

from tests.benchmarks.harness import markdown

CATEGORICAL = {
    "A1": "Interaction",
    "A2": "ExpLog",
    "A3": "PolyData",
    "A4": "TrigData",
    "A5": "Nonlinear",
    "A6": "ComplexCategorization",
    "A7": "Multinomial",
}
CONTINUOUS = {
    "A8": "Normal",
    "A9": "Nonlinear normal",
    "A10": "Uniform noise",
    "A11": "Exponential noise",
    "A12": "Poisson noise",
    "A13": "Sinusoidal",
}
COLOURS = {"false alarms": "Reds", "power": "Blues"}
DPI = 80


def save_figures(records, folder):
    """Returns the tables of means. A record is (method, scenario, rows, rejected or None)."""
    frame = pd.DataFrame(records, columns=["method", "name", "rows", "rejected"])
    frame["skipped"], frame["rejected"] = frame.rejected.isna(), frame.rejected.eq(True)
    frame["measure"] = frame.name.str.endswith("-false").map({False: "false alarms", True: "power"})
    frame["name"] = frame.name.str.removesuffix("-false")
    parts = {}
    for kind, titles in (("categorical", CATEGORICAL), ("continuous", CONTINUOUS)):
        parts[kind] = frame[frame.name.isin(titles)]
        heat_maps(parts[kind], titles).savefig(folder / f"cci-{kind}.png", dpi=DPI)
    return "\n\n".join(f"With {kind} X and Y:\n\n{table_of_means(part)}" for kind, part in parts.items())


def heat_maps(frame, titles):
    methods = frame.method.unique()
    figure = Figure(figsize=(2 + 0.75 * len(methods) * frame.rows.nunique(), 6), layout="constrained")
    for panel, measure in zip(figure.subfigures(2), COLOURS, strict=True):
        panel.suptitle(f"{measure.capitalize()} at level 0.05, by rows", fontweight="bold")
        for axes, method in zip(
            panel.subplots(1, len(methods), sharey=True, squeeze=False)[0], methods, strict=True
        ):
            own = frame[(frame.method == method) & (frame.measure == measure)]
            rates = own.pivot_table("rejected", "name", "rows").loc[list(titles)]
            axes.imshow(rates, cmap=COLOURS[measure], vmin=0, vmax=1, aspect="auto")
            for row, values in enumerate(rates.to_numpy()):
                for column, rate in enumerate(values):
                    colour = "white" if rate > 0.55 else "black"
                    axes.text(column, row, f"{rate:.2f}", ha="center", va="center", color=colour)
            axes.set_xticks(range(rates.shape[1]), rates.columns)
            axes.set_yticks(range(len(titles)), titles.values())
            axes.set_title(method, fontsize=10)
    return figure


def table_of_means(frame):
    means = frame.pivot_table("rejected", "method", ["measure", "rows"], sort=False)
    skips = frame.groupby("method").skipped.sum()
    header = ["Method", *(f"{measure.capitalize()}, {rows:,}" for measure, rows in means.columns), "Skipped"]
    return markdown(
        header, [[name, *(f"{v:.2f}" for v in row), skips[name]] for name, row in means.iterrows()]
    )
