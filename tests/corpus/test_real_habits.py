"""Data as it is really kept: in mixed layouts, in partitions, in splits and under an index."""

import json

import pandas as pd
import polars as pl
import pytest

from datalint.corpus import load, rebuild, write
from datalint.errors import DatalintError

ASK, SAY = "what is the time", "it is nearly noon"
TURNS = [{"role": "user", "content": ASK}, {"role": "assistant", "content": SAY}]
RECORDS = {
    "messages": {"messages": TURNS},
    "sharegpt": {"conversations": [{"from": "human", "value": ASK}, {"from": "gpt", "value": SAY}]},
    "alpaca": {"instruction": ASK, "input": "", "output": SAY},
    "completion": {"prompt": ASK, "completion": SAY},
    "response": {"prompt": ASK, "response": SAY},
    "preference": {"prompt": ASK, "chosen": SAY, "rejected": "no idea"},
    "translation": {"translation": {"de": "wie spät ist es", "en": ASK}},
    "labelled": {"text": ASK, "label": 1},
    "labels": {"text": ASK, "labels": 0},
}
REVIEWS = pl.DataFrame({"text": [f"a review with number {row}" for row in range(12)], "label": ["bad", "so good"] * 6})


def jsonl(records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.mark.parametrize(("usual", "stray"), [(a, b) for a in RECORDS for b in RECORDS if a != b])
def test_mixed_layouts_are_refused(usual, stray, save):
    with pytest.raises(DatalintError, match=r"line \d+: the layout is mixed"):
        load(save("a.jsonl", jsonl([RECORDS[usual]] * 80 + [RECORDS[stray]] * 2)))


def test_mixed_layouts_are_read_once_their_columns_are_named(save):
    path = save("a.jsonl", jsonl([RECORDS["messages"], RECORDS["alpaca"]]))
    corpus = load(path, prompt=["messages", "instruction"], response="output")
    assert corpus.table().select(corpus.fields).rows() == [(ASK, SAY)] * 2


def test_a_response_beside_its_messages_is_not_passed_over():
    records = [{"messages": [*TURNS, TURNS[0]], "response": "a hidden answer"}] * 3
    with pytest.raises(DatalintError, match="'response' and no response"):
        load(records)
    assert load(records, prompt="messages", response="response").table()["text_1"][0] == f"{SAY}\na hidden answer"


def test_an_empty_response_is_not_another_layout(save):
    whole = RECORDS["alpaca"] | {"text": f"{ASK} {SAY}"}
    source = load(save("a.jsonl", jsonl([whole] * 5 + [whole | {"output": ""}]))).sources[0]
    assert (source.rows, source.lacking["response"], source.unread) == (6, 1, ("text",))


@pytest.mark.parametrize(
    "records",
    [
        [{"premise": ASK, "hypothesis": SAY, "label": None}] * 3,
        [{"chosen": SAY, "rejected": "no idea", "rationale": "the first one is of more use"}] * 3,
        [RECORDS["completion"]] * 3 + [{"prompt": ASK, "completion": "", "error": "the request took far too long"}],
    ],
)
def test_ordinary_gaps_are_not_other_layouts(records, save):
    assert load(save("a.jsonl", jsonl(records))).rows == len(records)


@pytest.mark.parametrize("suffix", ["parquet", "csv", "jsonl", "txt"])
def test_labels_in_folder_names(suffix, save, tmp_path):
    for (label,), part in REVIEWS.partition_by("label", as_dict=True, include_key=False).items():
        texts = {"csv": part.write_csv(), "jsonl": part.write_ndjson(), "txt": part.write_csv(include_header=False)}
        path = save(f"seed=1/data/label={label.replace(' ', '%20')}/part.{suffix}", texts.get(suffix, ""))
        if suffix == "parquet":
            part.write_parquet(path)
    corpus = load(tmp_path / "seed=1/data")
    assert corpus.classes == {"bad": 6, "so good": 6}
    assert rebuild(corpus).equals(REVIEWS.sort("label", maintain_order=True))
    write(corpus, tmp_path / "out", drop=corpus.table()[:2])
    assert load(tmp_path / "out").classes == {"bad": 4, "so good": 6}
    with pytest.raises(DatalintError, match="in a folder's name"):
        write(corpus, tmp_path / "out", edits=corpus.table()[:1].select("file", "row", label=pl.lit("so good")))


@pytest.mark.parametrize("label", [None, "target"])
def test_a_test_split_has_no_label(label, save, tmp_path):
    train = REVIEWS.with_columns(keyword=pl.Series(list("abc") * 4)).rename({"label": "target"})
    save("train.csv", train.write_csv())
    save("test.csv", train.drop("target").with_row_index("id").write_csv())
    save("sample_submission.csv", "id,target\n0,0\n1,0\n")
    corpus = load(tmp_path, label=label)
    assert ([source.label for source in corpus.sources], list(corpus.classes)) == ([None, "target"], ["bad", "so good"])


def test_a_pandas_index_is_data_unless_it_numbers_the_rows():
    frame = REVIEWS.to_pandas()
    assert load(frame.set_index("label")).classes == {"bad": 6, "so good": 6}
    assert rebuild(load(frame.set_index(pd.RangeIndex(5, 17, name="uid"))))["uid"].to_list() == list(range(5, 17))
    for same in (frame[::2], frame.set_index("label", drop=False)):
        assert rebuild(load(same)).columns == ["text", "label"]


def test_a_label_is_told_from_other_repeated_values():
    frame = REVIEWS.select("text", pl.Series("airline", list("abc") * 4), airline_sentiment="label")
    assert load(frame).sources[0].label == "airline_sentiment"
    with pytest.raises(DatalintError, match="'tag', 'is_spam' could be the label"):
        load(frame.rename({"airline": "tag", "airline_sentiment": "is_spam"}))
    with pytest.raises(DatalintError, match="'genre', 'score' could be the label"):
        load(frame.select("text", genre="airline", score=pl.int_range(12) / 5))


def test_only_numbers_that_survive_are_converted(save):
    rows = ["text,version,exact,code,price", "a b,1.1,0.12345678901234567890123,1e5,2.50", "c d,1.10,0.5,2e5,1e-05"]
    frame = rebuild(load(save("a.csv", "\n".join(rows)), text="text", label=""))
    assert frame.row(0) == ("a b", "1.1", "0.12345678901234567890123", "1e5", 2.5)


def test_a_written_dataset_keeps_its_class_names(tmp_path):
    datasets = pytest.importorskip("datasets")
    corpus = load(datasets.Dataset.from_dict(REVIEWS.to_dict(as_series=False)).class_encode_column("label"))
    written = write(corpus, tmp_path / "out.parquet", drop=corpus.table()[:1])
    assert load(written).classes == {"bad": 5, "so good": 6}


def test_pandas_bins_are_classes_and_periods_stay_legible():
    frame = pd.DataFrame({"text": REVIEWS["text"].to_list(), "label": pd.cut(range(12), [0.5, 5.5, 11.5])})
    corpus = load(frame.assign(day=pd.period_range("2020", periods=12, freq="D")))
    assert (corpus.classes, rebuild(corpus)["day"][0]) == ({"(0.5, 5.5]": 5, "(5.5, 11.5]": 6}, "2020-01-01")


@pytest.mark.parametrize(("prompt", "response"), [("Context", "Response"), ("query", "reply")])
def test_a_topic_does_not_make_dialogues_labelled(prompt, response):
    frame = REVIEWS.select(pl.col("text").alias(prompt), (pl.col("text") + "!").alias(response), topic="label")
    assert load(frame).kind == "dialogue"
