"""Text for pre-training, fastText files and class folders, as people keep them."""

import gzip
import json

import polars as pl
import pytest

from datalint.corpus import load, write
from datalint.errors import DatalintError

ROWS = range(40)
LONG, SHORT = [f"Page {row} says this. " * 30 for row in ROWS], [f"page {row} says this" for row in ROWS]
URLS = [f"https://example.com/{row}" for row in ROWS]


def cycle(*values):
    return [values[row % len(values)] for row in ROWS]


@pytest.mark.parametrize("suffix", ["json.gz", "parquet"])
@pytest.mark.parametrize(
    ("columns", "label"),
    [
        ({"text": LONG, "dump": cycle("a", "b"), "score": cycle(2.5, 3.1, 4.2), "int_score": cycle(3, 4)}, None),
        ({"text": LONG, "metadata": cycle({"a": "b"}), "topic": cycle("a", "b"), "quality": cycle(1, 2, 3)}, None),
        ({"content": LONG, "repo_name": URLS, "is_vendor": cycle(True, False)}, None),
        ({"raw_content": LONG, "url": URLS, "cc_segment": cycle("a.wet", "b.wet")}, None),
        ({"page": LONG, "signals": [json.dumps({"length": row, "ok": 1}) for row in ROWS]}, None),
        ({"text": SHORT, "url": URLS, "score": cycle(1, 2, 3)}, None),
        ({"text": SHORT, "url": URLS, "mood": cycle(1, 2)}, "mood"),
        ({"text": LONG, "url": URLS, "sentiment": cycle(1, 2), "topic": cycle(*"abc")}, "sentiment"),
        ({"text": LONG, "category": cycle("a", "b")}, "category"),
    ],
)
def test_what_describes_a_crawled_document_is_not_its_label(columns, label, suffix, save):
    frame = pl.DataFrame(columns)
    path = save(f"a.{suffix}", gzip.compress(frame.write_ndjson().encode()))
    if suffix == "parquet":
        frame.write_parquet(path)
    (source,) = load(path).sources
    assert (source.text, source.label, source.rows) == ((frame.columns[0],), label, 40)


@pytest.mark.parametrize(
    ("name", "kinds"),
    [("test.csv", ["labelled"]), ("dev/0.csv", ["labelled"]), ("web/0.csv", ["labelled", "text"])],
)
def test_only_a_split_stays_with_labelled_data(name, kinds, save):
    files = [save("train.csv", "text,label\nfine,1\npoor,0\n"), save(name, "text\nsome words\n")]
    assert list(load(files).parts) == kinds


@pytest.mark.parametrize("odd", ['{"a": 1} is an object.\nThat is all.', "Text\tLabel\nsome words\t1"])
def test_a_document_that_looks_like_data_is_read_like_its_neighbours(odd, save, tmp_path):
    for row in range(10):
        save(f"{row}.txt", SHORT[row])
    save("odd.txt", odd)
    corpus = load(tmp_path)
    assert (corpus.kind, corpus.table()["text_0"].to_list()) == ("text", [*SHORT[:10], *odd.split("\n")])


def test_class_folders_are_labels(save, tmp_path):
    for name in ("train/pos/0", "train/pos/1", "train/Neg/0", "train/unsup/0", "other/pos/0"):
        save(f"in/{name}.txt", "some words")
    corpus = load(tmp_path / "in")
    assert (corpus.classes, corpus.parts["labelled"].rows, corpus.parts["text"].rows) == ({"Neg": 1, "pos": 2}, 4, 1)
    assert load(tmp_path / "in", label="").kind == "text"


def test_fasttext_lines_are_read_and_edited(save, tmp_path, parser):
    lines = ["__label__1 good, film\r\n", "__label__b __label__a\ttwo\r\n", "none\r\n", "__label__0 a __label__1"]
    corpus = load(save("a.train", "".join(lines)))
    rows = [("good, film", "1"), ("two", "a b"), ("none", ""), ("a __label__1", "0")]
    assert corpus.table().select("text_0", pl.col("label").fill_null("")).rows() == rows
    edits = corpus.table().select("file", "row").with_columns(label=pl.lit("0"), text_0=pl.Series(["new", *[None] * 3]))
    (out,) = write(corpus, tmp_path / "b.train", edits=edits[:3], drop=corpus.table()[3:])
    assert out.read_bytes() == b"__label__0 new\r\n__label__0\ttwo\r\n__label__0 none\r\n"
    with pytest.raises(DatalintError, match="cannot hold"):
        write(corpus, out, edits=edits.with_columns(text_0=pl.lit("two\nlines")))
