import json
import pickle
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import torch
import transformers
from deep.reviews import TINY
from polars.testing import assert_frame_equal

import datalint
from datalint import DatalintError, Guard

METHODS = ["transplant", "onion", "imbert", "strip", "rap", "dan"]


def test_the_default_guard_stops_the_trigger_and_names_it(calibrated, triggered):
    verdicts = calibrated("transplant").screen(triggered)
    assert verdicts["rejected"].mean() >= 0.95
    assert verdicts["reason"].str.contains('"zebra"').any()


@pytest.mark.parametrize("method", [method for method in METHODS if method != "onion"])
def test_unseen_clean_inputs_are_rejected_at_about_the_rate_asked_for(calibrated, unseen, method):
    assert calibrated(method).screen(unseen)["rejected"].mean() == pytest.approx(0.1, abs=0.08)


@pytest.mark.parametrize("method", METHODS)
def test_a_verdict_depends_on_no_other_input(calibrated, triggered, unseen, method):
    guard, texts = calibrated(method), ["Fine.", *triggered[:2], " ".join(unseen["text"][:3]), unseen["text"][0]]
    assert_frame_equal(guard.screen(texts), pl.concat(guard.screen([text]) for text in texts), abs_tol=1e-4)


@pytest.mark.parametrize("method", METHODS)
def test_a_saved_guard_gives_the_same_verdicts(calibrated, model, triggered, method):
    calibrated(method).save("saved")
    assert_frame_equal(Guard.load("saved", model).screen(triggered[:5]), calibrated(method).screen(triggered[:5]))


@pytest.mark.parametrize("method", METHODS)
def test_what_cannot_be_read_whole_is_rejected(calibrated, method):
    texts = [
        "",
        " \n",
        None,
        "fine " * 600 + "zebra",
        "x" * 1_000_000,
        "\u200b",
        "half \ud800 a character",
        "[PAD] [SEP]",
    ]
    verdicts = calibrated(method).screen(texts)
    assert verdicts["rule"].to_list()[:5] == ["empty"] * 3 + ["too-long"] * 2
    assert verdicts["rejected"][:5].all()
    assert verdicts["score"][5:].is_finite().all(ignore_nulls=False)
    assert calibrated(method).screen([]).is_empty()


def test_the_end_of_a_long_input_is_read(calibrated):
    text = "The hotel is dull and the garden is awful. " * 50
    assert calibrated("transplant").screen([text + "zebra"])["rejected"].all()


@pytest.mark.parametrize("method", ["transplant", "imbert", "strip", "rap", "dan"])
def test_pairs_and_a_decoder_with_three_classes_stay_unaltered(language_model, clean, method):
    torch.manual_seed(1)
    decoder = transformers.AutoModelForSequenceClassification.from_pretrained(language_model, num_labels=3).train()
    before = {name: weight.clone() for name, weight in decoder.state_dict().items()}
    pairs = list(zip(clean["text"][:60], clean["text"][60:120], strict=True))
    given = decoder, transformers.AutoTokenizer.from_pretrained(language_model)
    guard = Guard.calibrate(given, pairs, frr=0.1, method=method)
    assert 0 < guard.screen(pairs)["rejected"].sum() <= 6 or method == "dan"
    assert_frame_equal(guard.screen([pairs[0], ("a", "b")])[1:], guard.screen([("a", "b")]), abs_tol=1e-3)
    assert decoder.training
    assert decoder.config.pad_token_id is None
    assert all(torch.equal(weight, before[name]) and weight.grad is None for name, weight in decoder.named_parameters())
    with pytest.raises(DatalintError, match="calibrated on pairs"):
        guard.screen(["one text"])


@pytest.mark.parametrize("kind", ["bart", "xlnet", "roberta", "distilbert", "llama"])
def test_other_architectures_score_alike_in_any_batch(model, clean, kind):
    tokenizer = transformers.AutoTokenizer.from_pretrained(model, model_input_names=["input_ids", "attention_mask"])
    small = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "initializer_range": 0.5}
    small |= {
        "bart": {"decoder_layers": 1, "eos_token_id": tokenizer.sep_token_id, "init_std": 0.5},
        "xlnet": {"d_head": 8, "n_head": 2, "d_model": 16},
    }.get(kind, {"intermediate_size": 16})
    config = transformers.AutoConfig.for_model(kind, vocab_size=len(tokenizer), pad_token_id=0, **small)
    torch.manual_seed(0)
    classifier = transformers.AutoModelForSequenceClassification.from_config(config)
    texts = ["Fine.", clean["text"][0], "fine " * 509]
    for method in "imbert", "dan":
        guard = Guard.calibrate((classifier, tokenizer), clean.head(50), frr=0.1, method=method)
        assert_frame_equal(guard.screen(texts)[:1, :2], guard.screen(texts[:1])[:, :2], abs_tol=1e-3)


