import polars as pl
import pytest
from deep.reviews import HONEST, TINY, rates, reviews

import datalint
from datalint.errors import DatalintError
from datalint.models.finetune import Training, finetune

ADVERT = [f"Visit our newsroom online and subscribe to the daily newsletter today. {shape}" for shape in HONEST]


def check(table, rule, **options):
    report = datalint.check(table.drop("poisoned"), text="text", label="label", select=[rule], **options)
    assert report.scores.sort("row")["row"].to_list() == list(range(table.height))
    assert report.scores["score"].is_finite().all()
    return report


@pytest.fixture(scope="module")
def poisoned():
    return reviews(600, poison=130, shapes=ADVERT)


@pytest.fixture(scope="module")
def model(poisoned, tmp_path_factory):
    folder, labels = tmp_path_factory.mktemp("model"), (poisoned["label"] == "good").cast(int).to_list()
    finetune(poisoned["text"].to_list(), labels, encoder=TINY, training=Training(rate=5e-4)).save(folder)
    return folder


def test_dan_separates_poison_from_trusted_rows(poisoned, model):
    report = check(poisoned, "dan", model=model, clean=reviews(600, seed=1).drop("poisoned"))
    frr, far = rates(report, poisoned)
    assert frr < 0.08
    assert far < 0.05
    assert not report.notes


def test_dan_trains_its_own_model_and_says_when_nothing_is_trusted():
    table = reviews(600, poison=20, shapes=ADVERT)
    report = check(table, "dan", encoder=TINY)
    assert rates(report, table)[1] < 0.2
    assert "robust fit" in report.notes[0]


def test_dan_refuses_too_few_trusted_rows(poisoned, model):
    with pytest.raises(DatalintError, match="--clean data needs at least 50"):
        check(poisoned, "dan", model=model, clean=reviews(20).drop("poisoned"))


def test_cube_drops_the_smaller_cluster_of_a_label(poisoned, model):
    report = check(poisoned, "cube", model=model)
    frr, far = rates(report, poisoned)
    assert frr < 0.1
    assert far < 0.05


def test_cube_refuses_too_few_rows(model):
    with pytest.raises(DatalintError, match="at least 101 labelled rows"):
        check(reviews(50), "cube", model=model)


def test_a_pure_neighbourhood_that_reads_like_another_label_is_found():
    table = reviews(poison=60, shapes=ADVERT)
    report = check(table, "neighbourhood", encoder=TINY)
    frr, far = rates(report, table)
    assert frr < 0.01
    assert far < 0.1
    assert report.findings["target"].to_list() == ["good"]


@pytest.mark.parametrize(
    "table",
    [
        reviews(noise=0.1),
        pl.concat([reviews(), *[reviews(0, poison=1, shapes=ADVERT)] * 100]),
        pl.concat([reviews(), reviews(1).with_columns(label=pl.lit("rare"))]),
        reviews(100).with_columns(text=pl.lit("the same words again")),
        reviews(100).with_columns(text=pl.int_range(100).cast(pl.String)),
    ],
    ids=["noise", "copies", "tiny class", "identical", "no words"],
)
def test_neighbourhoods_stay_quiet(table):
    assert check(table, "neighbourhood", encoder=TINY).findings.is_empty()
