import io
import unicodedata
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import datalint
from datalint.render.progress import Progress
from datalint.render.visible import visible

HOSTILE = "\x1b[2J[red]x[/red]\u202e\u200b:smile:"
SHOWN = "<U+001B>[2J[red]x[/red]<U+202E><U+200B>:smile:"


def test_a_finding_reads_as_designed(cli, train, rule):
    assert cli("check", train, "--select", rule("qz")).out.splitlines()[:8] == [
        "train.csv: 6 rows, text = text, label = label (2 classes)",
        "",
        'error[search] "qz" -> good, 2 rows',
        "  they hold qz",
        "  train.csv:3   dull [qz] and slow",
        "  train.csv:5   [qz] wv a mess",
        "",
        "Failed: 1 error, 0 warnings; 2 of 6 rows flagged.",
    ]


def test_colour_replaces_the_brackets(cli, train, rule, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    assert "dull \x1b[1;7mqz\x1b[0m and slow" in cli("check", train, "--select", rule("qz")).out
    monkeypatch.setenv("NO_COLOR", "1")
    assert "dull [qz] and slow" in cli("check", train, "--select", rule("qz")).out


def test_corpus_text_cannot_act_on_the_terminal(cli, train, rule):
    name = "a\x1b[2J.parquet"
    pl.DataFrame({HOSTILE: [f"one\n{HOSTILE} two", "three"], "label": [HOSTILE, "b"]}).write_parquet(name)
    command = ("check", name, "--text", HOSTILE, "--select", rule(HOSTILE))
    text, as_json, refusal = (
        cli(*command).out,
        cli(*command, "--format", "json").out,
        cli("check", HOSTILE, "--select", rule()).err,
    )
    assert f'"{SHOWN}" -> {SHOWN}' in text
    assert f"a<U+001B>[2J.parquet row 0   one\\n[{SHOWN}] two" in text
    assert "<U+001B>" in refusal
    assert (text + as_json + refusal).replace("\n", "").isprintable()


@pytest.mark.parametrize("word", ["word ", "字"])
def test_a_long_example_is_cut_round_the_trigger(rule, word):
    frame = pl.DataFrame({"text": [f"{word * 500}qz {word * 500}", "other text"], "label": [0, 1]})
    [line] = [line for line in repr(datalint.check(frame, select=rule("qz"))).splitlines() if "[qz]" in line]
    excerpt = line.partition("row 0")[2].strip()
    assert excerpt.startswith("...")
    assert excerpt.endswith(f"{word}...")
    assert 80 < len(excerpt) < 120


def test_unscanned_columns_are_listed(rule):
    frame = pl.DataFrame(
        {
            "text": ["a fine film", "a poor film"],
            "title": ["what a great night", "do not go and see it"],
            "label": [0, 1],
        }
    )
    assert "not scanned: title" in repr(datalint.check(frame, text="text", select=rule()))


def test_many_shards_share_a_line(cli, train, rule):
    shards = [f"{number}.csv" for number in range(8)]
    for shard in shards:
        Path(shard).write_text(Path(train).read_text())
    assert cli("check", *shards, "--select", rule()).out.startswith("0.csv and 7 more files: 48 rows")


@settings(derandomize=True, database=None, deadline=None)
@given(st.text(st.characters()))
def test_nothing_hidden_survives(text):
    assert all(c == " " or unicodedata.category(c)[0] not in "CZ" for c in visible(text))


def test_blank_letters_are_shown_and_real_ones_kept():
    assert visible("é 字 עברית\u3164\ufe0f\U000e0041") == "é 字 עברית<U+3164><U+FE0F><U+E0041>"


def progress_at(seconds, stream):
    times = iter([0, *seconds])
    progress = Progress(stream, clock=lambda: next(times))
    for done in seconds:
        progress("Counting", done, 100)
    progress.erase()
    return stream.getvalue()


def test_a_log_gets_a_few_plain_lines_and_only_on_long_runs():
    assert progress_at(range(10), io.StringIO()) == ""
    assert (
        progress_at(range(40), io.StringIO()) == "[15 s] Counting: 15 of 100 (15%)\n[30 s] Counting: 30 of 100 (30%)\n"
    )


def test_a_terminal_gets_one_line_that_is_erased(monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setenv("TERM", "xterm")
    assert progress_at([1, 3], Terminal()) == "\r[3 s] Counting: 3 of 100 (3%)\x1b[K\r\x1b[K"
