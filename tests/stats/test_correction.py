import numpy as np
import pytest
from hypothesis import given, strategies as st
from statsmodels.stats.multitest import multipletests

from dagcheck import UsageError
from dagcheck.common.validation import CORRECTIONS
from dagcheck.stats.correction import adjust, critical_value, strictest_level

PVALUES = st.lists(st.floats(0, 1) | st.floats(0, 0.05) | st.just(0.01), min_size=1, max_size=12)


@pytest.mark.parametrize(
    ("ours", "theirs"), [("bonferroni", "b"), ("bh", "fdr_bh"), ("by", "fdr_by"), ("holm", "h")]
)
def test_matches_statsmodels(ours, theirs):
    pvalues = np.random.default_rng(0).random(200).round(2) ** 6  # with ties and zeros
    np.testing.assert_allclose(adjust(pvalues, ours), multipletests(pvalues, method=theirs)[1])


@pytest.mark.parametrize("method", CORRECTIONS)
def test_a_skipped_test_is_no_member_of_the_family(method):
    with_gaps = adjust([np.nan, 0.01, np.nan, 0.04], method)
    assert np.isnan(with_gaps[[0, 2]]).all()
    assert with_gaps[[1, 3]].tolist() == adjust([0.01, 0.04], method).tolist()
    assert adjust([], method).size == 0
    assert critical_value([np.nan], method, 0.05) == 0


@given(PVALUES, st.sampled_from(CORRECTIONS), st.data())
def test_nothing_above_the_critical_value_is_rejected_after_pvalues_rise(pvalues, method, data):
    critical = critical_value(pvalues, method, 0.05)
    risen = np.array([data.draw(st.just(p) | st.floats(p, max(p, 0.06))) for p in pvalues])
    assert (risen[adjust(risen, method) <= 0.05] <= critical * (1 + 1e-12)).all()


@pytest.mark.parametrize("method", CORRECTIONS)
def test_the_strictest_level_is_what_a_lone_violation_must_meet(method):
    level = strictest_level(10, method, 0.05)
    assert adjust([level] + [1] * 9, method)[0] == pytest.approx(0.05)


def test_an_unknown_method_is_refused():
    with pytest.raises(UsageError, match="Did you mean 'holm'"):
        adjust([0.1], "Holm")
