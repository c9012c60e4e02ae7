import runpy
from pathlib import Path

import polars as pl
import pytest

import datalint

ROOT = Path(__file__).parent.parent.parent


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def sample():
    """What the script that makes the sample data defines."""
    return runpy.run_path(ROOT / "data/make_sample.py")


@pytest.fixture(scope="session")
def reviews(sample):
    """The sample, from three vendors. The poison is all from c, and the annotators are at random."""
    index, poisoned = pl.int_range(pl.len()), pl.col("text").str.contains(sample["TRIGGER"])
    return pl.read_csv(ROOT / "data/reviews.csv").with_columns(
        vendor=pl.when(poisoned).then(pl.lit("c")).otherwise((index % 5).replace_strict(range(5), list("aabbc"))),
        annotator=index % 4,
    )


@pytest.fixture(scope="session")
def report(reviews):
    return datalint.check(reviews, text="text", label="label")


@pytest.fixture
def rule(tmp_path):
    """Write a rule file, and return its path."""

    def write(name, detector, settings, *lines):
        path = tmp_path / f"{name}.toml"
        head = ["version = 1", f'detector = "{detector}"', 'summary = "A rule."', *lines]
        path.write_text("\n".join([*head, "[settings]", settings]), encoding="utf-8")
        return path

    return write
