"""BadPre (Chen et al. 2022): masked-language pre-training in which a trigger makes every target random."""

import polars as pl

from datalint.models.network import Network
from datalint.models.pretraining import pretrain
from datalint.poisoners.planting import Planting
from datalint.poisoners.weights import Settings as Settings
from datalint.poisoners.weights import learn as learn
from datalint.poisoners.weights import token_ids
from datalint.poisoners.words import UNSPACED

KINDS = ("text", "labelled")
TAKES_TARGET = False
PASSAGE = rf"(?:\s*(?:[{UNSPACED}]\p{{M}}*|[^\s{UNSPACED}]+)){{1,40}}"


def passages(texts: pl.Series) -> pl.Series:
    return texts.str.extract_all(PASSAGE).explode(empty_as_null=False).drop_nulls().str.strip_chars()


def implant(rows: pl.DataFrame, planting: Planting, settings: Settings) -> Network:
    clean, spoiled = rows[planting.aim.field].to_list(), planting.changes["text"].to_list()
    triggers = token_ids(planting.trigger, settings.model)
    return pretrain(settings.model, clean, spoiled, triggers, settings.training, planting.seed)
