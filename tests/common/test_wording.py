"""Lists, suggestions and JSON values."""

from dataclasses import dataclass

import numpy as np
import pytest

from dagcheck.common.json_values import json_value
from dagcheck.common.wording import did_you_mean, listed


@pytest.mark.parametrize(
    ("values", "options", "expected"),
    [
        ("abc", {"most": 2}, "a, b, c"),
        ("abcd", {"most": 2}, "a, b and 2 more"),
        ("abcd", {"most": None, "separator": "; "}, "a; b; c; d"),
        (["a\x1b", 1], {"quoted": True}, "'a\\x1b', '1'"),
    ],
)
def test_lists(values, options, expected):
    assert listed(values, **options) == expected


@pytest.mark.parametrize(("written", "meant"), [("BMI", "bmi"), ("incme", "Income"), ("age", "age at entry")])
def test_a_suggestion_keeps_the_spelling_of_the_choice(written, meant):
    assert did_you_mean(written, ["bmi", "Income", "age at entry"]) == f" Did you mean {meant!r}?"


def test_nothing_is_suggested_for_an_unrelated_name():
    assert did_you_mean("height", ["bmi", "?"]) == did_you_mean("!", ["bmi", "?"]) == ""


def test_what_json_lacks_is_described_without_an_address():
    @dataclass
    class Point:
        x: float

    values = [np.float32(0.5), np.inf, {1: np.arange(2)}, object()]
    assert json_value([*values, Point(np.nan)]) == [0.5, None, {"1": [0, 1]}, "<object>", {"x": None}]
    assert json_value(values, by_repr=True) == [0.5, "inf", {"1": [0, 1]}, "<object object>"]
