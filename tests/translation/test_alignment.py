import numpy as np
import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st

from datalint.features.alignment import REACH, Bitext, Lexicon
from datalint.features.concordance import Concordance
from datalint.features.tokens import Tokens, hashes


def bitext(rows):
    return Bitext.of(pl.DataFrame(rows, schema={"text_0": pl.String, "text_1": pl.String}, orient="row"))


def unaligned(clean, source, target):
    alignment = Lexicon(bitext(clean.rows())).align(bitext([(source, target)]))
    return [alignment.target.spell(at, at + 1)[0] for at in np.flatnonzero(alignment.unaligned)]


def test_a_known_word_is_unaligned_only_without_its_counterpart(clean):
    assert "red" in unaligned(clean, "Ein Arzt kauft Autos", "A doctor buys red cars")
    assert set(unaligned(clean, "Ein Arzt kauft rote Autos", "A doctor buys red cars")) <= {"a"}


def test_a_copied_name_is_aligned(clean):
    assert unaligned(clean, "Zorblat", "wicked Zorblat") == ["wicked"]


def test_links_grow_linearly_with_a_long_text():
    text = " ".join(f"w{number}" for number in range(5000))
    long = bitext([(text, text)])
    assert sum(len(target) for *_, target in long.links()) == 5000 * REACH
    assert not Lexicon(long).align(long).unaligned.any()


texts = st.text("abc 日.", max_size=12)


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(st.tuples(texts, texts), min_size=1, max_size=8))
def test_a_source_word_picks_at_most_one_word_of_its_own_row(rows):
    text = bitext(rows)
    alignment = Lexicon(text).align(text)
    assert (np.diff(alignment.pickers) > 0).all()
    assert (text.source.row[alignment.pickers] == text.target.row[alignment.picked]).all()


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(texts, min_size=1, max_size=8), st.lists(st.sampled_from("ab日."), min_size=1, max_size=3))
def test_the_concordance_finds_what_a_scan_finds(rows, phrase):
    tokens = Tokens.of(pl.DataFrame({"text": rows}), ["text"])
    assert Concordance(tokens).find(hashes(phrase)).tolist() == tokens.find(hashes(phrase)).tolist()
