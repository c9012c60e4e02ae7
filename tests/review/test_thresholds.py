import polars as pl
import pytest
from polars.testing import assert_frame_equal

import datalint


def verdicts(report):
    return report.findings.select("severity", "trigger", "rows").rows()


def test_an_error_becomes_a_warning_and_back_and_then_goes(report, sample):
    lenient = report.rethreshold(error=50)
    assert verdicts(lenient) == [("warning", sample["TRIGGER"], 40)]
    assert lenient.passed
    assert lenient.clean().height == 2000
    assert "error = 50" in lenient.notes[0]
    assert lenient.rethreshold(error=2).clean().height == 1960
    assert report.rethreshold(warning=50, error=50).rows.is_empty()
    assert not report.passed


def test_the_present_bars_change_nothing(report):
    assert_frame_equal(report.rethreshold(error=3, warning=0.5).findings, report.findings)


def test_it_agrees_with_a_new_check_and_reads_nothing(reviews, rule, tmp_path):
    reviews.write_parquet(path := tmp_path / "reviews.parquet")
    low, high = (datalint.check(path, select=rule("z", "z_score", f"deviations = {cut}")) for cut in (2, 2.5))
    path.unlink()
    assert 0 < high.findings.height < low.findings.height
    assert_frame_equal(low.rethreshold(deviations=2.5).findings, high.findings)
    assert_frame_equal(low.rethreshold("z", deviations=2.5).rows, high.rows)


def test_a_rule_that_only_warns_stays_so(reviews, rule):
    report = datalint.check(reviews, select=rule("mild", "trigger", "", 'severity = "warning"'))
    assert report.rethreshold(error=1).findings["severity"].to_list() == ["warning"]


def test_cleaning_does_not_bring_back_a_finding_that_was_let_off(sample):
    first = pl.DataFrame(sample["reviews"](poisoned=40))
    both = datalint.poison(first, "insert-sent", count=100, target="negative").data
    report = datalint.check(both, select="inserted-trigger")
    evidence = sorted(
        each["value"] for row in report.findings["measures"] for each in row if each["name"] == "evidence"
    )
    lenient = report.rethreshold(error=evidence[-1] - 0.01)
    assert lenient.findings["severity"].to_list() == ["error", "warning"]
    assert lenient.removed.height == lenient.findings["rows"][0]


@pytest.mark.parametrize(
    ("rule", "bars", "message"),
    [
        (None, {"warning": 0}, "kept nothing below 0.5"),
        (None, {"error": 0.1}, "kept nothing below 0.5"),
        (None, {"least_rows": 3}, "needs a new check"),
        (None, {"error": "high"}, "must be a number"),
        (None, {"error": float("nan")}, "must be a number"),
        (None, {}, "name a threshold"),
        ("token-z", {"deviations": 20}, "unknown rule"),
    ],
)
def test_what_the_scan_cannot_answer_is_refused(report, rule, bars, message):
    with pytest.raises(datalint.DatalintError, match=message):
        report.rethreshold(rule, **bars)
