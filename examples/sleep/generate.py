"""A simulated survey of coffee and sleep in 1,000 workers. No worker is real. The data follow model.dot.

python examples/sleep/generate.py    # rewrites data.csv
"""

from pathlib import Path

import numpy as np
import pandas as pd


def simulate(rng=0, n=1000):
    rng = np.random.default_rng(rng)
    age = rng.integers(20, 66, n)
    shift = rng.choice(["day", "evening", "night"], n, p=[0.6, 0.25, 0.15])
    night, evening = shift == "night", shift == "evening"
    # Stress peaks in mid-life, which a linear test would miss.
    stress = 55 - 0.03 * (age - 43) ** 2 + 8 * night + rng.normal(0, 10, n)
    coffee = rng.poisson(np.exp(0.7 + 0.025 * (stress - 50) + 0.4 * night + 0.2 * evening))
    sleep = 7.8 - 0.03 * (stress - 50) - 0.15 * coffee - 0.7 * night + rng.normal(0, 0.7, n)
    mistake = rng.random(n) < 1 / (1 + np.exp(1.3 + 0.9 * (sleep - 7)))
    columns = {
        "age": age,
        "shift": shift,
        "stress": stress.round(1),
        "coffee": coffee,
        "sleep": sleep.round(1),
    }
    return pd.DataFrame(columns | {"mistake": np.where(mistake, "yes", "no")})


if __name__ == "__main__":
    simulate().to_csv(Path(__file__).with_name("data.csv"), index=False, lineterminator="\n")
