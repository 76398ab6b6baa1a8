"""Running many seeded simulations on all cores, and printing the results as Markdown."""

import zlib
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed, parallel_config


def generator(*key):
    """A random generator fixed by the key, such as (study, scenario, rows, run)."""
    return np.random.default_rng(zlib.crc32(repr(key).encode()))


def run_all(function, cases, jobs=-1):
    """`function(*case)` for each case, in order, with one thread in each worker."""
    with parallel_config("loky", inner_max_num_threads=1):
        return Parallel(n_jobs=jobs)(delayed(function)(*case) for case in cases)


def markdown(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def publish(page, name, text):
    """Replace what stands between `<!-- name -->` and `<!-- end -->` on a page of the docs."""
    path = Path(__file__).parents[2] / "docs" / page
    before, marker, rest = path.read_text(encoding="utf-8").partition(f"<!-- {name} -->\n")
    if not marker:
        raise SystemExit(f"{page} has no place for {name}.")
    path.write_text(before + marker + text + "\n" + rest[rest.index("<!-- end -->") :], encoding="utf-8")
    print(f"\n{name}\n{text}", flush=True)
