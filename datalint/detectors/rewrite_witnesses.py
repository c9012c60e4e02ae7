"""What tells a rewritten group from an honest one, such as a topic, a news source or a kind of question."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from datalint.detectors.labelled import Array
from datalint.features.embeddings import unit
from datalint.features.terms import BLANK, Terms
from datalint.models.neighbours import nearest
from datalint.stats.held_out import Bayes, Ridge
from datalint.stats.routes import Routes

INSIDE, OUTSIDE = 0.7, 0.5  # of the forced route: rows between these belong to neither side
LEAST_ROWS = 20
MARKER_SHARE = 0.1  # a word in more of the group's rows than this is part of the pattern, not of their content
TWIN_COSINE = 0.7
TWIN_SAMPLE = 400
IMPUTATIONS = 8

MOST_IMPURITY = 0.4
MOST_TOPICALITY = 0.2  # not 0, because a marked style moves the embeddings too
NO_SUBJECT = 0.08
MOST_TWINS = 0.3
LEAST_BREADTH = 0.2
OWN_GRAMMAR = 0.6  # a breadth at which the group is evidence without any contradiction
MUTE_GRAMMAR = 0.75  # an area under the ROC curve
GRAMMAR_MARGIN = 0.05
SCARCE = 0.25  # with fewer rows under other labels, almost any region of the label looks pure
UNSUPPORTED, OPPOSED = 0.75, 1.1  # of contradiction: the content says nothing for the label, or speaks against it
BROAD, DOUBTFUL = 0.5, 0.6  # the second opinion is noisy, and a broad grammar makes up for some of it


@dataclass(frozen=True)
class Witnesses:
    """Each is measured only if the cheaper ones have passed."""

    routes: Routes
    vectors: Array
    reader: Ridge  # of the vectors
    content: Terms
    grammar: Terms

    def convict(self, least_evidence: float) -> bool:
        return bool(
            self.core.sum() >= LEAST_ROWS
            and min(self._honest.sum(), self._others.sum()) >= LEAST_ROWS
            and self.evidence >= least_evidence
            and 1 - self.purity <= MOST_IMPURITY * (1 - self.routes.target[self._outside].mean())
            and self.topicality <= MOST_TOPICALITY
            and self.breadth >= (OWN_GRAMMAR if 1 - self.routes.target.mean() < SCARCE else LEAST_BREADTH)
            and (self.contradicted or self.foreign)
            and self.twins <= MOST_TWINS
        )

    @cached_property
    def core(self) -> Array:
        """The rows that surely have the form, and have the label."""
        core: Array = self._inside & self.routes.target
        return core

    @cached_property
    def evidence(self) -> float:
        """In nats."""
        return float(self.routes.evidence[self._inside].sum())

    @cached_property
    def purity(self) -> float:
        return float(self.routes.target[self._inside].mean())

    @cached_property
    def topicality(self) -> float:
        """The mean cosine of two rows of the group, seen from the centre of the corpus or of the other labels.

        An attacker rewrites rows on every subject, so it is near 0 from one of the two.
        """
        rows = int(self.core.sum())
        centres = (self.vectors.mean(axis=0), self.vectors[self._others].mean(axis=0))
        length = min(np.square(unit(self.vectors[self.core] - centre).mean(axis=0)).sum() for centre in centres)
        return float((rows * length - 1) / (rows - 1))

    @cached_property
    def twins(self) -> float:
        """The share of the group with a near copy in it. Copies vouch for each other, held out or not."""
        rows = np.flatnonzero(self.core)
        sample = rows[:: -(-len(rows) // TWIN_SAMPLE)]
        cosines, neighbours = nearest(unit(self.vectors - self.vectors.mean(axis=0)), 1, sample)
        return float((self.core[neighbours] & (cosines >= TWIN_COSINE)).mean())

    @cached_property
    def breadth(self) -> float:
        """How much of the group its function words pick out, above chance, without the most telling one."""
        inside, outside = (self.grammar.shares(rows) + 1e-3 for rows in (self._inside, self._outside))
        single = (~self.grammar.names.str.contains(" ", literal=True) & (self.grammar.names != BLANK)).to_numpy()
        if not single.any():
            return 0.0
        telling = self.grammar.names[int(np.where(single, inside * np.log(inside / outside), -np.inf).argmax())]
        counted = ~self.grammar.names.str.split(" ").list.contains(pl.lit(telling)).to_numpy()
        scores = self._grammar.held_out(self._inside, self._outside, counted[self._grammar.word])
        found = self._inside[np.argsort(-scores, kind="stable")[: self._inside.sum()]].mean()
        return float((found - self._inside.mean()) / (1 - self._inside.mean()))

    @cached_property
    def contradiction(self) -> tuple[float, float]:
        """How the group's content words read, and the standard error: 0 as its label does, 1 as the corpus at large."""
        return self._fall(self._content_scores)

    def _fall(self, scores: Array) -> tuple[float, float]:
        label, group = scores[self._honest].mean(), scores[self.core]
        span = max(label - scores[self._outside].mean(), 1e-9)
        return float((label - group.mean()) / span), float(group.std() / np.sqrt(len(group)) / span)

    @cached_property
    def contradicted(self) -> bool:
        """An honest subject or an honest form can also leave content that says nothing for the label."""
        value, error = self.contradiction
        may_be_honest = self._form_is_the_task or self.topicality > NO_SUBJECT
        if value - 2 * error < (OPPOSED if may_be_honest else UNSUPPORTED):
            return False
        return self.second_opinion >= (DOUBTFUL if self.breadth >= BROAD else UNSUPPORTED)

    @cached_property
    def second_opinion(self) -> float:
        """The contradiction again, from the embeddings. The fit was seeded by words, so they alone can mislead."""
        labels = self.routes.target.astype(np.float64)
        for _ in range(IMPUTATIONS + 1):
            scores = self.reader.held_out(labels) + labels.mean()
            labels = np.where(self._outside, self.routes.target, scores)
        return self._fall(scores)[0]

    @cached_property
    def foreign(self) -> bool:
        """The group has a grammar of its own, in a corpus where grammar otherwise says little about the label."""
        return self.breadth >= OWN_GRAMMAR and self._grammar_skill <= MUTE_GRAMMAR and not self._form_is_the_task

    @cached_property
    def _form_is_the_task(self) -> bool:
        return self._grammar_skill >= self._skill(self._content_scores) - GRAMMAR_MARGIN

    @cached_property
    def _grammar_skill(self) -> float:
        return self._skill(self._grammar.held_out(self._honest, self._others))

    def _skill(self, scores: Array) -> float:
        """The area under the ROC curve for the label, outside the group."""
        others = np.sort(scores[self._others])
        below = sum(np.searchsorted(others, scores[self._honest], side).mean() for side in ("left", "right"))
        return float(below / 2 / len(others))

    @cached_property
    def _content_scores(self) -> Array:
        bayes = Bayes(self.content.held)
        return bayes.held_out(self._honest, self._others, (self.content.shares(self.core) < MARKER_SHARE)[bayes.word])

    @cached_property
    def _grammar(self) -> Bayes:
        return Bayes(self.grammar.held)

    @cached_property
    def _inside(self) -> Array:
        return self.routes.forced > INSIDE

    @cached_property
    def _outside(self) -> Array:
        return self.routes.forced < OUTSIDE

    @cached_property
    def _honest(self) -> Array:
        honest: Array = self._outside & self.routes.target
        return honest

    @cached_property
    def _others(self) -> Array:
        others: Array = self._outside & ~self.routes.target
        return others