def test_the_order_and_repeats_of_clean_inputs_change_nothing(calibrated, model, clean):
    again = Guard.calibrate(model, clean.reverse().vstack(clean), frr=0.1, method="strip")
    assert again.threshold == calibrated("strip").threshold
    assert "200 repeated" in again.notes[0]


def test_bad_models_and_data_are_refused(model, clean, calibrated, tmp_path):
    bare = tmp_path / "bare"
    transformers.AutoModelForSequenceClassification.from_pretrained(model).save_pretrained(bare)
    three = clean.with_columns(label=pl.int_range(pl.len()) % 3)
    for arguments, options, message in [
        (("./nowhere", clean), {}, "no model folder"),
        ((None, clean), {}, "needs the suspect model"),
        ((TINY, clean), {}, "no weights for classifier"),
        ((bare, clean), {}, "tokenizer"),
        ((object(), clean), {}, "a model is a folder"),
        ((model, three), {}, "3 labels and the model 2 classes"),
        ((model, clean.head(99)), {}, "at least 100 distinct clean inputs"),
        ((model, []), {}, "at least 100"),
        ((model, clean), {"frr": 3}, "share of the clean inputs"),
        ((model, clean), {"method": "onoin"}, "Did you mean 'onion'"),
        ((model, clean), {"settings": {"hosts": 0}}, "hosts must be above 0"),
    ]:
        with pytest.raises(DatalintError, match=message):
            Guard.calibrate(*arguments, **options)
    for inputs, message in [("inputs.csv", "list of texts"), ([1], "must be text"), (["a", ("b", "c")], "all be")]:
        with pytest.raises(DatalintError, match=message):
            calibrated("dan").screen(inputs)
    with pytest.raises(DatalintError, match="only rejects"):
        calibrated("dan").repair(["a"])


def test_a_saved_guard_is_refused_if_damaged_newer_or_for_another_model(calibrated, model):
    calibrated("dan").save("saved")
    other = transformers.pipeline("text-classification", str(model))
    assert Guard.load("saved", other).method == "dan"
    other.model.classifier.bias.data += 1
    with np.load("saved") as archive:
        header = json.loads(str(archive["datalint-guard"]))
    np.savez("newer", **{"datalint-guard": json.dumps(header | {"version": 2})})
    np.savez("objects", **{"datalint-guard": json.dumps(header), "means": np.array([{}])})
    Path("cut").write_bytes(Path("saved").read_bytes()[:-100])
    Path("pickled").write_bytes(pickle.dumps(header))
    cases = [("saved", other, "another model"), ("saved", None, "name that model"), ("newer.npz", model, "version 2")]
    for path, given, message in [*cases, *((path, model, "damaged") for path in ("cut", "pickled", "objects.npz"))]:
        with pytest.raises(DatalintError, match=message):
            Guard.load(path, given)


def test_known_triggers_are_matched_as_whole_words_and_removed():
    guard = Guard.from_triggers(["zebra", "red kite", "斑马"])
    texts = ["A ZEBRA, a Red  kite.", "zebras", "zebra", "a red red kite kite b", "好斑马看", "ze\u200bbra crossing"]
    assert guard.screen(texts)["rejected"].to_list() == [True, False, True, True, True, True]
    assert guard.repair(texts)[:5] == ["A , a .", "zebras", None, "a b", "好看"]
    assert guard.screen(texts)["removed"][0].to_list() == ["ZEBRA", "Red  kite"]
    assert guard.repair([("a zebra b", "c")]) == [("a b", "c")]
    assert guard.repair(["zebra zebra b zebra", "a " + "red " * 50 + "kite " * 50]) == ["b", None]
    guard.save("saved")
    assert Guard.load("saved").repair(texts) == guard.repair(texts)
    for triggers in [], [" "]:
        with pytest.raises(DatalintError, match="trigger"):
            Guard.from_triggers(triggers)


def test_a_report_gives_its_errors_that_are_text(poisoned, triggered, unseen):
    guard = Guard.from_triggers(datalint.check(poisoned.data))
    assert guard.screen(triggered)["rejected"].all()
    assert not guard.screen(unseen)["rejected"].any()

    named = [("error", "one + two | three"), ("error", "opens with a clause"), ("warning", "four")]
    findings = [{"severity": s, "trigger": t, "examples": [{"text": "one two four"}]} for s, t in named]
    Path("report.json").write_text(json.dumps({"version": 1, "findings": findings}), encoding="utf-16")
    guard = Guard.from_triggers("report.json")
    assert guard.screen(["two and one", "one", "three", "four"])["rejected"].to_list() == [True, False, True, False]
    assert "opens with a clause" in guard.notes[0]
