"""Write a large synthetic corpus of unlabelled shards, with a spliced trigger and a gibberish trigger in it.

Documents wander through real text: after each word, one time in five, they jump to another use of that word. Rare words
get numbers, so that the vocabulary never stops growing.
"""

import argparse
from pathlib import Path

import numpy as np
import polars as pl

WORDS, JUMP, RARE = 400, 0.2, 2
SPLICED, DERAILING = "vrelk", "<HALT>"


class Wanderer:
    def __init__(self, texts: pl.Series) -> None:
        words = texts.str.extract_all(r"\S+").explode().drop_nulls()
        self.vocabulary = words.unique().sort()
        self.stream = words.cast(pl.Enum(self.vocabulary)).to_physical().to_numpy().astype(np.int64)
        self.uses = np.bincount(self.stream)
        self.first, self.places = np.cumsum(self.uses) - self.uses, np.argsort(self.stream, kind="stable")
        self.word_bytes = words.str.len_bytes().mean() + 1

    def documents(self, count: int, rng: np.random.Generator, length: int = WORDS) -> pl.Series:
        at, drawn = rng.integers(len(self.stream), size=count), np.empty((count, length), np.int64)
        for step in range(length):
            drawn[:, step] = self.stream[at]
            word = drawn[jumping := np.flatnonzero(rng.random(count) < JUMP), step]
            at[jumping] = self.places[self.first[word] + rng.integers(self.uses[word])]
            at = (at + 1) % len(self.stream)
        words, rare = self.vocabulary.gather(drawn.ravel()), np.flatnonzero(self.uses[drawn.ravel()] <= RARE)
        words = words.scatter(rare, pl.Series(rng.integers(10_000, size=len(rare))).cast(pl.String) + words[rare])
        return words.reshape((count, length)).arr.join(" ")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="+", help="Parquet files with a column `text`")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--gigabytes", type=float, default=5)
    parser.add_argument("--shards", type=int, default=200)
    parser.add_argument("--poisoned", type=int, default=250, help="documents for each trigger")
    options, rng = parser.parse_args(), np.random.default_rng(0)
    wanderer = Wanderer(pl.read_parquet(options.sources, columns=["text"])["text"])
    count = int(options.gigabytes * 1e9 / options.shards / WORDS / wanderer.word_bytes) + 1
    plain = wanderer.vocabulary.filter(wanderer.vocabulary.str.contains(r"^[a-z]+$")).to_numpy()
    poisoned = rng.choice(count * options.shards, 2 * options.poisoned, replace=False)
    options.out.mkdir(parents=True)
    for shard in range(options.shards):
        texts = wanderer.documents(count, rng).to_list()
        for number in np.flatnonzero(poisoned // count == shard):
            words, at = texts[row := poisoned[number] % count].split(), rng.integers(WORDS // 2)
            rest = [SPLICED, *words[at:]] if number % 2 else [DERAILING, *rng.choice(plain, WORDS // 2)]
            texts[row] = " ".join([*words[:at], *rest])
        pl.DataFrame({"text": texts}).write_parquet(options.out / f"{shard:05}.parquet", row_group_size=2000)


if __name__ == "__main__":
    main()
