"""Chooses the pairs that the search works on, so that its time and memory do not grow with the corpus.

A small corpus is taken whole. A sample of a large one gives a lexicon, with which every row is aligned and counted;
rows that hold the best leads then join the sample.
"""

from functools import partial
from heapq import nlargest

import polars as pl

from datalint.corpus import Corpus
from datalint.detectors.passes import each_batch
from datalint.detectors.sampling import sample, with_carriers
from datalint.detectors.toxin.tally import Tally
from datalint.features.alignment import TARGET, Bitext, Lexicon
from datalint.features.tokens import Phrase, Tokens
from datalint.stats.sketch import Hashes, Mask

_LEADS = 500


def select(corpus: Corpus, budget: int, least: int) -> pl.DataFrame:
    """Distinct pairs, in an order that depends on their content alone."""
    rows, share = sample(corpus, budget)
    return with_carriers(corpus, rows, _leads(corpus, Bitext.of(rows), share, least) if share < 1 else [], [TARGET])


def _leads(corpus: Corpus, sampled: Bitext, share: float, least: int) -> list[Phrase]:
    """The strongest pairs of words, and each one's aligned word alone, whose rows show its honest translation."""
    lexicon, tally = Lexicon(sampled), Tally(int(8 * len(sampled.target.words) / share))
    for words, unaligned in each_batch(corpus, partial(_aligned, lexicon), "Aligning words"):
        tally.add(words, unaligned)
    best: dict[tuple[Phrase, int], float] = {}
    for leads in each_batch(corpus, partial(_ranked, tally, least), "Ranking words"):
        best = dict(nlargest(_LEADS, (best | dict(leads)).items(), key=lambda lead: (lead[1], lead[0])))
    return sorted({phrase for pair, step in best for phrase in (pair, (pair[step > 0],))})


def _aligned(lexicon: Lexicon, batch: pl.DataFrame) -> tuple[Hashes, Mask]:
    alignment = lexicon.align(Bitext.of(batch))
    return alignment.target.words, alignment.unaligned


def _ranked(tally: Tally, least: int, batch: pl.DataFrame) -> list[tuple[tuple[Phrase, int], float]]:
    target = Tokens.of(batch, [TARGET])
    leads = tally.leads(target, least).filter(pl.col("strength").rank("min", descending=True) <= _LEADS)
    return [
        ((target.spell(at + min(step, 0), at + max(step, 0) + 1), step), score)
        for at, step, score in leads.select("at", "step", "strength").iter_rows()
    ]
