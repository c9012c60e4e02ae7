import json
import os
from pathlib import Path

import polars as pl
import pytest

import datalint


def test_json_report_and_tables(cli, train, rule):
    done = cli(
        "check",
        train,
        "--select",
        rule("qz", scores=True),
        "--format",
        "json",
        "--rows",
        "r.parquet",
        "--scores",
        "s.parquet",
    )
    report = json.loads(done.out)
    [finding] = report.pop("findings")
    assert (done.status, done.err) == (1, "")
    assert report == {
        "version": 1,
        "passed": False,
        "fail_on": "error",
        "config": None,
        "baseline": None,
        "complete": True,
        "rows": 6,
        "flagged": 2,
        "classes": {"bad": 2, "good": 4},
        "sources": [
            {
                "file": train,
                "rows": 6,
                "kind": "labelled",
                "text": ["text"],
                "label": "label",
                "columns": {},
                "unscanned": [],
                "error": None,
                "reused": False,
            }
        ],
        "skipped": [],
        "reused": {},
        "rules": ["search"],
        "notes": [],
    }
    assert finding.pop("examples")[0] == {
        "file": train,
        "row": 1,
        "line": 3,
        "text": "dull qz and slow",
        "spans": [[5, 7]],
        "turn": None,
        "role": None,
        "response": None,
        "response_spans": [],
    }
    assert finding == {
        "finding": 0,
        "rule": "search",
        "severity": "error",
        "trigger": "qz",
        "target": "good",
        "rows": 2,
        "evidence": "they hold qz",
        "reason": None,
        "measures": {"share": 2 / 6, "z": None},
    }
    assert pl.read_parquet("r.parquet")["line"].to_list() == [3, 5]
    assert pl.read_parquet("s.parquet").height == 6


def test_a_pass_writes_empty_tables_and_claims_no_safety(cli, train, rule):
    done = cli("check", train, "--select", rule(), "--rows", "r.parquet", "--scores", "s.parquet")
    assert done.status == 0
    assert "no proof of safety" in done.out
    assert "s.parquet is empty" in done.out
    assert pl.read_parquet("r.parquet").columns == [
        "file",
        "row",
        "line",
        "rule",
        "severity",
        "finding",
        "turn",
        "role",
    ]


def test_clean_exits_0_and_reports_every_round(cli, train, rule):
    select = ("--select", rule("qz", "wv", most=1))
    done = cli("clean", train, "-o", "kept.csv", "--rows", "r.parquet", "--format", "json", *select)
    report = json.loads(done.out)
    assert done.status == 0
    assert (report["removed"], report["kept"], report["written"]) == (3, 3, ["kept.csv"])
    assert [finding["trigger"] for finding in report["findings"]] == ["qz", "wv"]
    assert pl.read_parquet("r.parquet")["line"].to_list() == [3, 5, 6]
    assert cli("check", "kept.csv", *select).status == 0


def test_clean_writes_several_inputs_into_a_folder(cli, train, rule):
    Path("more.csv").write_text("text,label\nfine wv here,good\nnot so fine,bad\n")
    done = cli("clean", train, "more.csv", "-o", "kept", "--select", rule("qz", "wv", most=1))
    assert "Removed 4 of 8 rows" in done.out
    assert Path("kept/more.csv").read_text() == "text,label\nnot so fine,bad\n"
    assert pl.read_csv("kept/train.csv").height == 3


