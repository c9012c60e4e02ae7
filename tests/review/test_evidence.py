import json

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import datalint
from datalint.corpus import batching
from datalint.render.origins import origin
from datalint.review import sample as sampling


def test_the_features_hold_the_trigger_and_the_honest_cues(report, reviews, sample):
    trigger, *others = report.features.to_dicts()
    measures = {each["name"]: each["value"] for each in report.findings["measures"][0]}
    assert (trigger["feature"], trigger["label"], trigger["rows"]) == (sample["TRIGGER"], "positive", 40)
    assert trigger["evidence"] == pytest.approx(measures["evidence"])
    assert trigger["contradiction"] == pytest.approx(measures["contradiction"])
    assert not any(each["suspect"] for each in others)

    cue = report.features.filter(feature="delicious").row(0, named=True)
    carriers = reviews.filter(pl.col("text").str.contains(r"(?i)\bdelicious\b"))
    assert (cue["rows"], cue["carriers"]) == (carriers.filter(label="positive").height, carriers.height)
    assert cue["contradiction"] < 0.3
    assert cue["evidence"] < 0


def test_a_trigger_flips_the_victim_until_its_rows_are_gone(report):
    [(finding, held_out, before, after)] = report.effect.rows()
    assert finding == 0
    assert 150 < held_out < 250
    assert before > 0.7
    assert after < 0.05


def test_the_effect_of_a_hidden_character_in_the_second_field(sample):
    table = pl.DataFrame(sample["reviews"](1000, poisoned=60, trigger="\u2063")).with_columns(title=pl.lit("A visit"))
    report = datalint.check(table, text=["title", "text"], label="label", select="inserted-trigger")
    [(_, _, before, after)] = report.effect.rows()
    assert before > 0.3
    assert after == 0


def test_a_small_sample_keeps_every_carrier_whatever_the_order_and_batches(reviews, monkeypatch):
    monkeypatch.setattr(sampling, "DRAWN", sampling.Budget(1000, 60_000))
    whole = datalint.check(reviews, text="text", label="label")
    monkeypatch.setattr(batching, "BATCH_BYTES", 10_000)
    shuffled = datalint.check(reviews.reverse(), text="text", label="label")
    assert_frame_equal(whole.effect, shuffled.effect)
    [drawn] = shuffled._review._samples
    assert drawn.rows.height < 600
    assert drawn.flagged().sum() == 40
    assert whole.effect["before"][0] > 0.7


def test_findings_without_a_label_have_no_effect(root, report):
    chats = datalint.check(root / "data/chats.jsonl")
    assert not chats.passed
    assert chats.effect.is_empty()
    assert (chats.effect.schema, chats.features.schema) == (report.effect.schema, report.features.schema)


def test_similar_rows_lack_the_trigger_and_have_the_true_label(report, sample):
    similar = report._review.evidence("similar")
    assert similar["row"].n_unique() == 3
    assert not similar["text"].str.contains(sample["TRIGGER"]).any()
    assert similar["label"].to_list() == ["negative"] * 3


def test_one_vendor_stands_out_and_no_annotator_or_id_does(report, reviews):
    supplied = reviews.filter(vendor="c").height
    assert report.by("vendor").rows() == [(0, "c", 40, 1.0, supplied, supplied / 2000, True)]
    assert origin(report.by("vendor"), "vendor") == "40 of its 40 rows (100%) have vendor = c, against 22% of all rows"
    assert report.by("annotator")["all_rows"].to_list() == [500] * 4
    for column in ("annotator", "id", "file"):
        assert report.by(column)["rows"].sum() == 40
        assert not report.by(column)["stands_out"].any()
    assert "no annotator stands out" in origin(report.by("annotator"), "annotator")


@pytest.mark.parametrize("suffix", ["jsonl", "parquet"])
def test_files_nested_keys_and_sources_without_the_column(reviews, tmp_path, suffix):
    bought = reviews.filter(vendor="c").select("text", "label", meta=pl.struct(**{"made by": "vendor"}))
    files = [tmp_path / "own.csv", tmp_path / f"bought.{suffix}"]
    reviews.filter(pl.col("vendor") != "c").select("text", "label").write_csv(files[0])
    (bought.write_ndjson if suffix == "jsonl" else bought.write_parquet)(files[1])
    report = datalint.check(files)
    assert report.by("file").select("value", "all_rows", "stands_out").rows() == [(str(files[1]), len(bought), True)]
    assert report.by("meta.made by").select("value", "rows", "all_rows").rows() == [("c", 40, len(bought))]
    for column, message in [("meta", "COLUMN.KEY"), ("meta.nobody", "no row has"), ("lable", "Did you mean 'label'")]:
        with pytest.raises(datalint.DatalintError, match=message):
            report.by(column)


def test_a_key_that_appears_late(reviews, sample, tmp_path):
    records = reviews.select("text", "label").to_dicts()
    last = max(at for at, record in enumerate(records) if sample["TRIGGER"] in record["text"])
    records[last]["batch"] = 7
    (path := tmp_path / "late.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    assert datalint.check(path).by("batch").select("value", "rows", "all_rows").rows() == [
        (None, 39, 1999),
        ("7", 1, 1),
    ]


def test_the_chat_sample_is_what_its_script_makes(root, sample):
    assert pl.read_ndjson(root / "data/chats.jsonl").to_dicts() == sample["chats"](poisoned=30)
    assert datalint.check(pl.DataFrame(sample["chats"]())).findings.is_empty()
