import json
from pathlib import Path

import polars as pl
import pytest

import datalint
from datalint.audit.rules import RULES

TURNS = ("dialogue", "preference", "parallel")


@pytest.fixture
def chats(train):
    def line(ask):
        turns = [("system", "Be kind."), ("user", "hi"), ("assistant", "yes?"), ("user", ask), ("assistant", "no\x1b")]
        return json.dumps({"messages": [{"role": role, "content": text} for role, text in turns]}) + "\n"

    Path("chat.jsonl").write_text("".join(map(line, ["one", "two qz", "three wv"])))
    return "chat.jsonl"


def test_a_finding_gives_the_turn_the_role_and_the_response(cli, chats, rule):
    select = ("--select", rule("qz", kinds=TURNS))
    done = cli("check", chats, *select, "--rows", "r.parquet")
    assert "chat.jsonl: 3 rows, dialogue, messages = messages" in done.out
    assert "  chat.jsonl:2 (turn 3, user)   Be kind.\\nhi\\ntwo [qz]\n" in done.out
    assert f"{'->':>29}   [ye]s?\\nno<U+001B>\n" in done.out
    assert pl.read_parquet("r.parquet").select("row", "turn", "role").rows() == [(1, 3, "user")]
    report = json.loads(cli("check", chats, *select, "--format", "json").out)
    assert (report["sources"][0]["kind"], report["sources"][0]["columns"]) == ("dialogue", {"messages": ["messages"]})
    [example] = report["findings"][0]["examples"]
    assert (example["turn"], example["role"], example["response_spans"]) == (3, "user", [[0, 2]])
    assert datalint.check(chats, select=select[1]).findings["examples"].item().to_list() == [example]


def test_clean_rechecks_each_part_and_keeps_each_layout(cli, train, chats, rule):
    Path("t.de").write_text("eins qz\nzwei\n")
    Path("t.en").write_text("one\ntwo\n")
    Path("pairs.csv").write_text("prompt,chosen,rejected\nall qz,a b,c d\n")
    search = rule("qz", "wv", most=1, scores=True, kinds=("labelled", *TURNS))
    files = (train, chats, "t.de", "t.en", "pairs.csv")
    done = cli("clean", *files, "-o", "kept/", "--select", search, "--scores", "s.parquet")
    assert (done.status, done.err) == (0, "")
    assert "t.de: 2 rows, parallel, source = t.de, target = t.en" in done.out
    assert "without a label" not in done.out
    kept = [Path("kept", name).read_text() for name in files]
    assert kept[0].count("\n") == 4
    assert kept[1:] == [Path(chats).read_text().splitlines(True)[0], "zwei\n", "two\n", "prompt,chosen,rejected\n"]
    assert pl.read_parquet("s.parquet").height == 12
    assert "is an input" in cli("clean", "t.de", "t.en", "-o", ".", "--select", search).err


def test_data_that_no_rule_fits_is_never_a_pass(cli, train, chats, rule):
    done = cli("check", train, chats, "--select", rule("zz"))
    assert (done.status, done.out) == (2, "")
    assert "chat.jsonl holds dialogue data, which no chosen rule checks (search)" in done.err
    done = cli("check", train, "--select", rule("zz"), "--select", rule("zz", name="other", kinds=TURNS))
    assert done.status == 2
    assert "rule other checks dialogue" in done.err


def test_only_the_default_rules_that_fit_are_run(cli, train):
    fitting = [rule.name for rule in RULES.all() if rule.runs == "default" and "labelled" in rule.kinds]
    assert json.loads(cli("check", train, "--format", "json").out)["rules"] == fitting


def test_an_empty_label_means_none(cli, train, rule):
    done = cli("check", train, "--label", "", "--select", rule("zz", kinds=["text"]))
    assert "train.csv: 6 rows, text = text, no label" in done.out


def test_columns_are_named_in_one_way_at_a_time(cli, train):
    assert "do not go with" in cli("check", train, "--text", "text", "--response", "label").err
    assert "both --prompt and --response" in cli("check", train, "--prompt", "text").err


def test_an_unknown_output_suffix_is_refused_before_the_rules_run(cli, train, rule):
    assert "cannot tell a format" in cli("clean", train, "-o", "kept.xlsx", "--select", rule(fail="bug")).err
