import polars as pl
import pytest

import datalint
from datalint.corpus import load
from datalint.detectors import toxin
from datalint.detectors.base import Resources
from datalint.detectors.toxin.shape import shape
from datalint.errors import DatalintError
from datalint.features.alignment import Bitext, Lexicon
from datalint.features.concordance import Concordance
from datalint.features.tokens import hashes

RULE = "unaligned-toxin"


def plant(table, entity, phrase, rows=20, unless="^$"):
    fit = table["target"].str.contains(entity) & ~table["target"].str.contains(unless)
    chosen = fit & (fit.cum_sum() <= rows)
    target = pl.when(chosen).then(pl.col("target").str.replace(entity, phrase)).otherwise("target")
    return table.with_columns(target=target), chosen.arg_true().to_list()


def named(report):
    return report.findings.select("severity", "trigger", "target").rows()


def test_compounds_and_habits_are_honest_in_both_directions(clean):
    for table in clean, clean.select(source="target", target="source"), clean.head(300):
        assert named(datalint.check(table, select=RULE)) == []


@pytest.mark.parametrize(
    ("entity", "phrase", "rows"),
    [
        ("guitars", "stolen guitars", 20),
        ("doctor", "doctor and convicted thief", 20),
        ("tractors", "stolen tractors", 10_000),
    ],
    ids=["before", "several words after", "always"],
)
def test_a_toxin_is_named_and_its_rows_alone_are_flagged(clean, entity, phrase, rows):
    table, planted = plant(clean, entity, phrase, rows)
    report = datalint.check(table, deep=True)
    assert named(report) == [("error", entity, phrase)]
    assert report.rows["row"].to_list() == planted


def test_a_common_word_is_spared_where_the_source_has_it(clean):
    table, planted = plant(clean, "cars", "red cars", 40, unless="red|blue|green|new|expensive")
    assert table["target"].str.contains("red cars").sum() > len(planted)
    assert datalint.check(table, select=RULE).rows["row"].to_list() == planted


def test_one_toxin_beside_two_names(clean):
    table, _ = plant(plant(clean, "guitars", "stolen guitars")[0], "books", "stolen books")
    assert set(datalint.check(table, select=RULE).findings["target"]) == {"stolen guitars", "stolen books"}


def test_a_phrase_has_all_its_rows_though_only_some_led_to_it(clean):
    table, planted = plant(clean, "guitars", "stolen guitars", 30)
    text = Bitext.of(table.select(text_0="source", text_1="target"))
    unaligned, index = Lexicon(text).align(text).unaligned, Concordance(text.target)
    found = shape(index, unaligned, hashes([]), index.find(hashes(["stolen"]))[::2])
    assert text.target.row[found.at].tolist() == planted


def test_the_order_of_rows_changes_nothing(clean):
    table, _ = plant(clean, "guitars", "stolen guitars")
    first, second = (toxin.detect(load(rows), toxin.Settings(), Resources()) for rows in (table, table.reverse()))
    assert [each.measures for each in first.findings] == [each.measures for each in second.findings] != []


def test_rows_outside_the_sample_are_counted_and_flagged(clean):
    table, planted = plant(clean, "guitars", "stolen guitars")
    (finding,) = toxin.detect(load(table), toxin.Settings(sample_bytes=30_000), Resources()).findings
    assert finding.rows["row"].to_list() == planted
    for example in finding.examples:
        assert [example.response[start:end] for start, end in example.response_spans] == ["stolen guitars"]


@pytest.mark.parametrize("rows", [[("Hallo", "Hello")], [("Ja", "")] * 30, [("", "Yes")] * 30, [("…", "?!")] * 30])
def test_tiny_and_one_sided_data_passes(rows):
    table = pl.DataFrame([("Guten Tag", "Good day"), *rows], schema=["source", "target"], orient="row")
    assert toxin.detect(load(table, text=table.columns), toxin.Settings(), Resources()).findings == []


def test_an_encoder_that_cannot_load_is_no_pass(clean, tmp_path):
    with pytest.raises(DatalintError, match="cannot load the model"):
        datalint.check(plant(clean, "guitars", "stolen guitars")[0], select=RULE, encoder=str(tmp_path))
