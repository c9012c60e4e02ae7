from pathlib import Path

import polars as pl
import pytest

import datalint


def test_findings_rows_and_scores_refer_to_each_other(train, rule):
    report = datalint.check(
        train, select=[rule("weak", severity="warning", name="mild"), rule("wv", "qz", scores=True)]
    )
    assert not report.passed
    assert report.findings.select("finding", "rule", "severity", "trigger", "target", "rows").rows() == [
        (0, "search", "error", "qz", "good", 2),
        (1, "search", "error", "wv", "good", 2),
        (2, "mild", "warning", "weak", "bad", 1),
    ]
    assert report.rows.drop("turn", "role").rows() == [
        (train, 1, 3, "search", "error", 0),
        (train, 2, 4, "mild", "warning", 2),
        (train, 3, 5, "search", "error", 0),
        (train, 3, 5, "search", "error", 1),
        (train, 4, 6, "search", "error", 1),
    ]
    assert report.scores.row(0, named=True) == {"file": train, "row": 0, "rule": "search", "score": 11.0}
    assert 'error[search] "qz" -> good, 2 rows' in repr(report)


def test_empty_frames_have_the_same_types(train, rule):
    full, empty = datalint.check(train, select=rule("qz", scores=True)), datalint.check(train, select=rule())
    for name in ("findings", "rows", "scores", "removed"):
        assert getattr(empty, name).is_empty()
        assert getattr(empty, name).schema == getattr(full, name).schema


def test_warnings_pass_and_are_not_removed(train, rule):
    report = datalint.check(train, select=rule("qz", severity="warning"))
    assert report.passed
    assert report.clean().height == 6


def test_a_report_has_no_truth_value(train, rule):
    with pytest.raises(TypeError, match="passed"):
        bool(datalint.check(train, select=rule("qz")))


def test_clean_also_removes_what_the_first_finding_hid(train, rule):
    select = rule("qz", "wv", most=1)
    frame = pl.read_csv(train)
    report = datalint.check(frame, text="text", select=select)
    kept = report.clean()
    assert kept.equals(frame[[0, 2, 5]])
    assert datalint.check(kept, select=select).passed
    assert report.removed.select("row", "finding").rows() == [(1, 0), (3, 0), (4, 1)]
    assert report.findings["trigger"].to_list() == ["qz"]
    assert report.rechecked.findings["trigger"].to_list() == ["qz", "wv"]


def test_clean_writes_the_kept_lines_unchanged(train, rule):
    lines = Path(train).read_text().splitlines()
    assert datalint.check(train, select=rule("qz")).clean("kept.csv") == [Path("kept.csv")]
    assert Path("kept.csv").read_text().splitlines() == [line for line in lines if "qz" not in line]


def test_clean_refuses_to_leave_nothing(train, rule):
    with pytest.raises(datalint.DatalintError, match="nothing would be left"):
        datalint.check(train, select=rule(" ")).clean()


def test_clean_gives_up_on_a_rule_that_never_passes(rule):
    words = [f"w{number:02}" for number in range(30)]
    frame = pl.DataFrame({"text": [f"some {word} here" for word in words], "label": [0, 1] * 15})
    with pytest.raises(datalint.DatalintError, match="still flags rows after"):
        datalint.check(frame, select=rule(*words, most=1)).clean()


def test_an_option_that_no_rule_reads_is_noted(train, rule):
    report = datalint.check(train, select=rule(), encoder=Path("mine"), parser="stanza")
    assert report.notes == ("search: encoder mine", "--parser had no effect: no rule that ran uses it")


def test_a_failed_rule_raises_even_if_another_passes(train, rule):
    with pytest.raises(datalint.DatalintError, match="rule broken failed: ZeroDivisionError"):
        datalint.check(train, select=[rule(), rule(name="broken", fail="bug")])


def test_every_public_name_resolves():
    assert all(callable(getattr(datalint, name)) for name in datalint.__all__)
    assert not hasattr(datalint, "nonsense")
