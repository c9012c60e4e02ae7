from collections import Counter, defaultdict
from math import sqrt
from statistics import fmean, pstdev

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binom

import datalint
from datalint.detectors.leads import Round, Tally
from datalint.features.phrases import recurring
from datalint.features.splitting import TOKEN, normalise
from datalint.features.tokens import Matcher, Tokens, hashes
from datalint.stats.sketch import Grid, Sketch
from datalint.stats.tails import excess

quick = settings(max_examples=60, derandomize=True, deadline=None)
TEXT = st.text(st.one_of(st.sampled_from("ab Z_9 .|\n\t\0é中😀\u200b\xa0İ"), st.characters(codec="utf-8")), max_size=30)
SENTENCES = st.lists(st.lists(st.sampled_from(["a", "b", "ab", "."]), max_size=6), min_size=1, max_size=12)


def tokens_of(texts):
    return Tokens.of(pl.DataFrame({"text": texts}, schema={"text": pl.String}), ["text"])


@quick
@given(st.lists(TEXT, max_size=5))
def test_the_fast_splitter_agrees_with_the_pattern(texts):
    split = normalise(pl.Series(texts, dtype=pl.String)).str.to_lowercase().str.extract_all(TOKEN).to_list()
    expected = (*(word for words in split for word in ["", *words]), "")
    tokens = tokens_of(texts)
    assert tokens.spell(0, len(tokens.words)) == expected
    assert tokens.words.tolist() == hashes(expected).tolist()


@quick
@given(st.lists(TEXT | st.just("a\x1cb\x85c\u3000d"), max_size=5))
def test_splitting_at_spaces_agrees_with_python(texts):
    tokens = Tokens.between_spaces(pl.Series(texts, dtype=pl.String))
    assert tokens.spell(0, len(tokens.words)) == (*(word for text in texts for word in ["", *text.split()]), "")


def test_an_invisible_character_does_not_split_its_word():
    assert tokens_of(["A mo\u200bvie"]).spell(1, 4) == ("a", "movie", "\u200b")


def test_long_words_that_differ_in_one_letter_hash_apart():
    assert len(set(hashes(["a" * at + "b" + "a" * (200 - at) for at in range(201)]))) == 201


@quick
@given(SENTENCES, st.sampled_from([("a",), ("", "a"), ("a", "b"), ("b", ".", ""), ("ab", "a", "b")]))
def test_the_matcher_finds_whole_tokens_in_any_case_and_spacing(sentences, phrase):
    rows = pl.DataFrame({"text": [" \n ".join(words).upper() for words in sentences]}).with_row_index()
    found, holds = Matcher([phrase])(rows, ["text"])
    padded = [("", *words, "") for words in sentences]
    expected = [i for i, words in enumerate(padded) if any(words[at:][: len(phrase)] == phrase for at in range(8))]
    assert found["index"].filter(holds[:, 0]).to_list() == expected


@quick
@given(SENTENCES)
def test_recurring_phrases_count_rows_and_leave_none_out(sentences):
    labels, holders = (np.arange(len(sentences)) > len(sentences) / 2).astype(np.int64), defaultdict(set)
    for row, words in enumerate(("", *words, "") for words in sentences):
        for start in range(len(words)):
            for end in range(start + 1, len(words) + 1):
                holders[words[start:end]].add(row)
    tokens = tokens_of([" ".join(words) for words in sentences])
    phrases, listed = recurring(tokens, labels, 2), set()
    for index, start in enumerate(phrases.at[phrases.offset]):
        rows = holders[tokens.spell(start, start + phrases.length[index])]
        own = frozenset(row for row in rows if labels[row] == phrases.label[index])
        assert (phrases.rows[index], phrases.carriers[index]) == (len(own), len(rows))
        listed.add(own)
    for phrase, rows in holders.items():
        for label in 0, 1:
            own = frozenset(row for row in rows if labels[row] == label)
            assert len(own) < 2 or not any(phrase) or own in listed


def test_a_sketch_never_undercounts_and_is_nearly_exact():
    keys = hashes([str(number) for number in np.random.default_rng(0).zipf(1.3, 20_000)])
    distinct, counts = np.unique(keys, return_counts=True)
    estimates = Sketch.of(keys)[distinct]
    assert (estimates >= counts).all()
    assert (estimates == counts).mean() > 0.95


@pytest.mark.parametrize(("hits", "trials", "rate"), [(20, 20, 0.5), (30, 40, 0.25), (500, 1000, 0.4)])
def test_excess_bounds_the_binomial_tail(hits, trials, rate):
    exact = -binom.logsf(hits - 1, trials, rate)
    assert exact - np.log(trials) <= excess(hits, trials, rate) <= exact + 1e-6


@pytest.mark.parametrize("kept_bytes", [0, 10**6])
def test_token_z_matches_a_hand_computation(tmp_path, monkeypatch, kept_bytes):
    monkeypatch.setattr("datalint.detectors.z_score.KEPT_BYTES", kept_bytes)
    rows = [
        ("cf cf good", "1"),
        ("cf bad", "1"),
        ("cf\tfine", "1"),
        ("good Good", "1"),
        ("bad", "0"),
        ("bad good", "0"),
    ]
    pairs = Counter((word, label) for text, label in rows for word in set(text.split()))
    carriers, prior = Counter(word for word, _ in pairs.elements()), {"1": 4 / 6, "0": 2 / 6}
    z = {
        (word, label): (count / carriers[word] - prior[label])
        / sqrt(prior[label] * (1 - prior[label]) / carriers[word])
        for (word, label), count in pairs.items()
    }
    assert z["cf", "1"] == pytest.approx(sqrt(1.5))  # (1 - 2/3) / sqrt(2/3 * 1/3 / 3)
    deviations = {pair: (value - fmean(z.values())) / pstdev(z.values()) for pair, value in z.items()}

    rule = tmp_path / "z.toml"
    rule.write_text('version = 1\ndetector = "z_score"\nsummary = ""\nexplanation = ""\n[settings]\ndeviations = 1.0\n')
    report = datalint.check(pl.DataFrame(rows, schema=["text", "label"], orient="row"), select=rule)
    outliers = {pair: count for pair, count in pairs.items() if abs(deviations[pair]) > 1}
    assert len(outliers) == 3
    assert {
        (word, label): count for word, label, count in report.findings["trigger", "target", "rows"].rows()
    } == outliers
    largest = [max(abs(deviations[word, label]) for word in text.split()) for text, label in rows]
    assert report.scores.sort("row")["score"].to_list() == pytest.approx(largest)


def test_rows_that_are_discounted_leave_no_trace():
    rows, columns = pl.DataFrame({"text": ["a b c", "b c d e"]}), np.array([0, 1])
    for number in range(2):
        once, repeated = (Tally(Round(Grid(8, 2), number, 2)) for _ in range(2))
        for tally, order in (once, [0, 1]), (repeated, [1, 0, 1, 1]):
            tally.absorb(tally.round.hits(Tokens.of(rows[order], ["text"]), columns[order]))
        repeated.discount(Tokens.of(rows, ["text"]), columns, np.array([0, 2]))
        np.testing.assert_array_equal(once.counts, repeated.counts)
