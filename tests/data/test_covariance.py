"""A matrix as data."""

import io

import numpy as np
import pandas as pd
import pytest

import dagcheck
from dagcheck.cli import main
from dagcheck.data.covariance import stand_in_rows
from dagcheck.errors import DagcheckError
from tests.benchmarks.accuracy.factors import model, responses

EXPECTED = pd.DataFrame([[1, 0.5, -0.2], [0.5, 1, 0.3], [-0.2, 0.3, 1]], list("abc"), list("abc"))
FORMS = [
    ",a,b,c\na,1,.5,-.2\nb,.5,1,.3\nc,-.2,.3,1\n",
    "a,b,c\r\n1,,\r\n.5,1,\r\n-.2,.3,1\r\n",
    "a b c\n1\n.5 1\n-.2 .3 1\n",
    "a 4\nb 1 1\nc -1.2 .9 9",
    "Correlations\n\na 1.00\nb 0,50 1,00\nc -0,20 0,30 1,00",
    ";a;b;c\na;1;0,5;-0,2\nb;;1;0,3\nc;;;1\n",
    "a,b,c\n1,0,0\n.5,1,0\n-.2,.3,1\n",
    "Table 1\nVariable\tM\tSD\t1\t2\t3\n1. a\t3.1\t0.9\t(.81)\n2. b\t2\t1\t.50**\t(.7)\n"
    "3. c\t4\t2\t\u2212.20*\t.30\t(.9)\nNote. * p < .05",
    "      1    2    3\n1. a  \u2014\n2. b  .50  \u2014\n3. c  -.20 .30  \u2014\nM 3.1 2.0 4.0\nSD 1 1 2\n",
    ",a,b,c\nc,-.2,.3,1\na,1,.5,-.2\nb,.5,1,.3\n",
    "name,a,b,c\na\nb,.5\nc,-.2,.3\n",
]


@pytest.mark.parametrize("text", FORMS)
def test_printed_forms_give_the_same_correlations(text):
    pd.testing.assert_frame_equal(stand_in_rows(io.StringIO(text), 50, None).corr(), EXPECTED)


def test_frames_and_workbooks(tmp_path):
    EXPECTED.to_excel(tmp_path / "m.xlsx")
    triangle = EXPECTED.where(np.tri(3, dtype=bool))
    for source in (triangle, EXPECTED.reset_index(drop=True), EXPECTED.reset_index(), tmp_path / "m.xlsx"):
        pd.testing.assert_frame_equal(stand_in_rows(source, 50, None).corr(), EXPECTED)


def test_a_matrix_and_its_table_give_the_same_pvalues_and_findings(chain):
    factors = responses(np.random.default_rng(0), 800, fault="cross-loading")
    for graph, frame in ((model(3, 3), factors), ("a -> b; c -> d", chain)):
        raw = dagcheck.check(graph, frame, engine="linear")
        for matrix in (frame.cov(), frame.corr()):
            report = dagcheck.check(graph, matrix, covariance=len(frame))
            assert [t.p_value for t in report.tests] == pytest.approx(
                [t.p_value for t in raw.tests], rel=1e-6
            )
            assert report.plan[0].edge == raw.plan[0].edge and not report.diagnosis.profiles


def test_the_command(tmp_path, chain, capsys):
    chain.cov().to_csv(matrix := str(tmp_path / "matrix.csv"))
    good = "a -> b -> c -> d"
    assert main([good, matrix, "--covariance", "300"]) == 0
    assert main(["a -> b; c -> d", matrix, "--covariance", "300", "--compare", good]) == 1
    assert main([good, matrix]) == 2 and "--covariance" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("a,b,c\n1,.5,.2\n.4,1,.3\n.2,.3,1", {}, "not symmetric: a and b"),
        ("a,b,c\n1\n.9,1\n-.9,.9,1", {}, "not positive definite"),
        ("a,b,c\n1\n.5,0\n.2,.3,1", {}, "b has no variance"),
        ("a,b,c\n1\n.5,1\n.2,1", {}, "row of c has 2 numbers"),
        ("1\n.5,1\n.2,.3,1", {}, "names"),
        ("", {}, "names"),
        ("a,b,c\n" + "1.5,2,3\n" * 9, {}, "leave out --covariance"),
        (FORMS[0], {"covariance": 5}, "more than 6 rows"),
        (FORMS[0], {"covariance": 10**9}, "takes up to"),
        (FORMS[0], {"engine": "kci"}, "only by the linear engine"),
        (FORMS[0], {"cluster": "a"}, "--cluster is for rows"),
        (FORMS[0], {"holdout": 0.3}, "needs rows"),
    ],
)
def test_bad_input_names_its_cause(text, options, message):
    with pytest.raises(DagcheckError, match=message):
        dagcheck.check("a -> b -> c", io.StringIO(text), **{"covariance": 100} | options)


def test_means_after_the_matrix_are_not_taken_for_entries(tmp_path):
    (path := tmp_path / "matrix.csv").write_text(",a,b,c,M,SD\na,1,,,.1,5\nb,.5,1,,.2,6\nc,.3,.5,1,.1,7\n")
    with pytest.raises(dagcheck.DataError, match="column M follows"):
        dagcheck.check("a -> b -> c", path, covariance=200)
