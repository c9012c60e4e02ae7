import polars as pl
import pytest

from datalint.corpus import load
from datalint.errors import DatalintError

N = 60
PROSE, BITS, IDS = [f"some words about thing number {i}" for i in range(N)], [0, 1] * (N // 2), list(range(N))
WORDS = ["good" if bit else "bad" for bit in BITS]


@pytest.mark.parametrize(
    ("columns", "text", "label", "unread"),
    [
        ({"ID": IDS, "Sentence": PROSE, "LABEL": BITS}, ["Sentence"], "LABEL", []),
        ({"hypothesis": PROSE, "premise": PROSE, "gold_label": WORDS}, ["premise", "hypothesis"], "gold_label", []),
        (
            {"question2": PROSE, "question1": PROSE, "is_duplicate": BITS},
            ["question1", "question2"],
            "is_duplicate",
            [],
        ),
        ({"content": PROSE, "title": PROSE, "Class Index": BITS}, ["title", "content"], "Class Index", []),
        ({"text": PROSE, "clean_text": PROSE, "label": BITS, "flag": IDS}, ["text"], "label", ["clean_text"]),
        ({"n": IDS, "left": PROSE, "right": PROSE, "same": WORDS}, ["left", "right"], "same", []),
        ({"text": PROSE, "source": WORDS, "user_id": BITS, "score": [i / 7 for i in IDS]}, ["text"], None, []),
        ({"text": PROSE, "code": BITS, "meaning": WORDS}, ["text"], "code", []),
        ({"sentence": [str(i) for i in IDS], "words": PROSE, "label": BITS}, ["words"], "label", []),
        ({"内容": [f"这部电影很好看{i}" for i in IDS], "类别": ["体育新闻", "财经新闻"] * 30}, ["内容"], "类别", []),
        ({"source": PROSE, "target": PROSE}, ["source", "target"], None, []),
        ({"text": PROSE, "label": BITS, "meta": [{"note": "hidden"}] * N}, ["text"], "label", ["meta"]),
        ({"^.*$": PROSE, "*": BITS}, ["^.*$"], "*", []),
    ],
)
@pytest.mark.parametrize("stored", [False, True])
def test_inference(columns, text, label, unread, stored, tmp_path):
    data = pl.DataFrame(columns)
    if stored:
        data.write_parquet(data := tmp_path / "a.parquet")
    (source,) = load(data).sources
    assert (list(source.text), source.label, list(source.unread)) == (text, label, unread)


def test_an_unnamed_label_is_found_in_sorted_data_with_thousands_of_classes():
    rows = range(9000)
    corpus = load(pl.DataFrame({"a": rows, "b": [f"words of row {i}" for i in rows], "c": [i // 3 for i in rows]}))
    assert (corpus.sources[0].label, len(corpus.classes)) == ("c", 3000)


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"text": PROSE, "a": BITS, "b": sorted(BITS)}, {}, "'a', 'b' could be the label.*--label"),
        ({"a": PROSE, "b": PROSE, "c": PROSE, "label": BITS}, {}, "'a', 'b', 'c' could be the text.*--text"),
        ({"id": IDS, "label": BITS}, {}, "no column of text.*'id', 'label'"),
        ({"text": PROSE, "label": BITS}, {"label": "mood"}, "no column 'mood' for --label.*'text', 'label'"),
        ({"text": PROSE, "label": BITS}, {"text": ["body"]}, "no column 'body' for --text.*'text', 'label'"),
        ({"text": PROSE}, {"text": ["text"], "label": "text"}, "both"),
        ({"text": PROSE, "label": [[1]] * N}, {"label": "label"}, "nested"),
        ({"text": PROSE, "labels": [[1]] * N}, {}, "not one label to a row.*--label ''"),
    ],
)
def test_what_cannot_be_inferred_says_what_to_pass(columns, options, message):
    with pytest.raises(DatalintError, match=message):
        load(pl.DataFrame(columns), **options)


def test_options_ignore_case_and_can_decline_a_label():
    corpus = load(pl.DataFrame({"Body": PROSE, "label": BITS}), text=["body"], label="")
    assert (corpus.sources[0].text, corpus.classes) == (("Body",), {})


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        (["007", "7", " 7 ", "7.0", "7.000e+00"], {"007": 1, "7": 4}),
        ([1.0, 0.0, float("nan"), None], {"0": 1, "1": 1}),
        ([True, False], {"false": 1, "true": 1}),
        (["True", "TRUE", "False"], {"false": 1, "true": 2}),
        (["Spam", "Spam", "spam", "a", "A", ""], {"A": 1, "Spam": 3, "a": 1}),
        (["0", "1", "NA"], {"0": 1, "1": 1}),
        (["None", "mild"], {"None": 1, "mild": 1}),
        ([-1, 1], {"-1": 1, "1": 1}),
        ([-1, 0, 1], {"-1": 1, "0": 1, "1": 1}),
        ([-2, -1, 0, 1, 2], dict.fromkeys(["-1", "-2", "0", "1", "2"], 1)),
        ([-1, 0, 1, 2], {"0": 1, "1": 1, "2": 1}),
        ([-1, *BITS], {"0": 30, "1": 30}),
        ([-1, -1], {}),
    ],
)
@pytest.mark.parametrize("suffix", ["csv", "ndjson", "parquet"])
def test_labels_are_the_same_in_any_format(labels, classes, suffix, tmp_path):
    frame = pl.DataFrame({"text": ["some text"] * len(labels), "label": labels})
    getattr(frame, f"write_{suffix}")(path := tmp_path / f"a.{suffix}")
    corpus = load(path)
    assert list(corpus.classes.items()) == list(classes.items())
    assert dict(corpus.table()["label"].drop_nulls().value_counts().rows()) == classes
