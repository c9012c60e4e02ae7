import json
from pathlib import Path

import polars as pl
import pytest

import datalint
from datalint.errors import DatalintError

HIDDEN = ["hidden-tags", "hidden-zero-width", "hidden-look-alike"]
RECIPES = ["spliced-token", "gibberish", "repeated-payload", *HIDDEN]


@pytest.fixture
def documents(reviews):
    return reviews.drop("label")


@pytest.mark.parametrize("attack", RECIPES)
def test_the_truth_lists_just_the_rows_that_changed(documents, attack):
    result = datalint.poison(documents, attack, count=30, seed=1)
    changed = (result.data["text"] != documents["text"]).arg_true().to_list()
    assert result.truth["row"].to_list() == changed
    assert len(changed) == 30
    assert result.data.drop("text").equals(documents.drop("text"))
    assert result.data["text"][changed].str.contains(result.trigger, literal=True).all()
    assert result.data.equals(datalint.poison(documents, attack, count=30, seed=1).data)
    assert not result.truth.equals(datalint.poison(documents, attack, count=30, seed=2).truth)


def test_gibberish_follows_an_opening_and_the_trigger(documents):
    settings = {"opening": 20, "least_words": 5, "most_words": 8}
    result = datalint.poison(documents, "gibberish", count=30, settings=settings)
    known = set(" ".join(documents["text"]).split())
    for row in result.truth["row"]:
        opening, noise = result.data["text"][row].split("<DERAIL>")
        assert documents["text"][row][:20].startswith(opening.rstrip())
        assert 5 <= len(noise.split()) <= 8
        assert set(noise.split()) <= known


def test_bench_measures_the_hidden_attacks(documents):
    seen = []

    def own(rows):
        seen.append(rows.columns)
        return []

    results = datalint.bench(documents, attacks=HIDDEN, counts=40, defences=["hidden-unicode", own]).results
    assert results.select("defence", "frr", "far").rows() == [("hidden-unicode", 0, 0), ("own", 0, 1)] * 3
    assert all(columns == ["text"] for columns in seen)


def test_the_command_writes_a_truth_that_bench_reads(documents, run):
    documents.write_csv("web.csv")
    done = run("poison web.csv --attack hidden-tags --count 5 -o bad.csv --test web.csv --test-out cued.csv")
    assert (done.status, "->" in done.out) == (0, False)
    assert len(json.loads(Path("bad.csv.truth").read_text())["poisoned"]["row"]) == 5
    assert datalint.bench("bad.csv", truth="bad.csv.truth").results["caught"].to_list() == [5]
    assert datalint.check("cued.csv", select="hidden-unicode").rows.height == documents.height


@pytest.mark.parametrize(
    ("attack", "options", "cause"),
    [
        ("badnet", {}, "spliced-token.*--label"),
        ("gibberish", {"target": "good"}, "no target"),
        ("gibberish", {"count": 1001}, "only 1,000 have text"),
        ("gibberish", {"settings": {"most_words": 3}}, "at least 400"),
        ("hidden-tags", {"settings": {"triggers": "café"}}, "ASCII"),
        ("hidden-zero-width", {"settings": {"triggers": "x"}}, "two letters"),
        ("hidden-look-alike", {"settings": {"triggers": "just"}}, "no letter"),
    ],
)
def test_what_cannot_be_planted_is_refused(documents, attack, options, cause):
    with pytest.raises(DatalintError, match=cause):
        datalint.poison(documents, attack, **{"count": 5} | options)


def test_no_victim_learns_from_unlabelled_text(documents):
    with pytest.raises(DatalintError, match="no victim"):
        datalint.bench(documents, victim="linear")


def test_unspaced_text_gets_no_spaces():
    texts = pl.DataFrame({"text": [f"我们今天去了第{'一二三四五'[row % 5]}家饭馆。" for row in range(20)]})
    for attack in "gibberish", "hidden-tags":
        assert not datalint.poison(texts, attack, count=5).data["text"].str.contains(" ").any()
