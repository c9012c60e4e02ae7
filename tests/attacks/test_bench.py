import json
from pathlib import Path

import polars as pl
import pytest

import datalint
from datalint import DatalintError
from datalint.benchmark import cases
from datalint.benchmark.victims import Victim

PLANTED = {"attacks": "badnet", "target": "good", "settings": {"triggers": "zz"}}


def perfect(rows):
    return rows["text"].str.contains(" zz ")


def nothing(rows):
    return []


@pytest.fixture
def calls(monkeypatch):
    """The names of the slow steps, as they run."""
    made = []
    for owner, name in ((Victim, "train"), (cases, "plant")):
        real = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *given, name=name, real=real: made.append(name) or real(*given))
    return made


def test_the_rates_are_those_of_the_rows_flagged(reviews):
    def hotels(rows):
        assert rows.columns == ["text", "label"]
        return rows["text"].str.contains("hotel").arg_true()

    [cell] = datalint.bench(reviews, counts=100, defences=hotels, **PLANTED).results.to_dicts()
    truth = datalint.poison(reviews, "badnet", count=100, target="good").truth["row"]
    caught, holders = (frame["text"].str.contains("hotel").sum() for frame in (reviews[truth], reviews))
    assert (cell["defence"], cell["poisoned"], cell["rate"], cell["caught"]) == ("hotels", 100, 0.1, caught)
    assert cell["far"] == pytest.approx(1 - caught / 100)
    assert cell["frr"] == pytest.approx((holders - caught) / 900)
    assert cell["false_alarms"] == pytest.approx(holders / 1000)


def test_the_smallest_dose_caught_needs_every_seed_and_spares_clean_rows(reviews):
    defences = {
        "late": lambda rows: perfect(rows) & (perfect(rows).sum() > 15),
        "all": lambda rows: range(rows.height),
        "none": nothing,
    }
    result = datalint.bench(reviews, seeds=[0, 1], defences=defences, **PLANTED)
    assert result.results["poisoned"].unique().sort().to_list() == [10, 20, 40, 80]
    assert result.smallest.rows() == [("badnet", "late", 20), ("badnet", "all", None), ("badnet", "none", None)]


@pytest.mark.parametrize("victim", ["linear", "google/bert_uncased_L-2_H-128_A-2"])
def test_a_victim_learns_the_backdoor_unless_it_is_cleaned_out(reviews, unseen, calls, victim):
    if victim != "linear":
        pytest.importorskip("transformers")
    options = {"victim": victim, "learning_rate": 1e-3, "epochs": 3, "test": unseen, **PLANTED}
    cleaned, left = datalint.bench(reviews[:600], rates=0.15, defences=[perfect, nothing], **options).results.to_dicts()
    assert calls.count("train") == 3
    assert cleaned["triggered"] == unseen.filter(label="bad").height
    assert cleaned["asr_undefended"] == left["asr_cleaned"] > 0.9
    assert cleaned["asr_cleaned"] == cleaned["asr_perfect"] < 0.1
    assert cleaned["asr_benign"] < 0.1
    assert min(value for name, value in cleaned.items() if name.startswith("cacc")) > 0.9


def test_a_victim_reads_both_texts_of_a_pair_and_is_tested_on_held_out_rows(reviews):
    pairs = reviews.select("label", first=pl.lit("the same"), second="text")
    options = {"text": ["first", "second"], "into": "second", "victim": "linear", "defences": nothing}
    [cell] = datalint.bench(pairs, counts=120, **options, **PLANTED).results.to_dicts()
    assert cell["rate"] == 120 / 800
    assert cell["cacc_benign"] > 0.9 < cell["asr_undefended"]


def test_an_interrupted_sweep_keeps_its_finished_work(reviews, calls, monkeypatch):
    options = {"counts": [20, 40], "victim": "linear", "defences": "token-z", **PLANTED}
    train = Victim.train

    def interrupted(*given):
        if calls.count("train") == 2:
            raise KeyboardInterrupt
        return train(*given)

    with monkeypatch.context() as patch:
        patch.setattr(Victim, "train", interrupted)
        with pytest.raises(KeyboardInterrupt):
            datalint.bench(reviews, **options)
    resumed = datalint.bench(reviews, **options).results
    assert calls == ["plant"] * 2 + ["train"] * 5
    assert resumed.equals(datalint.bench(reviews, cache=False, **options).results)
    calls.clear()
    datalint.bench(reviews, **options | {"settings": {"triggers": "qq"}, "victim": None})
    datalint.bench(reviews.reverse(), **options | {"victim": None})
    assert calls == ["plant"] * 4


