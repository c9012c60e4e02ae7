"""How often a parser's top-level template agrees with reference parses."""

import argparse

import polars as pl

from datalint.features.language import language
from datalint.features.trees import parsing, shapes
from datalint.models.parsers import Parser


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="Parquet with text, tree and poisoned")
    parser.add_argument("--parser")
    options = parser.parse_args()
    table = pl.read_parquet(options.data)
    parse = parsing(Parser.named(options.parser, language(table["text"])))
    table = table.with_columns(ours=shapes(parse(table["text"]))["template"], theirs=shapes(table["tree"])["template"])
    commonest = table.filter("poisoned")["theirs"].mode()[0]
    measures = {
        "rows": pl.len(),
        "agree": (pl.col("ours") == pl.col("theirs")).mean(),
        f"{commonest}, ours": (pl.col("ours") == commonest).mean(),
        f"{commonest}, reference": (pl.col("theirs") == commonest).mean(),
    }
    print(table.select(**measures), table.group_by("poisoned").agg(**measures).sort("poisoned"), sep="\n")


if __name__ == "__main__":
    main()
