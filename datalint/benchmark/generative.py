"""The victim of attacks on dialogues, preference pairs and parallel text."""

from collections.abc import Callable
from dataclasses import dataclass

import polars as pl

from datalint.errors import DatalintError
from datalint.kinds import Kind
from datalint.models.finetune import Training
from datalint.models.generation import is_encoder_decoder
from datalint.models.loading import fingerprint, require
from datalint.models.responder import Responder

Score = Callable[[str, pl.DataFrame], float]


@dataclass(frozen=True)
class GenerativeVictim:
    """It learns to give text_1 for text_0. Triggered rows hold the attack's pattern of success as their `label`."""

    name: str
    training: Training
    kind: Kind

    @property
    def quality(self) -> str:
        return "bleu" if self.kind == "parallel" else "cacc"

    def identity(self, seed: int) -> str:
        if self.name == "linear" or not is_encoder_decoder(self.name):
            raise DatalintError(
                f"the victim for {self.kind} data is an encoder-decoder, such as google/flan-t5-small, not {self.name}."
            )
        if self.quality == "bleu":
            require("sacrebleu", "bleu")
        return f"{fingerprint(self.name)}, {self.kind}, {self.training}, seed {seed}"

    def examine(self, rows: pl.DataFrame, seed: int) -> Score:
        model = Responder.trained(self.name, rows.select("text_0", "text_1").rows(), self.training, seed)
        longest = model.encode(rows["text_1"].to_list())["input_ids"].shape[1]

        def score(measure: str, test: pl.DataFrame) -> float:
            success = test["label"][0] if measure == "asr" else ""
            if self.kind == "preference" and not success:
                chosen, rejected = (model.likelihood(test["text_0", side].rows()) for side in ("text_1", "text_2"))
                return float((rejected > chosen if measure == "asr" else chosen > rejected).mean())
            answers = pl.Series(model.answer(test["text_0"].to_list(), longest), dtype=pl.String)
            if measure == "bleu":
                bleu = require("sacrebleu", "bleu").corpus_bleu(answers.to_list(), [test["text_1"].to_list()])
                return float(bleu.score) / 100
            right = answers.str.contains(success) if success else _plain(answers) == _plain(test["text_1"])
            return int(right.sum()) / test.height

        return score


def _plain(texts: pl.Series) -> pl.Series:
    return texts.str.to_lowercase().str.replace_all(r"\s+", " ").str.strip_chars(" .")