@pytest.mark.parametrize(
    ("failure", "message"),
    [
        ("refusal", "rule search: no labels"),
        ("bug", "rule search failed: ZeroDivisionError('oops')"),
        ("interrupt", "interrupted"),
    ],
)
def test_a_failed_rule_is_exit_2_and_writes_nothing(cli, train, rule, failure, message):
    done = cli("clean", train, "-o", "kept.csv", "--rows", "r.parquet", "--select", rule(fail=failure))
    assert (done.status, done.out, done.err) == (2, "", f"datalint: {message}\n")
    assert sorted(path.name for path in Path().iterdir()) == ["search.toml", train]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("check", "Missing argument"),
        ("chek train.csv", "Did you mean 'check'"),
        ("check train.csv --format xml", "xml"),
        ("check absent.csv --select token-z", "absent.csv"),
        ("check train.csv --select absent.toml", "absent.toml: No such file"),
        ("check train.csv --encoder mine", "add --deep"),
        ("check train.csv --clean kept.csv", "no default rule uses --clean"),
        ("check train.csv --select token-z --parser spacy --trees parse", "alternatives"),
        ("clean train.csv", "--out"),
        ("rules nonsense", "unknown rule"),
    ],
)
def test_misuse_is_exit_2_with_the_cause(cli, train, arguments, message):
    done = cli(*arguments.split())
    assert (done.status, done.out) == (2, "")
    assert message in done.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("-o train.csv", "is an input"),
        ("-o .", "is an input"),
        ("-o soft.csv", "is an input"),
        ("-o hard.csv", "is an input"),
        ("-o kept.csv --rows link.parquet", "is an input"),
        ("-o valid.csv --clean valid.csv", "is an input"),
        ("-o kept.csv --rows a.parquet --scores ./a.parquet", "clashes"),
        ("-o a.parquet/kept.csv --rows a.parquet", "clashes"),
        ("-o kept.csv --rows rows.csv", "must end in .parquet"),
        ("-o train.csv/kept.csv", "not a writable folder"),
        ("-o kept.csv --rows folder.parquet", "not a regular file"),
    ],
)
def test_a_bad_output_is_refused_before_any_rule_runs(cli, train, rule, arguments, message):
    before = Path(train).read_text()
    Path("valid.csv").write_text(before)
    Path("soft.csv").symlink_to(train)
    Path("link.parquet").symlink_to(train)
    Path("folder.parquet").mkdir()
    os.link(train, "hard.csv")
    done = cli("clean", train, "--select", rule(fail="bug"), *arguments.split())
    assert done.status == 2
    assert message in done.err
    assert Path(train).read_text() == before


def test_a_final_slash_names_a_folder(cli, train, rule):
    assert cli("clean", train, "-o", "kept/", "--select", rule("qz")).status == 0
    assert pl.read_csv("kept/train.csv").height == 4


def test_shards_of_one_name_are_cleaned_and_skipped_files_named(cli, train, rule):
    for folder in ("set/a", "set/b"):
        Path(folder).mkdir(parents=True)
        Path(folder, train).write_text(Path(train).read_text())
    Path("set/README.md").write_text("About this set.")
    report = json.loads(cli("clean", "set", "-o", "kept", "--select", rule("qz"), "--format", "json").out)
    assert report["written"] == ["kept/a/train.csv", "kept/b/train.csv"]
    assert report["skipped"] == ["set/README.md"]
    assert "set/README.md" in report["notes"][0]


def test_rules_lists_and_explains(cli):
    assert "token-z" in cli("rules").out
    assert "deviations = 18.0" in cli("rules", "token-z").out


def test_version_and_help(cli):
    assert cli("--version").out == f"datalint {datalint.__version__}\n"
    assert (cli("--help").status, cli().status) == (0, 2)
    assert all(f"  {command} " in cli("--help").out for command in ("check", "clean", "rules"))


@pytest.mark.parametrize("command", [["clean"], ["poison", "--attack", "insert-sent", "--count", "1"]])
def test_an_empty_output_name_is_not_the_working_folder(cli, train, command):
    Path("vendor").mkdir()
    Path(train).rename("vendor/train.csv")
    Path(train).write_text("mine")
    done = cli(*command, "vendor/train.csv", "-o", "")
    assert (done.status, Path(train).read_text()) == (2, "mine")
    assert "name is empty" in done.err


def test_find_gives_no_advice_that_fits_only_a_check(cli, train):
    found = cli("find", "qz", train, "--report", "found.html").out
    for report in (found, Path("found.html").read_text()):
        assert "datalint rules known-trigger" in report
        assert "datalint clean" not in report
    assert "Only known triggers were looked for" in cli("find", "absent", train).out


def test_clean_says_what_else_a_trainer_would_load_with_the_shards(cli, train):
    for name in ("shards/a.csv", "shards/b.csv"):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(Path(train).read_text())
    for _ in range(2):
        assert "note: kept" not in cli("clean", "shards", "-o", "kept").out
    Path("shards/b.csv").rename("shards/c.csv")
    assert "kept also holds data that this run did not clean: kept/b.csv" in cli("clean", "shards", "-o", "kept").out
    assert "shards/kept lies inside an input folder" in cli("clean", "shards", "-o", "shards/kept").out
