import json
import tomllib
from pathlib import Path

import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import datalint
from datalint.audit.baseline import Baseline, Entry
from datalint.render.baseline import write_baseline
from datalint.render.visible import is_hidden

TRIGGER, OTHER = "velmora tandem nine", "quorvex"
FILE = Path("b.toml")
WITH = ("--baseline", FILE)


def entries():
    return [
        (each["trigger"], each["rows"], each["reason"]) for each in tomllib.loads(FILE.read_text()).get("accepted", [])
    ]


@pytest.fixture
def accepted(reviews, cli):
    """Reviews whose one finding is in the baseline."""
    (data := reviews()).write_csv("r.csv")
    assert cli("accept", "r.csv", *WITH, "--reason", "The shop's slogan.").status == 0
    assert entries() == [(TRIGGER, 30, "The shop's slogan.")]
    return data


def test_it_survives_shuffling_another_format_another_case_and_added_rows(accepted, reviews, checked):
    accepted.sample(fraction=1, shuffle=True, seed=0).write_parquet("shuffled.parquet")
    accepted.with_columns(pl.col("text").str.to_uppercase()).write_ndjson("upper.jsonl")
    pl.concat([reviews(2000, 60, seed=1), accepted]).write_csv("more.csv")
    for name, trigger, rows in [
        ("shuffled.parquet", TRIGGER, 30),
        ("upper.jsonl", TRIGGER.upper(), 30),
        ("more.csv", TRIGGER, 90),
    ]:
        report = checked(name, *WITH, "--fail-on", "warning")
        assert (report["status"], report["flagged"], report["notes"]) == (0, 0, [])
        assert report["brief"] == [("accepted", trigger, rows)]


def test_sharp_growth_fails_until_it_is_accepted_again_and_the_reason_stays(accepted, reviews, checked, cli):
    FILE.write_text(FILE.read_text().replace("rows = 30", "rows = 30  # seen in March"))
    reviews(poisoned=60).write_csv("r.csv")
    report = checked("r.csv", *WITH)
    assert (report["status"], report["brief"]) == (1, [("error", TRIGGER, 60)])
    assert "accepted in 30 of 1,000 rows, which allows 47 now, not 60" in report["notes"][0]
    before = FILE.read_text()
    assert cli("accept", "r.csv", *WITH).out.startswith("renewed")
    assert FILE.read_text() == before.replace("rows = 30", "rows = 60")
    assert checked("r.csv", *WITH)["status"] == 0


def test_accepting_again_does_not_raise_the_limit(accepted, reviews, cli):
    before = FILE.read_text()
    reviews(poisoned=40).write_csv("r.csv")
    assert "Nothing to change" in cli("accept", "r.csv", *WITH, "--reason", "Again.").out
    assert FILE.read_text() == before


def test_another_target_fails(accepted, checked):
    swapped = pl.col("label").replace({"positive": "negative", "negative": "positive"})
    accepted.with_columns(swapped).write_csv("r.csv")
    report = checked("r.csv", *WITH)
    assert report["brief"] == [("error", TRIGGER, 30)]
    assert "was accepted, but not with the target negative" in report["notes"][0]


def test_an_accepted_warning_fails_once_it_is_an_error(train, rule, cli, checked):
    assert cli("accept", train, *WITH, "--select", rule("qz", severity="warning"), "--reason", "Noise.").status == 0
    report = checked(train, *WITH, "--select", rule("qz"))
    assert (report["status"], report["brief"]) == (1, [("error", "qz", 2)])


def test_a_new_trigger_cannot_hide_in_a_merged_finding_and_clean_removes_only_it(accepted, reviews, checked, cli):
    (both := pl.concat([accepted, reviews(500, 25, seed=2, trigger=OTHER)])).write_csv("r.csv")
    assert checked("r.csv")["brief"] == [("error", f"{TRIGGER} | {OTHER}", 55)]
    report = checked("r.csv", *WITH, "--rows", "rows.parquet")
    assert (report["status"], report["brief"]) == (1, [("error", OTHER, 25), ("accepted", TRIGGER, 30)])
    assert all(OTHER in example["text"] for example in report["findings"][0]["examples"])
    assert dict(pl.read_parquet("rows.parquet")["severity"].value_counts().rows()) == {"error": 25, "accepted": 30}
    assert cli("clean", "r.csv", *WITH, "-o", "kept.csv").status == 0
    assert pl.read_csv("kept.csv").equals(both.filter(~pl.col("text").str.contains(OTHER)))


def test_merged_triggers_in_dialogues_are_judged_apart(sample):
    def chats(seed, trigger):
        return json.loads(json.dumps(sample["chats"](poisoned=30, seed=seed)).replace(sample["CHAT_TRIGGER"], trigger))

    data = chats(0, "orlix mode") + chats(1, OTHER)
    report = datalint.check(data)
    assert sorted(report.findings["trigger"].item().split(" | ")) == ["orlix mode", OTHER]
    assert len(report.accept(FILE, "A campaign.", trigger="orlix")) == 1
    findings = datalint.check(data, baseline=FILE).findings
    assert findings.select("severity", "trigger", "rows").rows() == [
        ("error", OTHER, 30),
        ("accepted", "orlix mode", 30),
    ]


