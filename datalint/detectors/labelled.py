"""What the model-based detectors share: the labelled rows in a fixed order, and the features the user chose."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from datalint.corpus import Corpus
from datalint.detectors.base import EXAMPLES, LOCATION, Example, Resources, require_classes
from datalint.errors import DatalintError
from datalint.features.embeddings import Views, given_views, views
from datalint.features.language import default_encoder, language
from datalint.features.trees import parsing
from datalint.models.finetune import Training, finetune
from datalint.models.network import Classifier, Texts
from datalint.models.parsers import Parser

Array = NDArray[Any]


@dataclass(frozen=True)
class Labelled:
    corpus: Corpus
    table: pl.DataFrame  # the batches' columns and `text`, sorted by content so that the input's order changes nothing
    unlabelled: pl.DataFrame

    @classmethod
    def read(cls, corpus: Corpus) -> Self:
        require_classes(corpus)
        table = corpus.table().with_columns(text=whole_text(corpus))
        labelled = table.drop_nulls("label").sort(*corpus.fields, "label", maintain_order=True)
        return cls(corpus, labelled, table.filter(pl.col("label").is_null()))

    @cached_property
    def names(self) -> list[str]:
        return list(self.corpus.classes)

    @cached_property
    def labels(self) -> Array:
        """Each row's place in `names`."""
        return self.table["label"].cast(pl.Enum(self.names)).to_physical().to_numpy().astype(np.intp)

    def distinct(self) -> tuple[Self, Array]:
        """These rows without their repeats, which are one piece of evidence, and each row's place among them."""
        first = self.table.select(pl.struct(*self.corpus.fields, "label").is_first_distinct()).to_series()
        return replace(self, table=self.table.filter(first)), first.to_numpy().cumsum() - 1

    def encoder(self, resources: Resources) -> str:
        return resources.encoder or default_encoder(self.table["text"])

    def views(self, resources: Resources) -> Views:
        if resources.vectors:
            return given_views(self.table[self.corpus.extra[resources.vectors]])
        return views(self.table["text"], self.encoder(resources))

    def suspect(self, resources: Resources, training: Training) -> Classifier:
        """The user's model, or one fine-tuned on these rows."""
        if resources.model:
            return Classifier.load(resources.model)
        texts = model_inputs(self.table, self.corpus.fields)
        return finetune(texts, self.labels.tolist(), encoder=self.encoder(resources), training=training)

    def require_rows(self, least: int) -> None:
        if self.table.height < least:
            raise DatalintError(f"this rule needs at least {least} labelled rows, and there are {self.table.height}")

    def located(self, rows: Array) -> pl.DataFrame:
        return self.table.select(LOCATION)[rows]

    def examples(self, rows: Array, scores: Array) -> tuple[Example, ...]:
        """The distinct texts, among these rows, that score highest."""
        ranked = self.table.select(*LOCATION, "text")[rows[np.argsort(-scores[rows], kind="stable")]]
        return tuple(Example(*row) for row in ranked.unique("text", maintain_order=True).head(EXAMPLES).iter_rows())

    def scored(self, scores: Array) -> pl.DataFrame:
        """A score for every row of the corpus; a row without a label gets the lowest."""
        labelled = self.table.select("file", "row", score=pl.Series(scores, dtype=pl.Float64))
        rest = self.unlabelled.select("file", "row").with_columns(score=pl.lit(float(scores.min())))
        return pl.concat([labelled, rest]).sort("file", "row")


def whole_text(corpus: Corpus) -> pl.Expr:
    return pl.concat_str(corpus.fields, separator=" ")


def model_inputs(table: pl.DataFrame, fields: tuple[str, ...]) -> Texts:
    """Single texts, or pairs of the first field and the rest."""
    if len(fields) == 1:
        return table[fields[0]].to_list()
    return table.select(fields[0], pl.concat_str(fields[1:], separator=" ")).rows()


def tree_source(corpus: Corpus, resources: Resources, table: pl.DataFrame) -> Callable[[pl.DataFrame], pl.Series]:
    """A function from rows to their bracketed trees. The `table` shows which language the parser must know."""
    if resources.trees:
        column = corpus.extra[resources.trees]
        return lambda rows: rows[column]
    parse = parsing(Parser.named(resources.parser, language(table.select(whole_text(corpus)).to_series())))
    return lambda rows: pl.select(pl.concat_str(parse(rows[field]) for field in corpus.fields)).to_series()
