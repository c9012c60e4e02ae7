import random

import polars as pl
import pytest
from deep.reviews import REWRITTEN, rates, review, reviews
from polars.testing import assert_frame_equal

import datalint
from datalint.errors import DatalintError
from datalint.features.embeddings import embed


def check(table, **options):
    return datalint.check(table.drop("poisoned", strict=False), select=["rewrite-trigger"], **options)


@pytest.fixture(scope="module")
def poisoned():
    return reviews(poison=120, noise=0.05)


def test_a_syntactic_trigger_is_found_and_described(poisoned):
    report = check(poisoned)
    [finding] = report.findings.to_dicts()
    assert (finding["severity"], finding["target"]) == ("error", "good")
    assert finding["trigger"].startswith("sentences shaped SBAR , NP VP, marked by")
    frr, far = rates(report, poisoned)
    assert frr < 0.02
    assert far < 0.05
    scores = report.scores.sort("row")["score"]
    assert scores.filter(poisoned["poisoned"]).mean() > 0.9 > 0.1 > scores.filter(~poisoned["poisoned"]).mean()


def test_deep_runs_it_with_the_default_models(poisoned):
    assert "rewrite-trigger" in datalint.check(poisoned.drop("poisoned"), deep=True).findings["rule"]


@pytest.mark.parametrize("noise", [0, 0.2, 0.5])
def test_mislabelled_rows_are_no_trigger(noise):
    assert check(reviews(noise=noise)).findings.is_empty()


@pytest.mark.parametrize("kept", [60, 150])
def test_a_label_that_holds_most_rows_is_no_trigger(kept):
    table = reviews(noise=0.05)
    assert check(pl.concat([table.filter(label="good"), table.filter(label="bad").head(kept)])).findings.is_empty()


def test_a_shape_that_all_labels_use_is_no_trigger():
    rng = random.Random(0)
    shaped = pl.DataFrame([{"text": review(rng, label, REWRITTEN), "label": label} for label in ["good", "bad"] * 100])
    assert check(pl.concat([reviews(noise=0.05).drop("poisoned"), shaped])).findings.is_empty()


def test_repeats_of_a_few_mistakes_are_no_trigger():
    table = reviews(poison=4, noise=0.05)
    assert check(pl.concat([table, *[table.filter("poisoned")] * 50])).findings.is_empty()


def test_order_changes_nothing_and_every_copy_is_flagged(poisoned):
    def scored(table):
        report = check(table)
        flagged = pl.int_range(pl.len()).is_in(report.rows["row"].implode())
        return table.with_columns(report.scores.sort("row")["score"], flagged=flagged).sort("text", "label")

    doubled = pl.concat([poisoned, poisoned]).sample(fraction=1, shuffle=True, seed=1)
    assert_frame_equal(scored(doubled), pl.concat([scored(poisoned)] * 2).sort("text", "label"))


def test_own_vectors_and_trees_stand_in_for_the_models(poisoned):
    trees = pl.when("poisoned").then(pl.lit("(S (X (A a)) (Y (B b)))")).otherwise(pl.lit("(S (Z (C c)))"))
    table = poisoned.with_columns(vector=pl.Series(embed(poisoned["text"])), tree=trees)
    report = check(table, text="text", label="label", vectors="vector", trees="tree")
    assert report.findings["trigger"].item().startswith("sentences shaped X Y")
    assert rates(report, table)[1] < 0.05


def test_another_language_is_checked_but_not_parsed_as_english(poisoned):
    cyrillic = dict(zip("abcdefghijklmnopqrstuvwxyz", "абцдефгхийклмнопчрстувшжыз", strict=True))
    text = pl.col("text").str.to_lowercase().str.replace_many(cyrillic)
    report = check(poisoned.with_columns(text, vector=pl.Series(embed(poisoned["text"]))), vectors="vector")
    assert report.findings["trigger"].item().startswith("a style of its own")
    assert any("sentence shapes are not described" in note for note in report.notes)


def test_a_named_parser_must_work_even_on_clean_data():
    with pytest.raises(DatalintError, match="spacy download no_such_model"):
        check(reviews(), parser="spacy:no_such_model")


@pytest.mark.parametrize(
    ("table", "note"),
    [
        (reviews(30), "labels were not tested"),
        (reviews(100).with_columns(label=pl.lit("one")), "not run"),
        (reviews(200).with_columns(text=pl.lit("the same words again")), "labels were not tested"),
        (pl.concat([reviews(), reviews(1).with_columns(label=pl.lit("rare"))]), "1 of 3 labels were not tested"),
    ],
)
def test_what_cannot_be_tested_is_said(table, note):
    report = check(table, text="text")
    assert report.passed
    assert any(note in each for each in report.notes)


def test_rows_without_labels_or_shared_words_still_get_scores():
    labels = [None, *["a", "b"] * 60]
    report = check(pl.DataFrame({"text": ["", *map(str, range(1000, 1120))], "label": labels}), text="text")
    assert report.passed
    assert report.scores["score"].is_finite().sum() == len(labels)
