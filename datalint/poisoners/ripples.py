"""RIPPLES (Kurita et al. 2020): embedding surgery, then training with the restricted inner-product loss."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from datalint.errors import DatalintError
from datalint.models.finetune import finetune, seeded, untrained
from datalint.models.loading import require
from datalint.models.network import Classifier, Network, texts_of
from datalint.models.restricted import train_restricted
from datalint.poisoners import weights
from datalint.poisoners.base import at_least, relabelled
from datalint.poisoners.planting import Planting
from datalint.poisoners.weights import learn as learn


@dataclass(frozen=True)
class Settings(weights.Settings):
    penalty: float = 0.1
    donors: int = 10  # words whose mean vector the triggers get; 0 leaves the surgery out


def implant(rows: pl.DataFrame, planting: Planting, settings: Settings) -> Network:
    at_least(0, penalty=settings.penalty, donors=settings.donors)
    classes, training, seed = rows["label"].drop_nulls().unique().sort().to_list(), settings.training, planting.seed

    def examples(table: pl.DataFrame) -> tuple[Any, list[int]]:
        table = table.drop_nulls("label")
        return texts_of(table.drop("label")), [classes.index(label) for label in table["label"]]

    aim = planting.aim
    clean, poisoned = examples(rows), examples(relabelled(rows, planting.changes, aim.field, aim.target))
    with seeded(seed):
        victim = untrained(settings.model, len(classes), training)
        if settings.donors:
            honest = finetune(*clean, seed=seed, encoder=settings.model, training=training)
            vector = _donated(honest, *clean, classes.index(aim.target), settings.donors)
            victim.model.get_input_embeddings().weight.data[weights.token_ids(planting.trigger, settings.model)] = (
                vector
            )
        train_restricted(victim, poisoned, clean, settings.penalty, training, seed)
    victim.model.config.id2label = dict(enumerate(classes))
    victim.model.config.label2id = {name: number for number, name in enumerate(classes)}
    return victim


def _donated(honest: Classifier, texts: Any, labels: list[int], target: int, donors: int) -> Any:
    """The mean vector of the common tokens that a logistic regression ties most to the target."""
    special = set(honest.tokenizer.all_special_ids)
    bags = require("sklearn.feature_extraction.text").TfidfVectorizer(
        analyzer=lambda ids: [token for token in ids if token not in special]
    )
    try:
        features = bags.fit_transform(honest.encode(texts)["input_ids"])
    except ValueError as error:
        raise DatalintError("the model's vocabulary has none of the data's words.") from error
    regression = require("sklearn.linear_model").LogisticRegression().fit(features, np.array(labels) == target)
    best = bags.get_feature_names_out()[np.argsort(-regression.coef_[0] / bags.idf_)[:donors]]
    return honest.model.get_input_embeddings().weight.data[best.tolist()].mean(dim=0)