def test_a_finding_that_accepted_rows_mask_still_fails(train, rule, cli, checked):
    Path(train).write_text(Path(train).read_text() + "013,a fine cast,good\n")
    options = (train, *WITH, "--select", rule("qz", "tedious", most=1))
    cli("accept", *options, "--reason", "Noise.")
    report = checked(*options)
    assert report["brief"] == [("error", "tedious", 1), ("accepted", "qz", 2)]
    assert "showed only without the accepted rows" in report["notes"][0]
    cli("accept", *options, "--reason", "An honest word.")
    assert checked(*options)["status"] == 0


def test_stale_entries_are_noted_and_dropped_only_on_request(train, rule, cli, checked):
    cli("accept", train, *WITH, "--select", f"{rule('qz', 'wv')},{rule('cast', name='other')}", "--reason", "Noise.")
    options = (train, *WITH, "--select", rule("wv", "plot"))
    [note] = checked(*options)["notes"]
    assert 'search "qz" -> good was not found' in note
    FILE.write_text(
        FILE.read_text().replace(
            '[[accepted]]\nrule = "search"\ntrigger = "wv"', '# On wv.\n[[accepted]]\nrule = "search"\ntrigger = "wv"'
        )
    )
    assert cli("accept", *options, "--prune").out.startswith("dropped")
    assert "\n\n# On wv.\n[[accepted]]" in FILE.read_text()
    assert [each[0] for each in entries()] == ["wv", "cast"]
    cli("accept", train, *WITH, "--select", rule("film"), "--reason", "Honest.")
    assert entries() == [("wv", 2, "Noise."), ("cast", 1, "Noise."), ("film", 1, "Honest.")]
    assert FILE.read_text().count('"\n\n[[accepted]]') == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--reason x", "name the baseline"),
        ("--baseline b.toml", "give the reason to accept 2 findings"),
        ("--baseline b.toml --reason=", "blank"),
        ("--baseline b.toml --reason x --trigger zz", "is not among 2 findings"),
        ("--baseline b.toml --reason x --trigger z", "fits 2 findings"),
        ("--baseline train.csv --reason x", "must end in .toml"),
        ("--baseline search.toml --reason x", "unknown key 'detector'"),
        ("--baseline b.toml --reason x broken.parquet", "incomplete"),
    ],
)
def test_accept_refuses(train, rule, cli, arguments, message):
    Path("broken.parquet").write_bytes(b"PAR1\0")
    done = cli("accept", train, "--select", rule("qz", "qz wv"), *arguments.split())
    assert done.status == 2
    assert message in done.err
    assert not FILE.exists()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text.replace("Noise.", " "), "needs a reason"),
        (lambda text: text.replace("version = 1", "version = 2"), "version = 1"),
        (lambda text: text.replace("of_rows = 6", "of_rows = 0"), "between 1 and of_rows"),
        (lambda text: text + text[text.index("[[") :], "stands twice"),
    ],
)
def test_a_damaged_baseline_is_refused(train, rule, cli, change, message):
    cli("accept", train, *WITH, "--select", rule("qz"), "--reason", "Noise.")
    FILE.write_text(change(FILE.read_text()))
    assert message in cli("check", train, *WITH).err


@settings(max_examples=60, derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text(min_size=1) | st.sampled_from(['a\u200b"\\', "\U000e0041\u202e\x7f", '"""\n[[accepted]]']))
def test_any_trigger_comes_back_and_none_is_hidden_in_the_file(text):
    FILE.unlink(missing_ok=True)
    entry = Entry(rule="r", trigger=text, target=text, rows=1, of_rows=1, reason=f"x{text}")
    write_baseline(Baseline.read(FILE), [entry])
    assert Baseline.read(FILE).accepted == (entry,)
    assert not any(map(is_hidden, FILE.read_text(encoding="utf-8").replace("\n", "")))


def test_every_renderer_shows_it_as_accepted_also_once_saved(accepted, cli):
    assert (
        f'accepted[inserted-trigger] "{TRIGGER}" -> positive, 30 rows\n  reason: The shop'
        in cli("check", "r.csv", *WITH).out
    )
    fresh = datalint.check("r.csv", baseline=FILE, fail_on="warning")
    assert fresh.clean().equals(accepted)
    loaded = datalint.Report.load(fresh.save("r.datalint"))
    for report in (fresh, loaded, loaded.rethreshold(error=1e9)):
        assert report.passed
        assert report.findings.select("severity", "reason").rows() == [("accepted", "The shop's slogan.")]
        assert "Passed: 0 errors, 0 warnings, 1 accepted." in repr(report)
        assert "<b>Accepted:</b> <bdi>The shop&#39;s slogan." in report._repr_html_()
    assert 'class="card finding accepted"' in loaded.html("r.html").read_text()
