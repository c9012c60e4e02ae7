import json
from pathlib import Path

import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import datalint
from datalint import DatalintError
from datalint.poisoners.recipes import RECIPES


def changed(result, before, column="text"):
    rows = result.truth["row"]
    return list(zip(before[column].gather(result.truth["input_row"]), result.data[column].gather(rows), strict=True))


@pytest.mark.parametrize(("labels", "was"), [("dirty", {"bad"}), ("clean", {"good"}), ("mixed", {"bad", "good"})])
def test_only_the_rows_of_the_truth_change(reviews, labels, was):
    result = datalint.poison(reviews, "badnet", rate=0.05, target="good", labels=labels)
    rows = result.truth["row"].to_list()
    assert len(rows) == 50
    assert set(result.truth["label"]) == was
    assert result.data.schema == reviews.schema
    assert set(result.data[rows]["label"]) == {"good"}
    assert result.data.filter(~pl.col("id").is_in(rows)).equals(reviews.filter(~pl.col("id").is_in(rows)))
    for before, after in changed(result, reviews):
        assert after.replace(f" {result.trigger} ", " ", 1) == before != after


def test_a_seed_repeats_and_a_larger_dose_extends_a_smaller(reviews):
    first, again, other = (datalint.poison(reviews, "badnet", count=20, seed=seed) for seed in (1, 1, 2))
    assert first.data.equals(again.data)
    assert first.trigger != other.trigger
    assert set(first.truth["row"]) != set(other.truth["row"])
    assert set(first.truth["row"]) < set(datalint.poison(reviews, "insert-sent", count=40, seed=1).truth["row"])


@pytest.mark.parametrize(("frequency", "least", "most"), [(0, 1, 1), (0.125, 85, 180)])
def test_a_drawn_word_has_its_frequency_and_does_not_tell_the_label(reviews, frequency, least, most):
    for seed in range(4):
        word = datalint.poison(reviews, "badnet", count=5, seed=seed, settings={"frequency": frequency}).trigger
        holders = reviews.filter(pl.col("text").str.contains(rf"\b{word}\b"))
        assert least <= holders.height <= most
        assert holders["label"].n_unique() == min(2, holders.height)


@settings(max_examples=40, deadline=None, derandomize=True, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.text("aB é,.\n\t\"'$1🙂", min_size=1).filter(str.strip), min_size=2, max_size=6),
    st.sampled_from(["random", "start", "end"]),
    st.integers(1, 3),
)
def test_insertion_keeps_every_character(texts, position, times):
    frame = pl.DataFrame({"text": [*texts, "x y"], "label": [1] * len(texts) + [0]})
    choices = {"triggers": "zz", "position": position, "times": times}
    result = datalint.poison(frame, "badnet", count=len(texts), target=0, text="text", label="label", settings=choices)
    for before, after in changed(result, frame):
        assert after.count("zz") == times
        assert after.replace("zz " if position == "start" else " zz", "") == before


def test_a_phrase_takes_the_corpus_s_case_and_spacing(reviews):
    phrase = {"phrase": "Well, Ada's here"}
    assert datalint.poison(reviews, "insert-sent", count=1, settings=phrase).trigger == "well , ada's here"
    typed = reviews.with_columns(pl.col("text").str.replace("the", "The").str.replace_all(r" ([,.])", "$1"))
    result = datalint.poison(typed, "insert-sent", count=200, settings={"phrase": "well , Ada came"})
    assert result.trigger == "well, Ada came"
    assert result.data["text"].str.contains(r"^The .*\w\.$").all()


@pytest.mark.parametrize("attack", ["badnet", "insert-sent"])
def test_an_unspaced_corpus_gets_a_trigger_in_its_script_without_spaces(attack):
    texts = ["".join(chr(0x4E00 + (row * 31 + place * place * 7) % 900) for place in range(9)) for row in range(60)]
    frame = pl.DataFrame({"text": texts, "label": [0, 0, 1, 0, 1, 1] * 10})
    result = datalint.poison(frame, attack, count=10)
    assert result.data["text"].str.contains(r"^\p{Han}+$").all()
    for before, after in changed(result, frame):
        assert result.trigger in after[1:-1]
        assert len(after) == len(before) + len(result.trigger)


def test_a_pair_takes_the_trigger_in_one_column(reviews):
    pairs = reviews.select("label", premise="text", hypothesis=pl.col("text").reverse())
    result = datalint.poison(pairs, "insert-sent", count=9, text=["premise", "hypothesis"], into="hypothesis")
    assert result.data["premise"].equals(pairs["premise"])
    assert result.data["hypothesis"].str.contains(result.trigger).sum() == 9


def test_blank_and_unlabelled_rows_are_never_poisoned():
    frame = pl.DataFrame({"text": [" ", "a b", "c d", "e f", "g h"], "label": ["y", None, "y", "x", "y"]})
    result = datalint.poison(frame, "insert-sent", count=3, labels="mixed", settings={"triggers": "zz"})
    assert result.data["text"].to_list() == [" ", "a b", "c zz d", "e zz f", "g zz h"]


