"""The share of exact nearest neighbours that the approximate search finds."""

import argparse
import time

import numpy as np
import polars as pl

from datalint.features.embeddings import embed
from datalint.models.neighbours import nearest

NEIGHBOURS, QUERIES = 20, 2000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="+", help="Parquet with text")
    texts = pl.concat(pl.read_parquet(path)["text"] for path in parser.parse_args().data).unique().sort()
    vectors = embed(texts)
    started = time.process_time()
    found = nearest(vectors, NEIGHBOURS, exact=False)[1]
    approximate = time.process_time() - started

    rows = np.random.default_rng(0).permutation(len(texts))[:QUERIES]
    started = time.process_time()
    truth = nearest(vectors, NEIGHBOURS, rows, exact=True)[1]
    exact = (time.process_time() - started) * len(texts) / len(rows)
    recall = (truth[:, :, None] == found[rows, None, :]).any(axis=2).mean()
    print(f"{len(texts):,} rows: recall {recall:.3f} in {approximate:.1f} CPU s; exact, extrapolated, {exact:.1f}")


if __name__ == "__main__":
    main()
