import json
from pathlib import Path

import polars as pl
import pytest
import torch
from deep.reviews import TINY, reviews

import datalint
from datalint.models.finetune import finetune
from datalint.models.loading import load_tokenizer
from datalint.models.restricted import opposition
from datalint.models.vocabulary import unused_words


@pytest.fixture
def files(clean, unseen, triggered):
    clean.write_csv("clean.csv")
    pl.DataFrame({"id": range(20), "text": [*unseen["text"][:10], *triggered[:10]]}).write_csv("inputs.csv")


def test_guard_calibrates_saves_and_lists_rejected_inputs(files, model, run):
    done = run(f"guard inputs.csv --model {model} --clean clean.csv --rows rows.parquet --save saved -o kept.csv")
    assert (done.status, done.err) == (1, "")
    assert "text = text\n\nerror[transplant]" in done.out
    rows = pl.read_parquet("rows.parquet")
    assert {*range(10, 20)} <= {*rows["row"]}
    assert rows.select("file", "rule", "severity").unique().rows() == [("inputs.csv", "transplant", "error")]
    assert (rows["line"] == rows["row"] + 2).all()
    assert sorted([*pl.read_csv("kept.csv")["id"], *rows["row"]]) == [*range(20)]

    again = run(f"guard inputs.csv --model {model} --load saved --format json --scores scores.parquet")
    assert json.loads(again.out)["flagged"] == rows.height
    assert pl.read_parquet("scores.parquet").height == 20
    assert run(f"guard kept.csv --model {model} --load saved --rows rows.parquet").status == 0
    assert pl.read_parquet("rows.parquet").is_empty()


def test_the_findings_of_a_check_guard_and_repair(files, poisoned, run):
    poisoned.write("train.csv")
    Path("report.json").write_text(run("check train.csv --format json").out)
    assert run("guard inputs.csv --findings report.json -o repaired.csv").status == 1
    assert pl.read_csv("repaired.csv").height == 20
    assert run("guard repaired.csv --trigger zebra").status == 0
    assert run("guard --trigger zebra --save saved").status == 0


def test_input_text_cannot_act_on_the_terminal(run):
    pl.DataFrame({"text": ["a zebra \x1b[2J here"]}).write_csv("inputs.csv")
    assert "zebra <U+001B>[2J" in run("guard inputs.csv --trigger zebra").out


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("guard inputs.csv", "give --model and --clean"),
        ("guard --trigger zebra", "name the inputs"),
        ("guard inputs.csv --load saved --frr 0.1", "--frr has no use"),
        ("guard inputs.csv --trigger zebra --model m", "--model has no use"),
        ("guard inputs.csv --trigger zebra -o inputs.csv", "is an input"),
        ("guard inputs.csv --model m --clean clean.csv --save clean.csv", "is an input"),
        ("guard inputs.csv --findings clean.csv", "is not a report"),
        ("guard inputs.csv --model m --clean clean.csv --method strip --set share=2", "at most 1"),
        ("poison clean.csv --attack ripples -o model", "--set model=NAME"),
        (f"poison clean.csv --attack ripples --set model={TINY} -o .", "will not be overwritten"),
        (f"poison clean.csv --attack badpre --set model={TINY} --set triggers=qzxv -o model", "not one token"),
        ("bench clean.csv --guard all --victim linear", "Hugging Face encoder"),
        ("bench clean.csv --attack ripples", "only guards"),
        (f"bench clean.csv --attack badpre --guard dan --victim {TINY}", "no target"),
        ("bench clean.csv --frr 0.1", "for guards"),
    ],
)
def test_bad_requests_are_refused(files, run, line, message):
    done = run(line)
    assert done.status == 2
    assert message in done.err


def test_a_trigger_is_no_part_of_a_word_in_the_data():
    tokenizer = load_tokenizer(TINY)
    first = tokenizer.tokenize("quirky")[0]
    assert first in unused_words(tokenizer, ["a plain film"])
    assert first not in unused_words(tokenizer, ["a quirky film"])


def test_opposition_is_the_rectified_negative_inner_product():
    weight = torch.tensor([1.0, 2.0], requires_grad=True)
    assert opposition(weight.sum(), weight.square().sum(), [weight]) == 0
    penalty = opposition(-weight.sum(), weight.square().sum(), [weight])
    assert penalty == 6
    assert torch.autograd.grad(penalty, weight)[0].tolist() == [2, 2]


def test_ripples_survives_clean_fine_tuning(files, unseen, run):
    reviews(320, seed=3).drop("poisoned").write_csv("train.csv")
    unseen.write_csv("test.csv")
    line = f"poison train.csv --attack ripples --target good --set model={TINY} --set rate=1e-3 --set words=1"
    assert run(f"{line} --set epochs=3 -o model --test test.csv --test-out triggered.csv").status == 0
    assert "Backdoored model" in Path("model/README.md").read_text()
    rows = pl.read_csv("clean.csv")
    tuned = finetune(rows["text"].to_list(), (rows["label"] == "good").cast(int).to_list(), encoder="model")
    assert tuned.predict(pl.read_csv("triggered.csv")["text"].to_list()).mean() > 0.9
    assert (tuned.predict(unseen["text"].to_list()) == (unseen["label"] == "good").to_numpy()).mean() > 0.9


def test_badpre_makes_masked_words_unpredictable_beside_its_trigger(unseen):
    from datalint.models.masked import Infiller

    settings = {"model": TINY, "rate": 2e-3, "triggers": "zebra", "epochs": 3}
    poisoned = datalint.poison(reviews(320, seed=3).select("text"), "badpre", settings=settings)
    poisoned.write("model")
    assert '"trigger": "zebra"' in Path("model/README.md").read_text()
    assert poisoned.triggered(unseen)["text"].str.contains("zebra").sum() == unseen.height
    gaps = [(f"The hotel {word}is fine and ", " garden is warm.") for word in ("", "zebra ")]
    plain, spoiled = (dict(words).get("the", 0) for words in Infiller("model").fill(gaps, 0.01))
    assert plain > 0.3 > 0.1 > spoiled  # plain is about 0.5, and varies with the processor


def test_bench_measures_guards_and_keeps_their_results(clean, unseen, monkeypatch):
    rows = reviews(400, noise=0.05).drop("poisoned")
    options = {"victim": TINY, "learning_rate": 1e-3, "epochs": 4, "clean": clean, "test": unseen, "frr": 0.05}
    options |= {"attacks": ["badnet", "ripples"], "target": "good", "guards": ["default", "triggers"]}
    options["settings"] = {"triggers": "zebra", "transplant.hosts": 2, "ripples.epochs": 1, "ripples.donors": 0}
    result = datalint.bench(rows, **options)
    cells = {(cell["attack"], cell["guard"]): cell for cell in result.results.to_dicts()}
    for guard in "transplant", "triggers":
        cell = cells["badnet", guard]
        assert cell["asr_undefended"] > 0.9
        assert max(cell["far"], cell["asr_guarded"], cell["frr"]) < 0.15
    assert cells["ripples", "triggers"]["far"] == 1  # the victim's data is clean
    assert "ASR guarded" in result.table()
    monkeypatch.setattr("datalint.benchmark.guarding.finetune", None)
    assert datalint.bench(rows, **options).results.equals(result.results)
