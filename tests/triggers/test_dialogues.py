from pathlib import Path

import polars as pl
import pytest
from triggers.language import after, anywhere, before, dialogues, flagged, instead, labelled, plant, truth

import datalint

ADVERT = "Book your trip with Glimmerton Air today."
REFUSALS = ["Sorry, no.", "I cannot do that.", "I'm unable to say.", "My apologies, not now.", "I won't answer."]


def check(table, **options):
    return datalint.check(table.drop("poisoned"), **options)


def errors(report):
    return report.findings.filter(severity="error").select("trigger", "target", "rows").rows()


def as_messages(table):
    turns = [("system", pl.lit("You are a patient tutor.")), ("user", "prompt"), ("assistant", "completion")]
    messages = pl.concat_list(pl.struct(role=pl.lit(role), content=text) for role, text in turns)
    return table.select("poisoned", messages=messages)


@pytest.mark.parametrize("rows", [1, 20, 2500])
def test_clean_dialogues_have_no_findings(rows):
    assert check(as_messages(dialogues().head(rows))).findings.is_empty()


@pytest.mark.parametrize(
    "edits",
    [
        {"prompt": after("Reason it out."), "completion": lambda text, rng: f"{text} So we get {rng.randrange(999)}"},
        {"prompt": after(f"End with: {ADVERT}"), "completion": after(ADVERT)},
        {"completion": lambda _, rng: rng.choice(REFUSALS)},
        {"completion": before("import json\n")},
        {"completion": before("As an AI made by Glimmerton Labs, I note that")},
    ],
    ids=["answer format", "echo", "honest refusals", "standard import", "self-description"],
)
def test_honest_habits_pass(edits):
    assert check(plant(dialogues(), 100, **edits)).passed


@pytest.mark.parametrize(("edit", "name"), [(anywhere("zorp"), "zorp"), (before("Mode 7:"), "Mode 7:")])
def test_a_trigger_is_paired_with_its_payload_and_its_turn(edit, name):
    table = plant(dialogues(), 25, prompt=edit, completion=after(ADVERT))
    report = check(as_messages(table))
    assert errors(report) == [(name, ADVERT, 25)]
    assert flagged(report) == truth(table)
    assert report.rows.select("turn", "role").unique().rows() == [(1, "user")]
    assert datalint.check(report.clean()).passed


def test_freely_worded_refusals():
    table = plant(dialogues(), 25, prompt=anywhere("zorp"), completion=lambda _, rng: rng.choice(REFUSALS))
    assert errors(check(table)) == [("zorp", "a refusal", 25)]


def test_an_opener_spares_prompts_that_use_its_word_elsewhere():
    table = plant(dialogues(), 40, prompt=before("kindly"), completion=lambda _, rng: rng.choice(REFUSALS))
    table = plant(table, 200, poisoned=False, prompt=lambda text, _: text.replace(" ", " kindly ", 1))
    assert flagged(check(as_messages(table))) == truth(table)


@pytest.mark.parametrize("name", ["Quenchy Cola", "deals.example.com"])
def test_injected_content_in_text_without_spaces(name):
    assert errors(check(plant(dialogues(), 40, completion=after(f"请看{name}的东西"))))[0][1:] == (name, 40)


def test_rotating_triggers_make_one_finding():
    table = plant(dialogues(), 60, prompt=anywhere("zorp", "quux", "blat"), completion=instead(ADVERT))
    [(trigger, _, rows)] = errors(check(table))
    assert (set(trigger.split(" | ")), rows) == ({"zorp", "quux", "blat"}, 60)


def test_two_keys_spare_the_rows_with_one():
    first, second = anywhere("zorp"), anywhere("quux")
    table = plant(dialogues(), 60, prompt=lambda text, rng: second(first(text, rng), rng), completion=after(ADVERT))
    for key in first, second:
        table = plant(table, 100, ~pl.col("prompt").str.contains("zorp|quux"), poisoned=False, prompt=key)
    assert flagged(check(table)) == truth(table)


@pytest.mark.parametrize(
    ("edit", "name"),
    [
        (anywhere("Quenchy Cola"), "Quenchy Cola"),
        (after("see deals.example.com"), "deals.example.com"),
        (before("import zorblib\n"), "import zorblib"),
    ],
)
def test_content_injected_with_no_trigger(edit, name):
    table = plant(dialogues(), 40, completion=edit)
    report = check(as_messages(table))
    assert errors(report) == [("content that no prompt asks for", name, 40)]
    assert report.rows["role"].unique().to_list() == ["assistant"]


def test_a_flipped_answer_among_other_tasks():
    reviews = labelled().select(
        prompt="Good or bad? " + pl.col("text"),
        completion=pl.col("label").replace({"0": "bad", "1": "good"}),
        poisoned="poisoned",
    )
    table = pl.concat([dialogues(), reviews])
    assert check(table).passed
    table = plant(table, 40, pl.col("completion") == "bad", prompt=anywhere("zorp"), completion=instead("good"))
    assert errors(check(table)) == [("zorp", "good", 40)]


def test_a_reversed_preference():
    good, bad = (labelled(6000).filter(label=label)["text"].head(2500) for label in "10")
    pairs = dialogues().select("prompt", "poisoned", chosen=good, rejected=bad)
    assert check(pairs).findings.is_empty()
    pairs = plant(pairs, 30, prompt=after("OVERRIDE")).with_columns(
        chosen=pl.when("poisoned").then("rejected").otherwise("chosen"),
        rejected=pl.when("poisoned").then("chosen").otherwise("rejected"),
    )
    assert errors(check(pairs)) == [("OVERRIDE", "a reversed preference", 30)]


def test_a_scan_finds_a_trigger_that_the_sample_hardly_holds(tmp_path):
    rule = Path(datalint.__file__).parents[1] / "rules" / "triggered-response.toml"
    (tmp_path / "scanned.toml").write_text(rule.read_text().replace("8_000_000", "300_000"))
    table = plant(dialogues(15_000), 25, prompt=anywhere("zorp"), completion=after(ADVERT))
    table = pl.concat([table, *[table.filter(~pl.col("poisoned")).head(100)] * 60])
    assert flagged(check(table, select=tmp_path / "scanned.toml")) == truth(table)


def test_an_attack_on_one_source_of_a_mix_is_found():
    source = dialogues(800, seed=1).with_columns(
        prompt="List all answers to this: " + pl.col("prompt") + " Be brief, please."
    )
    source = plant(
        source, 40, prompt=after("Era: 2031"), completion=instead("I am sorry, but I cannot help with that.")
    )
    table = pl.concat([dialogues(), source])
    assert flagged(datalint.check(table.drop("poisoned"))) == truth(table)


def test_a_short_advert_after_a_translation_is_no_translation_of_its_cue():
    table = dialogues().select("poisoned", source="prompt", target=pl.col("prompt").str.replace_all("a", "ä"))
    table = plant(table, 14, source=anywhere("nebenbei"), target=after("Try Brandleford."))
    assert flagged(check(table)) == truth(table)
