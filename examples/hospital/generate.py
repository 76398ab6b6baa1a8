"""A simulated study of a drug and stroke: 3,000 patients in 25 hospitals. No patient is real.

The population follows model.dagitty exactly. The sample does not, unless its design is taken into account:
each hospital shifts several variables, and over-65s are oversampled threefold in three regions.

    python examples/hospital/generate.py    # rewrites data.csv
"""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

HOSPITALS = 25
REGIONS = np.array(["North", "North East", "East", "South East", "South", "South West", "West", "Capital"])
REGION_INCOME = np.array([-0.2, -0.3, 0.0, 0.2, 0.1, -0.1, 0.0, 0.4])
OVERSAMPLED = ["North", "North East", "West"]


def simulate(rng=0, n=3000):
    """One study as a clean frame. `rng` is a seed or a generator."""
    rng = np.random.default_rng(rng)
    people = _population(rng, 4 * n)
    favoured = (people["age"] > 65) & people["region"].isin(OVERSAMPLED)
    people["survey_weight"] = np.where(favoured, 1.0, 3.0)
    study = people[rng.random(len(people)) < 1 / people["survey_weight"]].head(n).reset_index(drop=True)
    for column in ("income", "sbp"):
        study.loc[rng.random(len(study)) < 0.08, column] = np.nan
    return study


def _population(rng, n):
    hospital = rng.integers(HOSPITALS, size=n)

    def noise(scale=1.0):
        return rng.normal(0, scale, n)

    def by_hospital(scale):
        # Drawn afresh for each variable, so hospitals make rows alike but confound nothing.
        return rng.normal(0, scale, HOSPITALS)[hospital]

    def happens(log_odds):
        return rng.random(n) < expit(log_odds)

    age = np.round(30 + 60 * expit(by_hospital(0.2) + noise(0.8)))
    decades = (age - 60) / 10
    male = rng.random(n) < 0.5
    home = rng.integers(len(REGIONS), size=HOSPITALS)[hospital]
    region = np.where(rng.random(n) < 0.3, home, rng.integers(len(REGIONS), size=n))
    frailty = noise()
    wealth = REGION_INCOME[region] - 0.1 * (decades + 0.8) ** 2 + by_hospital(0.15) + noise(0.55)
    height = np.round(163 + 13 * male - 0.8 * decades + noise(6.5), 1)
    build = 0.011 * (height - 170) + 0.03 * male - 0.015 * decades**2 + 0.05 * frailty
    weight = np.round(79 * np.exp(build + by_hospital(0.03) + noise(0.14)), 1)
    bmi = np.round(weight / (height / 100) ** 2, 1)
    rate = np.exp(0.9 + 0.2 * decades + 0.35 * frailty + 0.15 * wealth + by_hospital(0.2))
    visits = np.where(rng.random(n) < 0.35, 0, rng.poisson(rate))
    need = 0.35 * decades + 0.4 * wealth + 0.4 * np.log1p(visits) + np.log(1.7) * (bmi - 27) / 5
    drug = happens(-1.0 + need + by_hospital(0.4))
    sbp = np.round(132 + 5 * decades + 0.9 * (bmi - 27) - 8 * drug + by_hospital(3) + noise(13))
    risk = 0.5 * decades + 0.3 * male + 0.04 * (bmi - 27) + 0.025 * (sbp - 130) - 0.3 * drug
    return pd.DataFrame(
        {
            "hospital": [f"H{number + 1:02}" for number in hospital],
            "age": age.astype(int),
            "sex": np.where(male, "male", "female"),
            "region": REGIONS[region],
            "income": np.round(36_000 * np.exp(wealth), -2),
            "height": height,
            "weight": weight,
            "bmi": bmi,
            "visits": visits,
            "drug": np.where(drug, "yes", "no"),
            "sbp": sbp,
            "stroke": happens(-4.05 + risk + by_hospital(0.2)).astype(int),
        }
    )


def write_raw(study, path):
    """Save the study as a continental spreadsheet would: a title, semicolons and decimal commas."""
    with open(path, "w", encoding="utf-8-sig", newline="") as file:
        file.write("Simulated data: no patient is real\n\n")
        study.to_csv(
            file, sep=";", decimal=",", na_rep="n/a", float_format="%.10g", index=False, lineterminator="\n"
        )


if __name__ == "__main__":
    write_raw(simulate(), Path(__file__).with_name("data.csv"))
