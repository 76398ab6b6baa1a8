"""Running many seeded simulations on all cores, and printing the results as Markdown."""

import zlib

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
