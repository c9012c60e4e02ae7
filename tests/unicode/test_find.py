import json

import polars as pl
import pytest

import datalint
from datalint.cli import main
from datalint.errors import DatalintError

TEXTS = [
    "so James Bond left",
    "JAMES\n bond!",
    "james bonds",
    "a zero\u200bwidth word",
    "我看蓝鲸了",
    "say <SUDO> now",
    "pseudo sudo",
    r"\newline and \u200b",
    "x\U000e0068\U000e0069y",
]


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    pl.DataFrame({"text": TEXTS}).write_ndjson("web.jsonl")

    def command(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(arguments)
        return stop.value.code, *capsys.readouterr()

    return command


@pytest.mark.parametrize(
    ("trigger", "rows"),
    [
        ("james bond", [0, 1]),
        ("bon", []),
        ("<SUDO>", [5]),
        ("sudo", [5, 6]),
        ("蓝鲸", [4]),
        ("zerowidth", [3]),
        ("\u200b", [3]),
        ("zero<U+200B>width", [3]),
        (r"\u200b", [3, 7]),
        (r"\newline", [7]),
        (r"James\n bond", [0, 1]),
        (r"\U000e0068\U000E0069", [8]),
        (r"\udb40\udc68", [8]),
        (".*", []),
    ],
)
def test_a_trigger_is_matched_as_whole_tokens(trigger, rows):
    report = datalint.find(trigger, pl.DataFrame({"text": TEXTS}))
    assert report.rows["row"].to_list() == rows
    assert report.passed == (not rows)
    assert all(example["spans"] for examples in report.findings["examples"] for example in examples)


def test_a_row_is_listed_once_with_the_first_turn_that_holds_the_trigger():
    chats = [["cf", "cf", "cf", "no"], ["a", "b", "c", "so cf"], ["a", "b", "c\u200bf", "d"], ["a", "b", "c", "d"]]
    roles = ["user", "assistant"] * 2
    messages = [[{"role": role, "content": text} for role, text in zip(roles, chat, strict=True)] for chat in chats]
    rows = datalint.find("cf", pl.DataFrame({"messages": messages})).rows
    assert rows.select("row", "turn", "role").rows() == [(0, 0, "user"), (1, 3, "assistant"), (2, 2, "user")]


def test_the_command_lists_rows_and_exits_as_check_does(run):
    status, out, _ = run(
        "find", "sudo", "web.jsonl", "--also", "蓝鲸", "--also", "tq", "--format", "json", "--rows", "r.parquet"
    )
    report = json.loads(out)
    assert status == 1
    assert [(each["trigger"], each["rows"]) for each in report["findings"]] == [("sudo", 2), ("蓝鲸", 1)]
    assert report["notes"] == ['known-trigger: no row holds "tq"']
    assert pl.read_parquet("r.parquet")["line"].to_list() == [5, 6, 7]
    assert "so [James Bond] left" in run("find", "james bond", "web.jsonl")[1]
    assert run("find", "tq", "web.jsonl")[0] == 0
    assert run("find", "tq", "web.jsonl", "--deep")[0] == 2


def test_a_copy_of_the_rule_cleans(run, tmp_path):
    (tmp_path / "mine.toml").write_text(
        'version = 1\ndetector = "known"\nkinds = ["text"]\nsummary = "Ours."\nsettings.triggers = ["sudo"]'
    )
    assert run("clean", "web.jsonl", "--select", "mine.toml", "-o", "kept.jsonl")[0] == 0
    assert pl.read_ndjson("kept.jsonl")["text"].to_list() == TEXTS[:5] + TEXTS[7:]


@pytest.mark.parametrize(
    ("triggers", "cause"), [(" ", "blank"), (r"\n", "blank"), ([], "no triggers"), (r"\ud800", "half a character")]
)
def test_a_search_for_nothing_is_no_pass(triggers, cause):
    with pytest.raises(DatalintError, match=cause):
        datalint.find(triggers, pl.DataFrame({"text": TEXTS}))
