"""An audit with its evidence: tables that are gathered when first asked for, and kept."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import polars as pl

from datalint.audit.plan import Plan
from datalint.audit.run import Audit
from datalint.detectors.trigger.record import FEATURES
from datalint.review.effect import EFFECTS, effects
from datalint.review.embedding_map import EMBEDDING_MAP, embedding_map
from datalint.review.origins import FILE, origins
from datalint.review.outline import Outline
from datalint.review.sample import Sample, draw
from datalint.review.similar import SIMILAR, similar
from datalint.review.trees import TREES, trees
from datalint.review.z_scores import Z_SCORES, z_scores

RULE_FEATURES = pl.Schema({"rule": pl.String(), **FEATURES})
EVIDENCE: dict[str, tuple[pl.Schema, Callable[[Sample, Plan], pl.DataFrame]]] = {
    "effects": (EFFECTS, lambda sample, _: effects(sample)),
    "similar": (SIMILAR, lambda sample, _: similar(sample)),
    "z_scores": (Z_SCORES, lambda sample, _: z_scores(sample)),
    "embedding_map": (EMBEDDING_MAP, embedding_map),
    "trees": (TREES, trees),
}


@dataclass(frozen=True)
class Review:
    audit: Audit
    gathered: dict[str, pl.DataFrame] = field(default_factory=dict)  # by its name in EVIDENCE
    grouped: dict[str, pl.DataFrame] = field(default_factory=dict)  # origins, by column

    def evidence(self, name: str) -> pl.DataFrame:
        if name not in self.gathered:
            schema, gather = EVIDENCE[name]
            tables = [gather(sample, self.audit.plan) for sample in self._samples]
            self.gathered[name] = pl.concat([schema.to_frame(), *tables])
        return self.gathered[name]

    def by(self, column: str) -> pl.DataFrame:
        if column not in self.grouped:
            self.grouped[column] = origins(self.audit, column)
        return self.grouped[column]

    def groupings(self, asked: Sequence[str]) -> dict[str, pl.DataFrame]:
        """The origins for a file to hold: those asked for, those it was saved with, and `file` if there are several."""
        several = len(self.audit.plan.corpus.sources) > 1
        return {
            column: self.by(column) for column in [*asked, *(self.grouped if self.saved else ()), *[FILE] * several]
        }

    @property
    def saved(self) -> bool:
        """It was loaded, and so has no data."""
        return isinstance(self.audit.plan.corpus, Outline)

    @cached_property
    def features(self) -> pl.DataFrame:
        tables = [table.lazy().with_columns(rule=pl.lit(rule)).collect() for rule, table in self.audit.featured]
        return pl.concat([RULE_FEATURES.to_frame(), *tables], how="diagonal")

    @cached_property
    def _samples(self) -> list[Sample]:
        """A part without labels has evidence only if it has findings."""
        flagged = {file for _, finding in self.audit.findings for file in finding.rows["file"].head(1)}
        return [
            draw(self.audit, part)
            for part in self.audit.plan.corpus.parts.values()
            if part.classes or any(source.name in flagged for source in part.sources)
        ]