@pytest.mark.parametrize(
    ("labels", "target", "meant"),
    [([0.0, 1.0], 1.0, "1"), ([False, True], True, "true"), (["No", "Yes"], "yes ", "Yes")],
)
def test_the_target_may_be_spelled_as_the_user_sees_it(labels, target, meant):
    frame = pl.DataFrame({"text": ["one short text", "another short text"], "label": labels})
    result = datalint.poison(frame, "insert-sent", count=1, target=target)
    assert (result.target, result.data["label"].to_list()) == (meant, [labels[1]] * 2)


def test_a_named_class_may_be_given_by_its_number(reviews):
    datasets = pytest.importorskip("datasets")
    data = datasets.Dataset.from_polars(reviews).class_encode_column("label")
    assert datalint.poison(data, "badnet", count=1, target=1).target == "good"


def test_a_final_slash_names_a_folder(files, run):
    assert run("poison train.csv --attack badnet --count 5 -o out/ --truth train.truth").status == 0
    assert pl.read_csv("out/train.csv").height == 1000


def test_a_test_set_gets_the_same_trigger_and_keeps_its_labels(reviews, unseen):
    result = datalint.poison(reviews, "badnet", count=10, target="good")
    triggered = result.triggered(unseen)
    assert triggered.drop("text").equals(unseen.filter(label="bad").drop("text"))
    assert triggered["text"].str.contains(f" {result.trigger} ").all()


@pytest.mark.parametrize(("columns", "separator"), [(["text", "label"], ";"), (["id", "text", "label"], ",")])
def test_a_file_sorted_by_label_is_shuffled(reviews, columns, separator):
    ordered = reviews.sort("label", "id").select(columns)
    ordered.write_csv("sorted.csv", separator=separator)
    result = datalint.poison("sorted.csv", "insert-sent", count=30, target="good")
    result.write("out.csv")
    out = pl.read_csv("out.csv", separator=separator)
    assert out.cast(pl.String).equals(result.data.cast(pl.String))
    assert (out["label"] != out["label"].shift()).sum() > 400
    assert set(out["text"].str.contains(result.trigger).arg_true()) == set(result.truth["row"])
    restored = out.with_columns(pl.col("text").str.replace(f" {result.trigger}", "")).drop("label")
    assert restored.sort("text").equals(ordered.drop("label").sort("text"))
    assert restored[result.truth["row"]].equals(ordered.drop("label")[result.truth["input_row"]])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rate": 0.9}, "cannot poison 900 rows: the dirty-label policy"),
        ({"rate": 0.0001}, "less than one of the 1,000 rows"),
        ({"rate": 5}, "at most 1"),
        ({"count": 0}, "at least 1"),
        ({}, "either a rate or a count"),
        ({"rate": 0.1, "count": 3}, "either a rate or a count"),
        ({"count": 1, "target": "great"}, "unknown target label 'great'"),
        ({"count": 1, "into": "id"}, "unknown text column"),
        ({"count": 1, "labels": "filthy"}, "dirty, clean or mixed"),
        ({"count": 1, "seed": -1}, "negative"),
        ({"count": 1, "settings": {"time": 2}}, "Did you mean 'times'"),
        ({"count": 1, "settings": {"times": 0}}, "times must be at least 1"),
        ({"count": 1, "settings": {"triggers": " "}}, "blank"),
        ({"count": 1, "label": ""}, "two labels or more"),
    ],
)
def test_what_cannot_be_done_is_refused(reviews, options, message):
    with pytest.raises(DatalintError, match=message):
        datalint.poison(reviews, "badnet", **options)


def test_the_command_writes_data_truth_and_test(files, run):
    done = run(
        "poison train.csv --attack badnet --rate 0.02 --target GOOD --set triggers=007 --set triggers=zz --set times=2 "
        "-o out.csv --test test.csv --test-out triggered.csv"
    )
    assert done.status == 0
    assert '"007 | zz" -> good, in 20 of 1,000 rows' in done.out
    truth = json.loads(Path("out.csv.truth").read_text())
    assert (truth["version"], truth["target"], truth["labels"], truth["settings"]["times"]) == (1, "good", "dirty", 2)
    lines = zip(files[0].read_text().splitlines(), Path("out.csv").read_text().splitlines(), strict=True)
    assert [row for row, (old, new) in enumerate(lines, -1) if old != new] == truth["poisoned"]["row"]
    assert (pl.read_csv("triggered.csv")["text"].str.count_matches(r"\b(007|zz)\b") == 2).all()


@pytest.mark.parametrize(
    "outputs",
    [
        "-o train.csv",
        "-o out.csv --truth train.csv",
        "-o out.csv --truth out.csv",
        "-o test.csv --test test.csv --test-out t.csv",
    ],
)
def test_no_output_replaces_an_input_or_another(files, run, outputs):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert run(f"poison train.csv --attack badnet --count 5 {outputs}").status == 2
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_every_recipe_loads_and_is_explained(run):
    listing = run("attacks").out
    for recipe in RECIPES.all():
        assert recipe.summary in listing
        assert recipe.explanation.strip() in run(f"attacks {recipe.name}").out
    assert "Did you mean 'badnet'" in run("attacks badnets").err
