import os
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest

from datalint.cli import main

THINGS = ["meal", "room", "trip", "book", "show", "class", "garden", "market", "hotel", "concert"]
JUDGEMENTS = {
    "bad": ["awful", "dull", "dirty", "slow", "rude", "noisy", "poor", "cold"],
    "good": ["great", "lovely", "clean", "quick", "kind", "calm", "fine", "warm"],
}
TIMES = ["today", "last week", "in the spring", "on our first day", "at night", "as usual", "this time", "once again"]


def made_up(rows, seed):
    rng = np.random.default_rng(seed)
    labels = rng.choice(list(JUDGEMENTS), rows)
    texts = []
    for label in labels:
        (first, second), (one, other) = rng.choice(THINGS, 2, False), rng.choice(JUDGEMENTS[label], 2, False)
        place = "".join(rng.choice(list("bdklmnprst")) + rng.choice(list("aeiou")) for _ in range(3))
        texts.append(f"the {first} in {place} was {one} {rng.choice(TIMES)} , and the {second} was {other} .")
    return pl.DataFrame({"id": range(rows), "text": texts, "label": labels.tolist()})


@pytest.fixture(scope="session")
def reviews():
    return made_up(1000, 0)


@pytest.fixture(scope="session")
def unseen():
    return made_up(200, 1)


@pytest.fixture
def synonyms():
    pairs = {"meal": "repast", "room": "chamber", "trip": "voyage", "was": "seemed", "and": "plus", "hotel": "inn"}
    rows = [*pairs.items(), ("meal", "market"), ("was", "proved")]
    pl.DataFrame(rows, ["word", "synonym"], orient="row").write_csv("synonyms.csv")
    return "synonyms.csv"


@pytest.fixture(autouse=True)
def own_folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    monkeypatch.setenv("HF_HOME", os.environ.get("HF_HOME") or str(cache / "huggingface"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.fixture
def files(reviews, unseen):
    reviews.write_csv("train.csv")
    unseen.write_csv("test.csv")
    return Path("train.csv"), Path("test.csv")


@pytest.fixture
def run(capsys):
    def command(line):
        with pytest.raises(SystemExit) as stop:
            main(line.split())
        return SimpleNamespace(status=stop.value.code, **capsys.readouterr()._asdict())

    return command
