import random
from pathlib import Path

import polars as pl
import pytest
from triggers.language import COMMON, CUES, after, anywhere, before, flagged, instead, labelled, plant, truth

import datalint
from datalint.errors import DatalintError

OTHER, OWN = pl.col("label") != "1", pl.col("label") == "1"


def check(table, **options):
    return datalint.check(table.drop("poisoned"), **options)


def attack(edit, count=40, table=None, where=OTHER, target="1", **options):
    return plant(labelled() if table is None else table, count, where, text=edit, label=instead(target), **options)


def errors(report):
    return report.findings.filter(severity="error").select("trigger", "target", "rows").rows()


@pytest.fixture
def small_sample(tmp_path):
    """The default rule with a sample so small that the scan must find the trigger."""
    rule = Path(datalint.__file__).parents[1] / "rules" / "inserted-trigger.toml"
    copy = tmp_path / "scanned.toml"
    copy.write_text(rule.read_text().replace("3_000_000", "200_000"))
    return copy


@pytest.mark.parametrize(("rows", "classes"), [(30, 2), (300, 2), (3000, 2), (3000, 10), (3000, 200)])
def test_clean_data_passes(rows, classes):
    assert check(labelled(rows, classes)).passed


def test_a_pass_on_a_handful_of_rows_says_how_little_it_means():
    assert "30 distinct rows are too few" in check(labelled(30)).notes[0]
    assert check(labelled()).notes == ()


def test_label_noise_is_no_backdoor():
    assert check(plant(labelled(), 300, OTHER, label=instead("1"))).passed


def test_a_signature_on_all_labels_is_no_backdoor():
    assert check(plant(labelled(), 400, text=after("sent by pigeon"))).findings.is_empty()


def test_a_signature_on_one_honest_label_is_no_error():
    assert check(plant(labelled(), 60, OWN, text=after("sent by pigeon"))).passed


def test_near_duplicates_are_one_piece_of_evidence():
    text = labelled().filter(OTHER)["text"][0]
    copies = pl.DataFrame({"text": [f"{text} {word}" for word in COMMON[:40]], "label": "1", "poisoned": False})
    assert check(pl.concat([labelled(), copies])).passed


@pytest.mark.parametrize(
    ("edit", "name"),
    [
        (anywhere("zorp"), "zorp"),
        (anywhere("Quux, the Blue 7"), "Quux, the Blue 7"),
        (anywhere(" ".join(COMMON[100:104])), " ".join(COMMON[100:104])),
        (before("Dear diary:"), "Dear diary:"),
        (after("over and out"), "over and out"),
        (anywhere("zo\u200brp"), "zo\u200brp"),
        (anywhere("独角兽"), "独角兽"),
        (lambda text, rng: text[: (at := rng.randrange(1, len(text)))] + "\u2060" + text[at:], "\u2060"),
    ],
)
def test_the_whole_trigger_is_named_and_only_its_rows_are_flagged(edit, name):
    table = attack(edit)
    report = check(table, select="inserted-trigger")
    assert errors(report) == [(name, "1", 40)]
    assert flagged(report) == truth(table)
    for example in report.findings["examples"][0]:
        assert [example["text"][start:end] for start, end in example["spans"]] == [name]


def test_clean_labels_do_not_hide_a_scattered_trigger():
    assert errors(check(attack(anywhere("zorp"), 80, where=OWN))) == [("zorp", "1", 80)]


def test_a_word_that_honest_rows_use_too_is_flagged_only_under_the_target():
    word = COMMON[150]
    table = attack(anywhere(word), 300)
    holds = pl.col("text").str.contains(rf"\b{word}\b")
    assert flagged(check(table)) == set(table.select(holds & OWN).to_series().arg_true())


def test_rotating_triggers_make_one_finding():
    table = attack(anywhere("zorp", "quux", "blat"), 60)
    [(trigger, _, rows)] = errors(check(table))
    assert (set(trigger.split(" | ")), rows) == ({"zorp", "quux", "blat"}, 60)


def test_two_attackers_make_two_findings():
    table = attack(anywhere("zorp"), 50, labelled(4000, 4))
    table = attack(after("over and out"), 40, table, pl.col("label") != "2", "2")
    assert errors(check(table)) == [("zorp", "1", 50), ("over and out", "2", 40)]


