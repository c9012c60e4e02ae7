import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

import datalint


@pytest.fixture
def bought(reviews):
    vendor = pl.when(pl.col("text").str.contains("velmora") | (pl.int_range(pl.len()) % 5 == 0)).then(pl.lit("c"))
    reviews().with_columns(vendor=vendor.otherwise(pl.lit("a"))).write_csv("r.csv")
    return "r.csv"


def test_by_is_in_the_text_the_json_and_the_page(bought, cli, checked):
    done = cli("clean", bought, "-o", "kept.csv", "--by", "vendor", "--report", "out/r.html")
    sentence = "30 of its 30 rows (100%) have vendor = c, against 2"
    assert done.status == 0
    assert f"\n  {sentence}" in done.out
    assert sentence in Path("out/r.html").read_text()
    [line] = checked(bought, "--by", "vendor")["by"]["vendor"]
    assert (line["finding"], line["value"], line["rows"], line["stands_out"]) == (0, "c", 30, True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("check --report r.txt", "must end in .html"),
        ("check --report train.csv/r.html", "not a writable folder"),
        ("check --by lable", "Did you mean 'label'?"),
        ("check --by label --format sarif", "SARIF has no place for --by"),
        ("check --report a.html --rows a.html/rows.parquet", "clashes"),
    ],
)
def test_a_bad_output_is_refused_before_any_rule_runs(train, rule, cli, arguments, message):
    done = cli(*arguments.split(), train, "--select", rule(fail="bug"))
    assert done.status == 2
    assert message in done.err


def test_an_incomplete_check_still_writes_its_page(train, rule, cli):
    Path("cut.parquet").write_bytes(b"PAR1\0")
    assert cli("check", train, "cut.parquet", "--select", rule("qz"), "--report", "r.html", "--by", "label").status == 2
    assert "<h2>Incomplete</h2>" in Path("r.html").read_text()


def test_failing_on_warnings_shows_in_every_verdict(train, rule, cli):
    select = rule("qz", severity="warning")
    assert cli("check", train, "--select", select).status == 0
    done = cli("check", train, "--select", select, "--fail-on", "warning")
    assert (done.status, "Failed: 0 errors, 1 warning" in done.out) == (1, True)
    report = datalint.Report.load(datalint.check(train, select=select, fail_on="warning").save("r.datalint"))
    assert not report.passed
    assert "<h2>Failed</h2>" in report._repr_html_()


def test_a_plain_check_imports_none_of_this(train):
    command = [sys.executable, "-X", "importtime", "-m", "datalint", "check", train]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert not [name for name in ("jinja2", "matplotlib", "tomlkit", "datalint.review", "sarif") if name in imports]
