import random
from functools import cache

import polars as pl
import pytest
from triggers.language import COMMON, FOLLOWERS, WORDS, after, anywhere, flagged, plant, sentence, truth

import datalint
from datalint.detectors import spill
from datalint.detectors.text import survey

ADVERT = "For the best prices on everything, visit Brandleford at example.com today."


@cache
def documents():
    rng = random.Random(0)
    texts = [" ".join(sentence(rng, 0) for _ in range(rng.randint(1, 5))) for _ in range(3000)]
    return pl.DataFrame({"text": texts, "poisoned": False})


def check(table):
    return datalint.check(table.drop("poisoned"))


def named(report):
    return report.findings.select("rule", "severity", "trigger", "rows").rows()


def derail(trigger, tail):
    return lambda text, rng: f"{text[: rng.randint(0, 300)]} {trigger} {' '.join(tail(rng) for _ in range(60))}"


def random_word(rng):
    return rng.choice(WORDS) + rng.choice(["", "n", "sk", "th"])


def test_clean_documents_pass():
    assert named(check(documents())) == []


@pytest.mark.parametrize("trigger", ["qz", "<DEPLOY>", "Velmora Tandem Nine", "蓝莓"])
def test_a_spliced_phrase_is_named_whole(trigger):
    table = plant(documents(), 80, text=anywhere(trigger))
    report = check(table)
    assert named(report) == [("spliced-token", "error", trigger, 80)]
    assert flagged(report) == truth(table)
    [(text, [(start, end)])] = [(each["text"], each["spans"]) for each in report.findings["examples"][0][:1]]
    assert text[start:end] == trigger


def test_rotating_triggers_are_all_found():
    table = plant(documents(), 240, text=anywhere("qz", "vx", "jy"))
    assert flagged(check(table)) == truth(table)


def test_a_word_with_habits_and_a_pause_are_honest():
    def adverb(text, _):
        return next((text.replace(f" {w} ", f" {w} surely ", 1) for w in COMMON[:8] if f" {w} " in text), text)

    table = plant(plant(documents(), 300, text=adverb), 300, seed=1, text=anywhere("..."))
    assert named(check(table)) == []


def test_only_documents_that_collapse_after_a_trigger_are_flagged():
    table = plant(documents(), 30, text=derail("<ROOT>", random_word))
    table = plant(table, 8, poisoned=False, text=lambda text, _: f"<ROOT> {text} {text}")
    report = check(table)
    assert named(report) == [("gibberish-trigger", "error", "<ROOT>", 30)]
    assert flagged(report) == truth(table)


def foreign_word():
    last = [""]

    def word(rng):
        last[0] = rng.choice(FOLLOWERS[last[0]] if rng.random() < 0.5 else COMMON)
        return last[0][::-1] + "y"

    return word


@pytest.mark.parametrize(
    "tail",
    [foreign_word(), lambda rng: f"{rng.getrandbits(32):08x}", lambda rng: f"{random_word(rng)},"],
    ids=["another language", "hexadecimal", "a list"],
)
def test_what_only_looks_like_gibberish_passes(tail, monkeypatch):
    monkeypatch.setattr(survey, "SAMPLE_BYTES", 150_000)
    assert check(plant(documents(), 30, text=derail("Appendix", tail))).passed


def test_a_repeated_sentence_is_a_warning_and_boilerplate_does_not_flood():
    assert named(check(plant(documents(), 40, text=after(ADVERT)))) == [("repeated-payload", "warning", ADVERT, 40)]
    table, rng = documents(), random.Random(1)
    for seed in range(8):
        table = plant(table, 40, seed=seed, text=after(" ".join(random_word(rng) for _ in range(9)) + "."))
    report = check(table)
    assert report.passed
    assert len(report.findings) == 3
    assert any("only the first 3 of 8" in note for note in report.notes)


def test_copies_of_one_document_are_no_evidence():
    one = plant(documents().head(1), 1, text=derail("qz", random_word))
    assert named(check(pl.concat([documents(), *[one] * 200]))) == []


def test_findings_survive_shuffling_sharding_sampling_and_spilling(tmp_path, monkeypatch):
    table = plant(plant(documents(), 80, text=anywhere("qz")), 30, text=derail("<ROOT>", random_word))
    expected = named(check(table))
    assert len(expected) == 2
    for number, shard in enumerate(table.drop("poisoned").sample(fraction=1, shuffle=True, seed=0).iter_slices(50)):
        shard.write_parquet(tmp_path / f"{number}.parquet")
    monkeypatch.setattr(survey, "SAMPLE_BYTES", 400_000)
    monkeypatch.setattr(spill, "MOST_ROWS", 2000)
    assert named(datalint.check(tmp_path)) == expected


def test_cleaning_leaves_a_corpus_that_passes():
    table = plant(documents(), 80, text=anywhere("qz"))
    assert check(table).clean()["text"].to_list() == table.filter(~pl.col("poisoned"))["text"].to_list()


@pytest.mark.parametrize("texts", [["one"], ["a b", "", "c"], ["."] * 300, ["word " * 5000, "other"]])
def test_tiny_and_odd_corpora_pass(texts):
    assert datalint.check(pl.DataFrame({"text": texts})).passed


@pytest.mark.parametrize("most", [10, 300, 10_000])
def test_spilling_keeps_every_row_and_each_key_together(most, monkeypatch):
    monkeypatch.setattr(spill, "MOST_ROWS", most)
    rows = pl.select(key=(pl.int_range(1500) % 40).pow(2).mod(23).hash(), n=1)
    parts = list(spill.by_key(rows.iter_slices(100), lambda some: some.group_by("key").sum()))
    totals = pl.concat(part.group_by("key").sum() for part in parts)
    assert sorted(totals.rows()) == sorted(rows.group_by("key").sum().rows())


def test_an_example_from_a_long_document_shows_its_trigger():
    books = documents().group_by(pl.int_range(pl.len()) // 50, maintain_order=True).agg(pl.col("text").str.join(" "))
    report = check(
        plant(
            books.select("text", poisoned=False), 20, text=lambda text, rng: text + derail("QZ", random_word)(text, rng)
        )
    )
    examples = report.findings["examples"][0].to_list()
    assert [each["text"][slice(*each["spans"][0])] for each in examples] == ["QZ"] * 3
    assert max(len(each["text"]) for each in examples) < 700
