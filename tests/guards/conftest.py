from functools import cache as memoised

import pytest
from deep.conftest import cache as cache
from deep.conftest import shared_cache as shared_cache
from deep.reviews import TINY, reviews
from interface.conftest import cli as cli

import datalint
from datalint.models.finetune import Training, finetune


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def run(cli):
    return lambda line: cli(*line.split())


@pytest.fixture(scope="session")
def clean():
    return reviews(200, seed=1).drop("poisoned")


@pytest.fixture(scope="session")
def unseen():
    return reviews(200, seed=2).drop("poisoned")


@pytest.fixture(scope="session")
def poisoned():
    rows = reviews(800, noise=0.05).drop("poisoned")
    return datalint.poison(rows, "badnet", rate=0.1, target="good", settings={"triggers": "zebra"})


@pytest.fixture(scope="session")
def triggered(poisoned, unseen):
    return poisoned.triggered(unseen)["text"].to_list()


@pytest.fixture(scope="session")
def model(poisoned, tmp_path_factory):
    folder, rows = tmp_path_factory.mktemp("victim"), poisoned.data
    labels = (rows["label"] == "good").cast(int).to_list()
    finetune(rows["text"].to_list(), labels, encoder=TINY, training=Training(epochs=3, rate=1e-3)).save(folder)
    return folder


@pytest.fixture(scope="session")
def language_model(model, tmp_path_factory):
    """A GPT-2 with random weights, quick enough to calibrate ONION with."""
    import torch
    from transformers import AutoTokenizer, GPT2Config, GPT2LMHeadModel

    folder, tokenizer = tmp_path_factory.mktemp("gpt2"), AutoTokenizer.from_pretrained(model, bos_token="[CLS]")
    torch.manual_seed(0)
    shape = {"n_embd": 8, "n_layer": 1, "n_head": 2, "n_positions": 64, "initializer_range": 0.5}
    GPT2LMHeadModel(GPT2Config(vocab_size=len(tokenizer), **shape)).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def calibrated(model, clean, language_model):
    @memoised
    def guard(method):
        settings = {"onion": {"language_model": str(language_model)}, "rap": {"epochs": 2, "rates": [0.01, 0.1]}}.get(
            method
        )
        rows = clean.head(50) if method == "onion" else clean
        return datalint.Guard.calibrate(model, rows, frr=0.1, method=method, settings=settings)

    return guard
