"""Run a benchmark: python -m tests.benchmarks NAME [PART ...]

A benchmark is a module whose `PARTS` maps names to functions that take the `Options` and return text. That
also goes into the page of the docs that its folder is named after. Parts in `ON_REQUEST` run only when named.
"""

import argparse
import ast
import shutil
from importlib import import_module
from pathlib import Path

from tests.benchmarks.harness import ROOT, Options, publish

MODULES = {
    "accuracy": "accuracy.gcm",
    "real": "accuracy.real",
    "ablation": "accuracy.ablation",
    "related": "accuracy.related",
    "engines": "accuracy.engines",
    "cci": "accuracy.cci",
    "cci-paper": "accuracy.cci_paper",
    "diagnosis": "accuracy.diagnosis",
    "advice": "accuracy.advice",
    "estimates": "accuracy.estimates",
    "factors": "accuracy.factors",
    "detectable": "accuracy.detectable",
    "refusals": "accuracy.refusals",
    "speed": "speed.checks",
    "real-speed": "speed.real",
    "feature-speed": "speed.features",
    "engine-speed": "speed.engines",
    "diagnosis-speed": "speed.diagnosis",
    "graph-speed": "speed.graphs",
    "reading-speed": "speed.reading",
    "report-speed": "speed.reports",
    "editor-speed": "speed.editor",
    "fuzz": "fuzz",
    "screenshot": "screenshot",
}


def summary(module):
    """The first line of its docstring. An import could need a package that only this benchmark uses."""
    source = Path(__file__).parent.joinpath(*module.split(".")).with_suffix(".py")
    return ast.get_docstring(ast.parse(source.read_bytes())).splitlines()[0]


def main(argv=None):
    parser = argparse.ArgumentParser("python -m tests.benchmarks", description="Run one of the benchmarks.")
    add = parser.add_argument
    add("name", nargs="?", choices=MODULES, metavar="NAME", help="leave it out for a list")
    add("parts", nargs="*", metavar="PART", help="the parts to run; by default, those that the docs show")
    add("--scale", type=float, default=1.0, help="multiplies runs, and under 1 shrinks large inputs")
    add("--store", type=Path, default=ROOT / "build" / "benchmarks", help="for runs that can be resumed")
    add("--rscript", default=shutil.which("Rscript"), help="of an R that has dagitty")
    arguments = parser.parse_args(argv)
    if not arguments.name:
        for name, module in MODULES.items():
            print(f"{name:16} {summary(module)}")
        return
    if not arguments.scale > 0:
        parser.error("--scale must be above 0")
    benchmark = import_module(f"tests.benchmarks.{MODULES[arguments.name]}")
    if not set(arguments.parts) <= set(benchmark.PARTS):
        parser.error(f"the parts of {arguments.name} are {', '.join(benchmark.PARTS)}")
    options = Options(arguments.scale, arguments.store, arguments.rscript)
    usual = [part for part in benchmark.PARTS if part not in getattr(benchmark, "ON_REQUEST", ())]
    for part in arguments.parts or usual:
        text = benchmark.PARTS[part](options)
        print(f"\n{part}\n{text}", flush=True)
        if options.publishes and "." in (module := MODULES[arguments.name]):
            publish(f"{module.partition('.')[0]}.md", f"{arguments.name} {part}", text)


if __name__ == "__main__":
    main()
