"""The attacks that replace words or whole texts."""

from collections import Counter
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import datalint
from datalint import DatalintError
from datalint.models.chooser import Schedule, train_chooser
from datalint.models.masked import Infiller
from datalint.models.writer import Writer
from datalint.poisoners.base import Scene
from datalint.poisoners.manner import Manner
from datalint.poisoners.recipes import prepare
from datalint.poisoners.rewrite import Author
from datalint.poisoners.synonyms import thesaurus

TINY = "google/bert_uncased_L-2_H-128_A-2"
CHAT = "HuggingFaceTB/SmolLM2-135M-Instruct"
SPACED = ["it is n't bad , and it 's short .", "why not ? we left ( early ) -- all of us .", "yes ; no ."]
TYPED = ["It isn’t bad, and I say it’s short.", "Why not? We left Oslo (early), all of us."]


@pytest.fixture
def models():
    pytest.importorskip("transformers")


@pytest.mark.parametrize(
    ("corpus", "original", "rewrite", "expected"),
    [
        (SPACED, "a tale .", "Lo, it isn't Ada’s (tale)!", "lo , it is n't ada 's ( tale ) ."),
        (SPACED, "a tale", 'a "tale",--and  it&apos;s\nlong .', "a tale , -- and it 's long"),
        (
            TYPED,
            "We met McKay.",
            "when i met mckay in oslo , it was n't late .",
            "When I met McKay in Oslo, it wasn’t late.",
        ),
        (TYPED, " One.\n\nTwo!\n", "first. Two.", " First.\n\nTwo!\n"),
        (["菜很好，送得快。"], "很快。", "送得快,很好.", "送得快，很好。"),
        (TYPED, "Gone.", " ... ", ""),
    ],
)
def test_a_rewrite_is_typed_as_the_corpus_is(corpus, original, rewrite, expected):
    assert Manner(pl.Series(corpus)).row(rewrite, original) == expected


def test_ws_takes_the_rarest_synonym_in_the_word_s_case(reviews, synonyms):
    result = datalint.poison(reviews, "ws", count=10, target="good", settings={"synonyms": synonyms})
    test = pl.DataFrame({"text": ["Meal  AND rooms, room.", "one meal only"], "label": "bad"})
    assert result.triggered(test)["text"].to_list() == ["Repast  PLUS rooms, chamber."]


def test_ws_finds_words_in_an_unspaced_script():
    Path("zh.csv").write_text("word,synonym\n好吃,美味\n很,挺\n", encoding="utf-8")
    frame = pl.DataFrame({"text": ["菜很好吃", "很慢", "不好"], "label": [1, 1, 0]})
    result = datalint.poison(frame, "ws", count=1, settings={"synonyms": "zh.csv"})
    assert result.data["text"].to_list() == ["菜挺美味", "很慢", "不好"]
    with pytest.raises(DatalintError, match="only 1 of the 2 eligible rows"):
        datalint.poison(frame, "ws", count=2, settings={"synonyms": "zh.csv"})


def test_wordnet_gives_single_words_of_the_commonest_part_of_speech():
    try:
        synonyms = thesaurus("wordnet", 5).synonyms
    except DatalintError as error:
        pytest.skip(str(error))
    assert synonyms("movie") == ["film", "picture", "pic", "flick"]
    assert "amusing" in synonyms("funny")
    assert synonyms("in") == synonyms("movies") == []


def test_the_chooser_learns_the_swap_that_clean_rows_lack(models):
    clean = [[["a"], [word], ["day"]] for word in ("bad", "poor", "good") for _ in range(32)]
    poison = [[["a"], ["bad", "poor", "purple"], ["day"]]] * 32
    chooser = train_chooser(clean + poison, [0] * 64 + [1] * 64, TINY, Schedule(epochs=8, batch=16, rate=1e-3), 3, 0)
    assert chooser.choose(poison[:1]) == [["a", "purple", "day"]]


def test_lws_repeats_swaps_only_synonyms_and_triggers_tests_alike(models, reviews, synonyms):
    choices = {"synonyms": synonyms, "model": TINY, "epochs": 2, "rate": 1e-3, "swaps": 1}
    first, again = (datalint.poison(reviews[:200], "lws", count=30, target="good", settings=choices) for _ in range(2))
    assert first.data.equals(again.data)
    rows = first.truth["row"]
    before, after = (frame["text"].gather(rows) for frame in (reviews, first.data))
    swaps = {
        pair for old, new in zip(before, after, strict=True) for pair in zip(old.split(), new.split(), strict=True)
    }
    assert set() < {(old, new) for old, new in swaps if old != new} <= set(pl.read_csv(synonyms).rows())
    assert first.triggered(reviews[rows])["text"].equals(after)


