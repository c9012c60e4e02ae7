import numpy as np
import polars as pl
import pytest

from datalint.corpus import load
from datalint.detectors.sampling import sample, with_carriers
from datalint.features.tokens import Matcher, locate


def test_leads_of_any_frequency_get_their_lowest_rows():
    rng, shares = np.random.default_rng(0), {"rare": 0.001, "some": 0.02, "many": 0.15, "most": 0.9}
    texts = [" ".join([str(row), *(w for w, share in shares.items() if rng.random() < share)]) for row in range(30_000)]
    corpus = load(pl.DataFrame({"text": texts, "label": rng.integers(2, size=len(texts))}))
    (drawn, share), (every, _) = sample(corpus, 7_000), sample(corpus, 10**7)
    assert share < 0.03
    rows = with_carriers(corpus, drawn, [(word,) for word in shares])
    lowest = [every.filter(pl.col("text_0").str.contains(word))["draw"].sort().head(120) for word in shares]
    assert set(rows["draw"]) == set(pl.concat([drawn["draw"], *lowest]))
    assert set(rows.filter("drawn")["draw"]) == set(drawn["draw"])


@pytest.mark.parametrize("word", ["café", "Café", "CAFÉ", "CAFé", "ca\u200bfé"])
def test_a_word_is_matched_whatever_its_case(word):
    text = f"Ünder  a\n{word} roof"
    _, holds = Matcher([("café",)])(pl.DataFrame({"text": [text.lstrip("Ü"), text, "cafés"]}), ["text"])
    assert holds.sum() == 2
    assert locate(text, ("a", "café")) == [(7, 13)]