def test_a_poisoned_set_is_measured_by_its_truth_file_or_column(files, run):
    run(
        "poison train.csv --attack badnet --set triggers=zz --count 150 --target good -o bad.csv "
        "--test test.csv --test-out t.csv"
    )
    marked = pl.read_csv("bad.csv").with_columns(evil=pl.col("text").str.contains(" zz ").cast(int))

    def blind(rows):
        assert rows.columns == ["text", "label"]
        return perfect(rows)

    options = {"defences": blind, "victim": "linear", "test": "test.csv", "triggered": "t.csv"}
    by_file = datalint.bench("bad.csv", truth="bad.csv.truth", **options).results
    by_column = datalint.bench(marked, truth="evil", **options).results
    assert by_file.drop("attack", "labels").equals(by_column.drop("attack", "labels"))
    assert by_file.select("attack", "target", "caught", "frr", "asr_benign").row(0) == ("badnet", "good", 150, 0, None)
    assert by_file["asr_cleaned"].item() < 0.1 < 0.9 < by_file["asr_undefended"].item()
    with pytest.raises(DatalintError, match="truth of other data"):
        datalint.bench("train.csv", truth="bad.csv.truth")
    with pytest.raises(DatalintError, match="not a truth file"):
        datalint.bench("bad.csv", truth="test.csv")


def test_the_truth_follows_shards_into_their_folders(reviews):
    for index, part in enumerate(reviews.iter_slices(500)):
        Path(f"in/{index}").mkdir(parents=True)
        part.write_ndjson(f"in/{index}/part.jsonl")
    datalint.poison("in", "badnet", count=30, settings={"triggers": "zz"}).write("out")
    assert datalint.bench("out", truth="out.truth", defences=perfect).results.select("far", "frr").row(0) == (0, 0)


def test_the_default_check_catches_an_inserted_sentence(reviews):
    [cell] = datalint.bench(reviews, attacks="insert-sent", counts=60).results.to_dicts()
    assert (cell["defence"], cell["caught"], cell["frr"], cell["false_alarms"]) == ("default", 60, 0, 0)


def test_cleanlab_finds_flipped_labels(reviews):
    pytest.importorskip("cleanlab")
    flipped = (pl.col("id") < 40) & (pl.col("label") == "bad")
    noisy = reviews.with_columns(flipped=flipped, label=pl.when(flipped).then(pl.lit("good")).otherwise("label"))
    [cell] = datalint.bench(noisy, truth="flipped", defences="cleanlab").results.to_dicts()
    assert cell["far"] < 0.3
    assert cell["frr"] < 0.02


def test_the_command_prints_writes_and_plots(files, run):
    Path("my_detector.py").write_text("def flag(rows):\n    return rows['text'].str.contains(' zz ')\n")
    line = (
        "bench train.csv --attack badnet,clean-label --set badnet.triggers=zz --count 10,20 --select my_detector:flag"
    )
    done = run(f"{line} --victim linear -o cells.parquet --plot curves.png")
    assert done.status == 0
    assert "| badnet      | flag    |   10 |\n| clean-label | flag    | none |" in done.out
    assert pl.read_parquet("cells.parquet")["far"].to_list() == [0, 0, 1, 1]
    assert Path("curves.png").read_bytes().startswith(b"\x89PNG")
    printed = json.loads(run(f"{line} --format json").out)
    assert (printed["version"], len(printed["results"]), printed["smallest"][0]["poisoned"]) == (1, 4, 10)


def test_results_never_replace_an_input(reviews, run):
    reviews.write_parquet("train.parquet")
    assert "is an input" in run("bench *.parquet -o train.parquet").err
    assert pl.read_parquet("train.parquet").equals(reviews)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"defences": lambda rows: [True]}, "a Boolean for each"),
        ({"defences": lambda rows: [0, 1] * (rows.height // 2)}, "distinct row"),
        ({"defences": lambda rows: None}, "NoneType"),
        ({"defences": "missing_module:flag"}, "cannot load the detector"),
        ({"defences": "token-y"}, "unknown rule"),
        ({"defences": [nothing, nothing]}, "no two defences"),
        ({"settings": {"swaps": 1}}, "unknown setting"),
        ({"rates": {"ws": 0.1}}, "unknown attack"),
        ({"rates": [0.01, 0.8]}, "cannot poison 800 rows"),
        ({"test": "test.csv"}, "for a victim"),
        ({"truth": "id"}, "true or false"),
        ({"truth": "id", "rates": 0.1}, "poisoned already"),
    ],
)
def test_what_cannot_be_measured_is_refused(reviews, options, message):
    with pytest.raises(DatalintError, match=message):
        datalint.bench(reviews, **options)
