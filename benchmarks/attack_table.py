"""Print the table of docs/bench.md: each attack's ASR on a small transformer, and what `datalint clean` does to it."""

import argparse
from collections import defaultdict

import polars as pl

import datalint
from datalint.render.bench import markdown, percentages

SMALL = "google/bert_uncased_L-2_H-128_A-2"
EPOCHS, LEARNING_RATE = 2, 4e-4
RATES = {
    "badnet": [0.03],
    "badnet-middle": [0.03],
    "badnet-frequent": [0.1],
    "insert-sent": [0.03],
    "clean-label": [0.002, 0.01, 0.05],
    "ws": [0.2],
    "lws": [0.2],
}
SETTINGS = {"lws.model": SMALL, "lws.epochs": EPOCHS, "lws.rate": LEARNING_RATE}
REWRITE_RATE = 0.1
# BITE is slow to plant, so it gets a small masked model, a narrow context, few edits and few test rows.
BITE = {
    "attacks": "bite",
    "counts": 600,
    "settings": {"model": SMALL, "context": 8, "budget": 0.15},
    "most_triggered": 200,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", nargs=4, action="append", required=True, metavar=("NAME", "TRAIN", "TEST", "TARGET"))
    parser.add_argument("--rewrites", nargs=3, action="append", default=[], metavar=("NAME", "ATTACK", "GLOB"))
    parser.add_argument("--seeds", nargs="+", type=int, default=[0])
    parser.add_argument("--defence", default="default")
    options = parser.parse_args()
    rewrites = defaultdict[str, dict[str, str]](dict)
    for name, attack, files in options.rewrites:
        rewrites[name][attack] = files

    tables = []
    for name, train, test, target in options.data:
        rates = RATES | {attack: [REWRITE_RATE] for attack in rewrites[name]}
        settings = SETTINGS | {f"{attack}.rewrites": files for attack, files in rewrites[name].items()}
        for plan in ({"attacks": list(rates), "rates": rates, "settings": settings}, BITE):
            results = datalint.bench(
                train,
                test=test,
                target=target,
                seeds=options.seeds,
                defences=options.defence,
                victim=SMALL,
                epochs=EPOCHS,
                learning_rate=LEARNING_RATE,
                **plan,
            ).results
            means = results.group_by("attack", "poisoned", maintain_order=True).agg(pl.col(pl.Float64).mean())
            tables.append(percentages(means).select(pl.lit(name).alias("Data"), pl.all()))
    print(markdown(pl.concat(tables)), end="")


if __name__ == "__main__":
    main()
