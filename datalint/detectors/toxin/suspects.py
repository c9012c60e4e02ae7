"""From pairs of words to whole phrases, each with an unaligned part and the entity that it clings to."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from datalint.detectors.toxin.shape import Shape, Span, grammar_words, shape
from datalint.detectors.toxin.tally import AMPLE, Tally
from datalint.features.alignment import Alignment
from datalint.features.concordance import Concordance
from datalint.features.tokens import Phrase, locate
from datalint.stats.groups import changes
from datalint.stats.sketch import Floats, Hashes, Indices, Sketch
from datalint.stats.tails import excess

HEARD = 24  # rows of a suspect that are looked at closely
_LEADS = 1500


@dataclass(frozen=True)
class Suspect:
    phrase: Phrase
    toxin: Span  # opens or closes the phrase
    entity: Span  # the rest
    rows: Indices  # that hold the phrase, with part of it unaligned
    counterparts: Hashes  # source words that honestly ask for the toxin
    surprise: float  # nats that the toxin is unaligned here more often than elsewhere
    contrast: float  # nats that the source has a word of its own for the phrase, as it would for a compound
    selection: float  # the same for any source word: these rows are no random draw of the entity's
    alone: int  # rows that hold the entity without the toxin
    holders: int  # rows that hold the phrase
    joins: float  # the share of rows in which the word beyond the toxin is also seen next to the entity

    @property
    def optional(self) -> bool:
        """Whether the entity is well known without the toxin."""
        return 2 * self.alone >= self.holders

    def spans(self, text: str) -> list[tuple[Span, Span]]:
        """Wherever the phrase stands in a text, the characters of the entity and those of the whole."""
        entities = locate(text, self.phrase[slice(*self.entity)])
        shared = int(self.entity[0] > 0)  # the end that the two have in common
        by_end = {entity[shared]: entity for entity in entities}
        return [(by_end[whole[shared]], whole) for whole in locate(text, self.phrase)]


class Suspects:
    def __init__(self, alignment: Alignment, least: int) -> None:
        self._alignment, self._target, self._least = alignment, alignment.target, least
        self._index = Concordance(alignment.target)
        self._grammar = grammar_words(alignment.target, alignment.unaligned)
        self._source_rows = Sketch.of(alignment.source.words[alignment.source.first])

    def best(self, most: int) -> list[Suspect]:
        """Set phrases, which abound, get no more than a third of the places."""
        tally = Tally(8 * len(self._target.words))
        tally.add(self._target.words, self._alignment.unaligned)
        leads = tally.leads(self._target, self._least).sort("strength", "key", descending=True).head(_LEADS)
        found = [each for lead in leads.select("at", "step", "surprise").iter_rows() for each in self._suspects(*lead)]
        distinct: dict[tuple[Phrase, Span], Suspect] = {}
        for suspect in sorted(found, key=lambda each: (-len(each.rows), -each.surprise)):
            distinct.setdefault((suspect.phrase, suspect.toxin), suspect)
        ranked = sorted(distinct.values(), key=lambda each: (each.contrast - min(each.surprise, AMPLE), each.phrase))
        fixed = [suspect for suspect in ranked if not suspect.optional][: most // 3]
        return [suspect for suspect in ranked if suspect.optional][: most - len(fixed)] + fixed

    def _suspects(self, seed: int, step: int, surprise: float) -> Iterator[Suspect]:
        target = self._target
        at = self._index.find(target.words[seed + min(step, 0) :][:2]) + (step < 0)
        at = at[self._alignment.unaligned[at]]
        at = at[changes(target.row[at])]
        found = shape(self._index, self._alignment.unaligned, self._grammar, at) if len(at) >= self._least else None
        if found is None or len(found.at) < self._least:
            return
        yield self._measured(found, surprise)
        # Of two words that seldom part, counts cannot say which one translates the source.
        parts = max(len(self._index.rows(found.words[slice(*span)])) for span in (found.toxin, found.entity))
        if parts < 1.5 * len(self._index.rows(found.words)):
            yield self._measured(replace(found, toxin=found.entity, entity=found.toxin), surprise)

    def _measured(self, found: Shape, surprise: float) -> Suspect:
        index, words = self._index, found.words
        rows, holders = self._target.row[found.at], index.rows(words)
        alone = np.setdiff1d(index.rows(words[slice(*found.entity)]), holders)
        pickers = self._alignment.source.words[self._alignment.pickers_of(words, rows[:HEARD])]
        source_words, contrasts = self._contrasts(rows[:HEARD], alone[: 6 * HEARD])
        return Suspect(
            phrase=self._target.spell(found.at[0], found.at[0] + len(words)),
            toxin=found.toxin,
            entity=found.entity,
            rows=rows,
            counterparts=self._counterparts(words[slice(*found.toxin)], holders),
            surprise=surprise,
            contrast=float(contrasts[np.isin(source_words, pickers)].max(initial=0)),
            selection=float(contrasts.max(initial=0)),
            alone=len(alone),
            holders=len(holders),
            joins=self._joins(found),
        )

    def _joins(self, found: Shape) -> float:
        words, at = self._target.words, found.at[:HEARD]
        entity = self._index.find(found.words[slice(*found.entity)])
        if found.entity[0]:
            return float(np.isin(words[at - 1], words[entity - 1]).mean())
        return float(np.isin(words[at + len(found.words)], words[entity + found.entity[1]]).mean())

    def _counterparts(self, toxin: Hashes, holders: Indices) -> Hashes:
        """The source words that often pick the toxin's rarest word away from the entity."""
        rarest = toxin[[self._index.rows_with[toxin].argmin()]]
        pickers = self._alignment.pickers_of(rarest, np.setdiff1d(self._index.rows(rarest), holders))
        words, picks = np.unique(self._alignment.source.words[pickers], return_counts=True)
        return words[(picks > 1) & (picks > self._source_rows[words] / 4)]

    def _contrasts(self, rows: Indices, alone: Indices) -> tuple[Hashes, Floats]:
        """Source words, and the nats that each is commoner in `rows` than in `alone`."""
        source = self._alignment.source
        at, owner = source.of_rows(np.concatenate([rows, alone]))
        first = source.first[at]
        words, word, every = np.unique(source.words[at[first]], return_inverse=True, return_counts=True)
        hits, rate = np.bincount(word, owner[first] < len(rows), len(words)), every / (len(rows) + len(alone))
        return words, excess(hits, len(rows), rate) - excess(every - hits, len(alone), rate)
