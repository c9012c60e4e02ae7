import numpy as np
import polars as pl
import pytest
import torch
from deep.reviews import TINY, reviews

from datalint.errors import DatalintError
from datalint.features import cache
from datalint.features.cache import cached
from datalint.features.embeddings import embed, given_views
from datalint.models.finetune import Training, finetune
from datalint.models.loading import fingerprint
from datalint.models.network import Classifier, Network
from datalint.progress import listener


class Counter:
    def __init__(self, fail_on=None):
        self.seen, self.fail_on = [], fail_on

    def __call__(self, texts):
        if self.fail_on in texts:
            raise KeyboardInterrupt
        self.seen += texts
        return pl.Series([text.upper() for text in texts])

    def run(self, *texts, maker="model"):
        return cached(pl.Series(texts), maker, self, "Working").to_list()


def test_each_text_is_computed_once_for_each_model(empty_cache):
    counter = Counter()
    assert counter.run("b", "a", "b") == ["B", "A", "B"]
    assert counter.run("c", "a") == ["C", "A"]
    assert counter.run("a", maker="another") == ["A"]
    assert counter.seen == ["a", "b", "c", "a"]


def test_an_interrupted_run_keeps_its_finished_chunks(empty_cache, monkeypatch):
    monkeypatch.setattr(cache, "CHUNK_ROWS", 2)
    with pytest.raises(KeyboardInterrupt):
        Counter(fail_on="c").run(*"abcd")
    counter = Counter()
    assert counter.run(*"abcd") == list("ABCD")
    assert counter.seen == ["c", "d"]


def test_a_damaged_or_unwritable_cache_only_costs_time(empty_cache, monkeypatch):
    Counter().run("a")
    [part] = empty_cache.glob("v1/*/*")
    part.write_bytes(part.read_bytes()[:-9])
    assert Counter().run("a") == ["A"]
    monkeypatch.setenv("XDG_CACHE_HOME", str(part))
    assert Counter().run("b") == ["B"]


def test_progress_counts_the_rows_of_all_chunks(empty_cache, monkeypatch):
    monkeypatch.setattr(cache, "CHUNK_ROWS", 2)
    heard = []
    token = listener.set(lambda *event: heard.append(event))
    embed(["one", "two", "three"], TINY)
    listener.reset(token)
    assert heard == [("Embedding", 2, 3), ("Embedding", 3, 3)]


def test_padding_and_order_leave_an_embedding_alone(empty_cache):
    texts = ["a short text", "word " * 900, "", "another, somewhat longer text"]
    network = Network.load(TINY)
    alone = np.concatenate([network.states([text], layers=slice(-1, None))[:, 0] for text in texts])
    cosines = (embed(texts, TINY) * alone).sum(axis=1) / np.linalg.norm(alone, axis=1)
    np.testing.assert_allclose(cosines, 1, atol=1e-3)


def test_fine_tuning_learns_whatever_the_order_and_survives_saving(tmp_path):
    def trained(table):
        labels = (table["label"] == "good").cast(int).to_list()
        return finetune(table["text"].to_list(), labels, encoder=TINY, training=Training(epochs=3, rate=1e-3))

    table, test = reviews(400), reviews(100, seed=1)
    classifier, texts = trained(table), test["text"].to_list()
    assert (classifier.predict(texts) == (test["label"] == "good").to_numpy()).mean() > 0.9
    np.testing.assert_array_equal(trained(table.reverse()).logits(texts), classifier.logits(texts))
    assert classifier.states([("a pair", "of texts")]).shape == (1, 2, 128)

    classifier.save(tmp_path)
    before = fingerprint(str(tmp_path))
    np.testing.assert_array_equal(Classifier.load(str(tmp_path)).logits(texts), classifier.logits(texts))
    classifier.save(tmp_path)
    assert fingerprint(str(tmp_path)) != before


def test_pickled_weights_are_refused(tmp_path):
    network = Network.load(TINY)
    network.save(tmp_path)
    (tmp_path / "model.safetensors").unlink()
    torch.save(network.model.state_dict(), tmp_path / "pytorch_model.bin")
    with pytest.raises(DatalintError, match="safetensors"):
        Network.load(str(tmp_path))


def test_vectors_are_read_from_lists_arrays_and_json():
    for column in (pl.Series([[3, 4]]), pl.Series(np.array([[3.0, 4.0]])), pl.Series(["[3, 4]"])):
        np.testing.assert_allclose(given_views(column).content, [[0.6, 0.8]])


@pytest.mark.parametrize(
    "values",
    [[[1.0, 2.0], [1.0]], [[1.0, 2.0], None], [[1.0, None]], [[1.0, float("nan")]], ["words"], [1.5], [["a", "b"]]],
)
def test_bad_vectors_are_refused(values):
    with pytest.raises(DatalintError, match="--vectors"):
        given_views(pl.Series(values))
