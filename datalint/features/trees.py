"""A parse for every row, from a parser or from the user's own column."""

from collections.abc import Callable
from functools import cache

import polars as pl

from datalint.errors import DatalintError
from datalint.features.cache import cached
from datalint.features.tree import Tree
from datalint.models.parsers import Parser


def parsing(parser: Parser) -> Callable[[pl.Series], pl.Series]:
    """A function from texts to bracketed trees, which loads the parser only for a text that is not in the cache."""
    load, identity = cache(parser.load), parser.identity()

    def compute(texts: list[str]) -> pl.Series:
        trees = iter(load()([text for text in texts if text.split()]))
        return pl.Series([next(trees) if text.split() else "" for text in texts])

    return lambda texts: cached(texts, identity, compute, "Parsing")


def shapes(brackets: pl.Series) -> pl.DataFrame:
    """Each tree's top-level `template` and its root-to-tag `paths`, with spaces between them."""
    if brackets.dtype not in (pl.String, pl.Null):
        raise DatalintError(f"the --trees column must hold bracketed parses as text, not {brackets.dtype}")
    trees = (Tree.read(each or "") for each in brackets)
    described = [(tree.template(), " ".join(tree.paths())) for tree in trees]
    return pl.DataFrame(described, schema={"template": pl.String, "paths": pl.String}, orient="row")
