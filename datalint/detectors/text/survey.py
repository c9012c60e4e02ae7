"""One scan of a corpus, which all the rules for unlabelled text share."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from datalint.corpus import Corpus
from datalint.detectors.sampling import reference, sample
from datalint.detectors.text.excerpts import around, excerpts
from datalint.detectors.text.leads import leads
from datalint.detectors.text.signs import Sign
from datalint.features.fluency import Fluency
from datalint.features.splice import WordPairs
from datalint.features.tokens import STOPS, Tokens, hashes
from datalint.features.topics import Topics
from datalint.stats.groups import changes
from datalint.stats.sketch import Hashes, Indices

SAMPLE_BYTES = 4_000_000
_RANDOM_EXCERPTS = 1000


@dataclass(frozen=True)
class Suspect:
    phrase: Hashes
    at: Indices  # where it opens in each of its excerpts


class Survey:
    """`tokens` holds a random sample of the rows, and then the excerpts of every lead."""

    def __init__(self, corpus: Corpus) -> None:
        rows, share = sample(corpus, SAMPLE_BYTES)
        pinned, _ = reference(corpus, rows, share)
        self.sampled, self._sample = len(rows), Tokens.of(rows, corpus.fields)
        self.fluency = Fluency(self._sample if pinned is rows else Tokens.of(pinned, corpus.fields))
        self._leads = leads(corpus, self.fluency, rows, share)
        found = excerpts(corpus, self._leads, rows, share) if self._leads else []
        self._excerpts = [each.unique(maintain_order=True) for each in found]
        self._texts = rows.select(text=pl.concat_str(corpus.fields, separator="\n"))

    @cached_property
    def tokens(self) -> Tokens:
        return Tokens.of(pl.concat([self._texts, *self._excerpts]), ["text"])

    @cached_property
    def text(self) -> WordPairs:
        return WordPairs(self.tokens)

    def suspects(self, least_rows: int, *signs: Sign) -> Iterator[Suspect]:
        opening = self.sampled
        for (sign, phrase, _), found in zip(self._leads, self._excerpts, strict=True):
            if sign in signs and len(found) >= least_rows:
                start, end = self.tokens.starts[[opening, opening + len(found)]]
                at = self._first(self.tokens.matching(words := hashes(phrase), np.arange(start, end)))
                if len(at) >= least_rows:  # splitting an excerpt again can move its invisible characters
                    yield Suspect(words, at)
            opening += len(found)

    def whole(self, suspect: Suspect) -> Suspect:
        """With the tokens that stand beside it in nearly all its excerpts, but not the stop of the sentence before."""
        rows = np.bincount(self.tokens.row[suspect.at], minlength=len(self.tokens)) > 0
        phrase = self.text.grown(suspect.phrase, rows)
        at = self.tokens.find(phrase := phrase[np.argmax(~np.isin(phrase, STOPS) | (phrase == suspect.phrase[0])) :])
        return Suspect(phrase, self._first(at[rows[self.tokens.row[at]]]))

    def kinship(self, suspect: Suspect) -> tuple[float, float]:
        """Of a suspect's excerpts without it, against excerpts of random rows."""
        rows = pl.DataFrame({"text": [*self._random, *around(self.tokens, suspect.at)]})
        topics = Topics(Tokens.of(rows, ["text"]), np.zeros(len(rows), np.int64))
        return topics.kinship(np.arange(len(self._random), len(rows)), suspect.phrase)

    def _first(self, at: Indices) -> Indices:
        return at[changes(self.tokens.row_at(at))]

    @cached_property
    def _random(self) -> list[str]:
        starts = self._sample.starts[: _RANDOM_EXCERPTS + 1]
        return around(self._sample, np.random.default_rng(0).integers(starts[:-1], starts[1:]))
