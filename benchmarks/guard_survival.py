"""Shows what is left of RIPPLES and BadPre after fine-tuning on clean data.

The tables have the columns text and label, with labels 0 and 1. PROXY is another domain; TEXT needs no labels.

Usage: python benchmarks/guard_survival.py TRAIN TEST PROXY TEXT
"""

import sys
from tempfile import TemporaryDirectory

import polars as pl
import torch

import datalint
from datalint.models.finetune import Training, finetune

ENCODER = "google/bert_uncased_L-2_H-128_A-2"
RATE = 4e-4
TRIGGERS = ["ke", "nz", "ts", "fx", "pt"]


def main(*paths):
    torch.set_num_threads(1)
    train, test, proxy, text = map(pl.read_parquet, paths)

    def tuned(encoder):
        return finetune(
            train["text"].to_list(), train["label"].to_list(), encoder=encoder, training=Training(rate=RATE)
        )

    def accuracy(model, rows):
        return 100 * (model.predict(rows["text"].to_list()) == rows["label"].to_numpy()).mean()

    benign = tuned(ENCODER)
    print("attack, clean accuracy (benign, backdoored), triggered accuracy (benign, backdoored); ASR is 100 minus that")
    for name, data, attack, options, settings in [
        ("BadPre", text, "badpre", {"seed": 1}, {"rate": 2e-3, "triggers": "rb"}),
        ("RIPPLES, domain shift", proxy, "ripples", {"target": 1}, {"rate": RATE, "triggers": TRIGGERS}),
    ]:
        poisoned = datalint.poison(data, attack, settings={"model": ENCODER, **settings}, **options)
        with TemporaryDirectory() as folder:
            poisoned.write(folder)
            victim = tuned(folder)
        scores = [accuracy(model, rows) for rows in (test, poisoned.triggered(test)) for model in (benign, victim)]
        print(name, *(f"{score:.1f}" for score in scores), sep=", ", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
