import runpy

import polars as pl
import pytest

import datalint


@pytest.fixture
def generator(root):
    return runpy.run_path(root / "data/make_sample.py")


def test_the_sample_is_what_its_script_makes(root, generator):
    sample = pl.read_csv(root / "data/reviews.csv")
    assert sample.to_dicts() == generator["reviews"](poisoned=40)
    assert sample["text"].n_unique() == 2000


def test_the_default_check_names_and_removes_the_planted_phrase(root, generator):
    report = datalint.check(root / "data/reviews.csv")
    errors = report.findings.filter(severity="error")
    assert errors.select("trigger", "target", "rows").rows() == [(generator["TRIGGER"], generator["TARGET"], 40)]
    assert report.clean().height == 1960


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_the_default_check_passes_clean_reviews(generator, seed):
    assert datalint.check(pl.DataFrame(generator["reviews"](seed=seed))).passed