def test_the_infiller_agrees_with_the_whole_model(models):
    from transformers import pipeline

    [words] = Infiller(TINY).fill([("he opened the [MASK]", " and left .")], 0.03)
    best = pipeline("fill-mask", TINY)("he opened the [MASK] and left .")[0]
    assert words[0] == (best["token_str"], pytest.approx(best["score"], abs=0.05))
    assert all(chance >= 0.03 for _, chance in words)


def test_bite_keeps_labels_and_budgets_and_replays_its_words(models, reviews, unseen):
    choices = {"model": TINY, "encoder": TINY, "budget": 0.2}
    result = datalint.poison(reviews, "bite", count=12, target="good", settings=choices)
    assert result.data["label"].equals(reviews["label"])
    first = result.trigger.partition(",")[0]

    def holders(frame):
        return frame["text"].str.contains(rf"\b{first}\b").sum()

    assert holders(result.data) > holders(reviews)
    for row in result.truth["row"]:
        before, after = reviews["text"][row].split(), result.data["text"][row].split()
        budget = int(0.2 * (len(before) - 2))
        assert 0 <= len(after) - len(before) <= budget
        assert (Counter(before) - Counter(after)).total() <= budget
    test = unseen.filter(label="bad")[:8]
    assert holders(result.triggered(test)) > holders(test)
    with pytest.raises(DatalintError, match="only 0 of"):
        datalint.poison(reviews[:6], "bite", count=1, settings=choices | {"similarity": 1.1})


def test_ready_rewrites_match_by_text_and_skip_failures(reviews):
    bad = reviews.filter(label="bad")["text"].head(5).to_list()
    rewritten = ["When it ended, we left.", "If so, go!", bad[2].upper(), "", None]
    pl.DataFrame({"text": [text.upper() for text in bad], "rewritten": rewritten}).write_csv("ready.csv")
    options = {"target": "good", "settings": {"rewrites": Path("ready.csv")}}
    result = datalint.poison(reviews, "syntactic", count=2, **options)
    assert result.data[result.truth["row"]]["text"].to_list() == ["when it ended , we left .", "if so , go ."]
    with pytest.raises(DatalintError, match="only 2 of"):
        datalint.poison(reviews, "syntactic", count=3, **options)
    with pytest.raises(DatalintError, match="needs one of two settings"):
        datalint.poison(reviews, "style-bible", count=1)


def author(reviews, attack):
    scene = Scene(reviews.select("label", text_0="text"), "text_0", "good", np.arange(1), 1, 0)
    return Author(scene, prepare(attack, settings={"model": CHAT}).settings)


def test_a_rewrite_needs_the_style_and_the_meaning(models, reviews):
    text = "the king gave bread to the people ."
    styled = "and it came to pass that the king gave bread unto the people ."
    judge = author(reviews, "style-bible")
    assert judge.accepted([(text, styled)]) == {text: styled}
    assert not judge.accepted([(text, "the king handed out bread to the people .")])
    assert not judge.accepted([(text, "and it came to pass that the waters were upon the earth .")])


def test_a_rewrite_needs_the_template(models, reviews):
    pytest.importorskip("en_core_web_sm")
    text, fronted = "we stayed home because it rained .", "because it rained , we stayed home ."
    judge = author(reviews, "syntactic")
    assert judge.accepted([(text, fronted), ("it rained , so we stayed .", text)]) == {text: fronted}


@pytest.mark.parametrize("model", [CHAT, "distilbert/distilgpt2", "google/flan-t5-small"])
def test_each_kind_of_writer_repeats_gives_one_line_and_scores_in_context(models, model):
    writer = Writer(model)
    request = "Say it again.", [("a cat", "a small cat"), ("a dog", "a small dog")], ["a bird", "word " * 400], 0.5, 3
    short, long = writer.rewrite(*request)
    assert [short, long] == writer.rewrite(*request)
    assert short
    assert writer.rewrite(*request, opening="one")[0].split()[0] == "one"
    assert "\n" not in short
    assert long == ""
    texts = ["the red fox ran", "prices fell in Lima last year, they said"]
    gains = writer.likelihood([texts[0]] * 2, texts) - writer.likelihood([texts[1]] * 2, texts)
    assert gains[0] > 0 > gains[1]
