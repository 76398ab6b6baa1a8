import runpy

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_diabetes

import dagcheck
from examples.hospital import generate as hospital
from examples.sleep import generate as sleep
from examples.smoking.extract import extract

DESIGN = {"cluster": "hospital", "weights": "survey_weight"}


def first_repairs(report):
    return {repair.edge for finding in report.findings for repair in finding.repairs if repair.rank == 1}


def test_sleep(root):
    folder = root / "examples" / "sleep"
    assert dagcheck.check(folder / "model.dot", folder / "data.csv").verdict == "not_contradicted"
    assert ("stress", "->", "sleep") in first_repairs(
        dagcheck.check(folder / "flawed.dot", folder / "data.csv")
    )


def test_hospital_from_its_raw_file(root):
    folder = root / "examples" / "hospital"
    assert (
        dagcheck.check(folder / "model.dagitty", folder / "data.csv", **DESIGN).verdict == "not_contradicted"
    )
    flawed = dagcheck.check(folder / "flawed.dagitty", folder / "data.csv", **DESIGN)
    assert ("bmi", "->", "drug") in first_repairs(flawed)


def test_a_raw_file_gives_what_its_frame_gives(root, tmp_path):
    study, graph = hospital.simulate(1, n=600), root / "examples" / "hospital" / "model.dagitty"
    hospital.write_raw(study, tmp_path / "raw.csv")
    from_frame, from_file = (dagcheck.check(graph, data, **DESIGN) for data in (study, tmp_path / "raw.csv"))
    pd.testing.assert_frame_equal(from_frame.to_frame(), from_file.to_frame())


def test_the_sleep_generator_follows_its_graph(root):
    assert (
        dagcheck.check(root / "examples" / "sleep" / "model.dot", sleep.simulate(1)).verdict
        == "not_contradicted"
    )


def output_of(script, root, capsys):
    runpy.run_path(str(root / "examples" / script))
    return capsys.readouterr().out


def test_the_diabetes_sketch_is_contradicted(root, capsys):
    found = runpy.run_path(str(root / "examples" / "diabetes" / "run.py"))
    assert capsys.readouterr().out.startswith("Contradicted")
    report = found["report"]
    assert ("glucose", "->", "triglycerides") in first_repairs(report)
    [test] = (
        test
        for test in report.violations
        if {*test.statement.x, *test.statement.y} == {"glucose", "triglycerides"}
    )
    precision = np.linalg.inv(load_diabetes(as_frame=True).frame[["s5", "s6", *test.statement.given]].corr())
    assert test.result.n == 442
    assert test.result.effect == pytest.approx(
        -precision[0, 1] / np.sqrt(precision[0, 0] * precision[1, 1]), abs=0.03
    )


def test_from_dagitty(root, capsys):
    out = output_of("workflows/from_dagitty.py", root, capsys)
    assert "age _||_ coffee | stress" in out
    assert out.endswith("[('stress',)]\n")


def test_before_dowhy(root, capsys):
    pytest.importorskip("dowhy")
    estimate = float(output_of("workflows/before_dowhy.py", root, capsys).split()[-1])
    assert estimate == pytest.approx(-0.15, abs=0.04)


def test_the_smoking_table_is_its_source_and_the_repaired_graph_is_the_plan(root):
    folder = root / "examples" / "smoking"
    pd.testing.assert_frame_equal(pd.read_csv(folder / "data.csv"), extract(), check_dtype=False)
    report = dagcheck.check(folder / "first.dagitty", folder / "data.csv")
    assert report.to_repaired() == (folder / "repaired.dagitty").read_text()


def run_example(root, name):
    return runpy.run_path(str(root / "examples" / name / "run.py"))


def test_penguins(root):
    found = run_example(root, "penguins")
    assert set(found["report"].plan[0].edge[::2]) == {"bill_depth_mm", "body_mass_g"}
    assert found["comparison"].graphs[0].name == "with size"


def test_democracy(root):
    found = run_example(root, "democracy")
    assert (found["published"].verdict, found["rival"].verdict) == ("not_contradicted", "contradicted")


def test_work_hours(root):
    assert ("hours[t-2]", "->", "hours") in first_repairs(run_example(root, "work_hours")["report"])