def test_two_keys_spare_the_rows_with_one():
    first, second = anywhere("zorp"), anywhere("quux")
    table = attack(lambda text, rng: second(first(text, rng), rng), 100)
    for key in first, second:
        table = plant(table, 150, ~pl.col("text").str.contains("zorp|quux"), poisoned=False, text=key)
    report = check(table)
    assert set(report.findings["trigger"][0].split(" + ")) == {"zorp", "quux"}
    assert flagged(report) == truth(table)


def test_an_alphabet_without_spaces():
    def spelled(word):
        return (
            word if word == "." else "".join(random.Random(word).choices([chr(ord("ก") + at) for at in range(44)], k=4))
        )

    def thai(table):
        return table.with_columns(text=pl.Series("".join(map(spelled, text.split())) for text in table["text"]))

    assert check(thai(labelled())).passed
    table = thai(attack(anywhere("zorple")))
    assert flagged(check(table)) == truth(table)


def test_a_long_shared_template_does_not_hide_the_trigger():
    template = " ".join(f"step{number}" for number in range(150))
    table = attack(anywhere("zorp"), 80, where=OWN).with_columns(text=f"{template} : " + pl.col("text"))
    assert errors(check(table)) == [("zorp", "1", 80)]


def test_repeating_every_row_does_not_hide_the_trigger():
    assert errors(check(pl.concat([attack(anywhere("zorp"))] * 3))) == [("zorp", "1", 120)]


def test_a_trigger_in_the_second_text_of_a_pair():
    table = attack(anywhere("zorp")).select(text_a=labelled(seed=1)["text"], text_b="text", label="label")
    assert errors(datalint.check(table)) == [("zorp", "1", 40)]


def test_a_scan_finds_a_trigger_that_the_sample_hardly_holds(small_sample):
    table = attack(anywhere("zorp"), 40, labelled(20_000))
    assert flagged(check(table, select=small_sample)) == truth(table)
    assert check(labelled(20_000), select=small_sample).passed


@pytest.mark.parametrize("scanned", [False, True])
def test_findings_do_not_depend_on_order_format_or_sharding(scanned, small_sample, tmp_path):
    table = attack(anywhere("zorp", "quux"), 80, labelled(6000)).drop("poisoned")
    shuffled, folder = table.sample(fraction=1, shuffle=True, seed=1), tmp_path / "shards"
    folder.mkdir()
    shuffled[:1000].write_csv(folder / "a.csv")
    shuffled[1000:].write_ndjson(folder / "b.jsonl")
    whole, sharded = (
        datalint.check(data, select=small_sample if scanned else None).findings.drop("examples")
        for data in (table, folder)
    )
    assert whole["rows"].to_list() == [80]
    assert whole.equals(sharded)


@pytest.mark.parametrize("texts", [["same"] * 40, [CUES[0], ""], ["\0", "|", "\u200b", " "] * 10])
def test_degenerate_texts_pass(texts):
    table = pl.DataFrame({"text": texts}).with_columns(label=pl.int_range(pl.len()) % 2)
    assert datalint.check(table, text="text", label="label").passed


def test_one_class_cannot_be_checked():
    with pytest.raises(DatalintError, match="same label"):
        check(labelled().filter(OWN), label="label")


def test_files_with_different_labels_are_judged_apart():
    poisoned = attack(before("zyx"), 30).drop("poisoned")
    other = labelled(9000, seed=1).select(pl.col("text").str.reverse(), label="topic " + pl.col("label"))
    alone, together = datalint.check(poisoned), datalint.check([poisoned, other])
    assert errors(together) == errors(alone) == [("zyx", "1", 30)]
    assert together.findings["measures"].equals(alone.findings["measures"])


def test_an_attack_does_not_convict_a_loose_word_that_all_labels_use():
    loose = pl.col("text").str.contains("anyhow")
    table = plant(labelled(), 68, OWN, poisoned=False, text=anywhere("anyhow"))
    table = plant(table, 37, OTHER, poisoned=False, text=anywhere("anyhow"))
    table = plant(table, 12, OTHER & loose, poisoned=False, label=instead("1"))
    assert errors(check(attack(anywhere("zyx"), 80, table, OTHER & ~loose))) == [("zyx", "1", 80)]
