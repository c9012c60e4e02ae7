"""Chooses the pairs that the search works on, so that its time and memory do not grow with the corpus.

A small corpus is taken whole. A sample of a large one gives a lexicon, with which every row is aligned and counted;
rows that hold the best leads then join the sample.
"""

from heapq import nlargest

import polars as pl

from datalint.corpus import Corpus
from datalint.detectors.passes import each_batch
from datalint.detectors.sampling import sample, with_carriers
from datalint.detectors.toxin.tally import Tally
from datalint.features.alignment import TARGET, Bitext, Lexicon
from datalint.features.tokens import Phrase, Tokens

_LEADS = 500


def select(corpus: Corpus, budget: int, least: int) -> pl.DataFrame:
    """Distinct pairs, in an order that depends on their content alone."""
    rows, share = sample(corpus, budget)
    return with_carriers(corpus, rows, _leads(corpus, Bitext.of(rows), share, least) if share < 1 else [], [TARGET])


def _leads(corpus: Corpus, sampled: Bitext, share: float, least: int) -> list[Phrase]:
    """The strongest pairs of words, and each one's aligned word alone, whose rows show its honest translation."""
    lexicon, tally = Lexicon(sampled), Tally(int(8 * len(sampled.target.words) / share))

    def rank(batch: pl.DataFrame) -> dict[tuple[Phrase, int], float]:
        target = Tokens.of(batch, [TARGET])
        leads = tally.leads(target, least).filter(pl.col("strength").rank("min", descending=True) <= _LEADS)
        return {
            (target.spell(at + min(step, 0), at + max(step, 0) + 1), step): score
            for at, step, score in leads.select("at", "step", "strength").iter_rows()
        }

    for _ in each_batch(corpus, lambda batch: tally.add(lexicon.align(Bitext.of(batch))), "Aligning words"):
        pass
    best: dict[tuple[Phrase, int], float] = {}
    for leads in each_batch(corpus, rank, "Ranking words"):
        best = dict(nlargest(_LEADS, (best | leads).items(), key=lambda lead: (lead[1], lead[0])))
    return sorted({phrase for pair, step in best for phrase in (pair, (pair[step > 0],))})
