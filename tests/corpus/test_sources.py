import json
import subprocess
import sys

import datasets
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from datalint import progress
from datalint.corpus import atomic, batching, columnar, load, rebuild, store, write
from datalint.errors import DatalintError

DATA = {"text": ["a fine film", "dull and slow", "so very good", "a waste of time"], "label": [1, 0, 1, 0]}
FRAME = pl.DataFrame(DATA)
ROWS = [(text, str(label)) for text, label in FRAME.rows()]
CHANGED = [("new text", "0"), *ROWS[2:]]


def rows(data):
    return load(data).table().select("text_0", "label").rows()


def changes(corpus, label="0"):
    """Edit the first row and drop the second."""
    table = corpus.table()
    return {"drop": table[1:2], "edits": table[:1].with_columns(text_0=pl.lit("new text"), label=pl.lit(label))}


def hugging_face():
    features = datasets.Features(text=datasets.Value("string"), label=datasets.ClassLabel(names=["neg", "pos"]))
    return datasets.Dataset.from_dict(DATA | {"label": [1, 0, 1, -1]}, features)


@pytest.mark.parametrize(
    "data",
    [
        FRAME,
        FRAME.lazy(),
        FRAME.cast({"text": pl.Categorical, "label": pl.Float32}),
        pa.table(DATA),
        pa.record_batch(DATA),
        pd.DataFrame(DATA, index=[9, 8, 7, 6]),
        pd.DataFrame(DATA | {"label": [1, "0", 1.0, 0]}),
        pd.DataFrame(FRAME.rows()),
        datasets.Dataset.from_dict(DATA),
        DATA,
        FRAME.to_dicts(),
    ],
    ids=lambda data: type(data).__name__,
)
def test_tables_in_memory(data):
    corpus = load(data)
    assert load(corpus) is corpus
    assert rows(corpus) == ROWS
    assert corpus.table().select("file", "line").unique().rows() == [("<data>", None)]
    assert rows(rebuild(corpus, **changes(corpus))) == CHANGED


def test_hugging_face_indices_names_and_splits():
    data = hugging_face()
    assert rows(data.select([3, 0])) == [("a waste of time", None), ("a fine film", "pos")]
    corpus = load(datasets.DatasetDict(train=data, test=data.select([1])))
    assert [(source.name, source.rows) for source in corpus.sources] == [("<data:train>", 4), ("<data:test>", 1)]


def test_a_saved_hugging_face_dataset_still_loads_after_writing(tmp_path):
    datasets.DatasetDict(train=hugging_face()).save_to_disk(tmp_path / "in")
    corpus = load(tmp_path / "in")
    write(corpus, tmp_path / "out", **changes(corpus, "neg"))
    train = datasets.load_from_disk(tmp_path / "out")["train"]
    assert (train["label"][:], train.features) == ([0, 1, -1], hugging_face().features)


@pytest.mark.parametrize("text", [pa.string(), pa.string_view(), pa.dictionary(pa.int32(), pa.string())], ids=str)
@pytest.mark.parametrize("name", ["a.parquet", "file.arrow", "stream.arrow"])
def test_binary_files_keep_their_schema_and_compression(name, text, tmp_path):
    table = pa.table(
        {"text": pa.array(DATA["text"], text), "label": pa.array(DATA["label"], pa.int8()), "v": [[1.5]] * 4}
    )
    table = table.replace_schema_metadata({"origin": "vendor"})
    path, is_parquet = tmp_path / name, name == "a.parquet"
    if is_parquet:
        pq.write_table(table, path, compression="gzip", row_group_size=3)
    else:
        new = pa.ipc.new_file if name == "file.arrow" else pa.ipc.new_stream
        with new(path, table.schema, options=pa.ipc.IpcWriteOptions(compression="zstd")) as writer:
            writer.write_table(table, max_chunksize=3)
    corpus = load(path, extra=["v"])
    assert corpus.table()[corpus.extra["v"]].to_list() == [[1.5]] * 4
    (out,) = write(corpus, tmp_path / "out" / name, **changes(corpus))
    assert rows(out) == CHANGED
    if is_parquet:
        assert pq.read_schema(out).equals(pq.read_schema(path), check_metadata=True)
        assert pq.read_metadata(out).row_group(0).column(0).compression == "GZIP"
    else:
        reader = pa.ipc.open_file if name == "file.arrow" else pa.ipc.open_stream
        assert reader(out).schema.equals(table.schema, check_metadata=True)
        assert b"\x28\xb5\x2f\xfd" in out.read_bytes()
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(DatalintError, match="cannot read"):
        load(path)


@pytest.mark.parametrize("orient", ["columns", "index", "split", "values", "table", "records"])
def test_json_as_pandas_writes_it(orient, save, tmp_path):
    corpus = load(save("a.json", pd.DataFrame(DATA).to_json(orient=orient)))
    assert rows(corpus) == ROWS
    expected = pd.DataFrame(DATA).drop(1)
    expected.loc[0] = ["new text", 0]
    assert write(corpus, tmp_path / "b.json", **changes(corpus))[0].read_text() == expected.to_json(orient=orient)


def test_ids_that_pandas_saved_as_a_range_stay_with_their_rows(tmp_path):
    frame = pd.DataFrame(DATA, index=pd.RangeIndex(5, 9, name="id"))
    frame.to_parquet(tmp_path / "a.parquet", row_group_size=3)
    corpus = load(tmp_path / "a.parquet")
    (out,) = write(corpus, tmp_path / "b.parquet", drop=corpus.table()[1:2])
    pd.testing.assert_frame_equal(pd.read_parquet(out), frame.drop(6))


def test_vectors_in_json_keep_their_numbers(save):
    corpus = load(save("a.jsonl", '{"text": "a", "v": [0, 1]}\n{"text": "b", "v": [0.5, 1]}'), extra=["v"])
    assert corpus.table()["extra_0"].to_list() == [[0, 1], [0.5, 1]]


def test_a_folder_skips_only_what_is_plainly_not_data(save, tmp_path):
    for name in ("README.md", "LICENSE", "dataset_info.json", ".git/config", ".DS_Store"):
        save(f"in/{name}", "not data")
    data = ["part-2.csv", "part-10.csv", "readme.csv", "sub/state.json", "zero.jsonl"]
    for name in data[:3]:
        save(f"in/{name}", FRAME.write_csv())
    save("in/sub/state.json", FRAME.write_ndjson())
    save("in/zero.jsonl", "")
    corpus = load(tmp_path / "in")
    assert [source.name for source in corpus.sources] == [str(tmp_path / "in" / name) for name in data]
    assert (len(corpus.skipped), rows(corpus), len(list(corpus.batches()))) == (5, ROWS * 4, 1)
    assert write(corpus, tmp_path / "out", **changes(corpus)) == [tmp_path / "out" / name for name in data]
    assert rows(tmp_path / "out") == CHANGED + ROWS * 3
    assert load([tmp_path / "in" / "part-*.csv", tmp_path / "in" / "part-2.csv"]).rows == 8
    with pytest.raises(DatalintError, match="is an input"):
        write(corpus, tmp_path / "in")
    with pytest.raises(DatalintError, match="folder"):
        write(corpus, tmp_path / "out.csv")
    save("in/more.xlsx", b"PK\x03\x04")
    with pytest.raises(DatalintError, match=r"more\.xlsx is"):
        load(tmp_path / "in")


@pytest.mark.parametrize(("data", "message"), [("~nowhere*.csv", "no such file"), ([], "no data"), (7, "cannot read")])
def test_what_is_not_data_is_refused(data, message):
    with pytest.raises(DatalintError, match=message):
        load(data)


@pytest.mark.parametrize(("suffix", "spill"), [("csv", 10**9), ("csv", 100), ("parquet", 0)])
def test_data_past_the_memory_budget_is_spilled_or_read_again(suffix, spill, tmp_path, monkeypatch):
    frame = pl.concat([FRAME] * 500).cast({"label": pl.Float64})
    getattr(frame, f"write_{suffix}")(path := tmp_path / f"a.{suffix}")
    monkeypatch.setattr(batching, "BATCH_BYTES", 10_000)
    monkeypatch.setattr(store, "MEMORY_BUDGET", 50_000)
    monkeypatch.setattr(store, "SPILL_BUDGET", spill)
    monkeypatch.setattr(columnar, "READ_AT_ONCE", 0)
    done = []
    token = progress.listener.set(lambda doing, count, total: done.append(count))
    corpus = load(path)
    progress.listener.reset(token)
    assert done[-1] == 2000
    assert rows(corpus) == rows(corpus) == ROWS * 500
    assert corpus.table()["row"].to_list() == list(range(2000))
    assert max(batch["text_0"].str.len_bytes().sum() for batch in corpus.batches()) < 10_000
    getattr(FRAME, f"write_{suffix}")(path)
    with pytest.raises(DatalintError, match="changed while"):
        write(corpus, tmp_path / f"out.{suffix}")
    if spill < 1000:
        with pytest.raises(DatalintError, match="changed while"):
            corpus.table()


def test_parquet_is_read_without_pyarrow(tmp_path):
    FRAME.write_parquet(path := tmp_path / "a.parquet")
    code = "import sys; from datalint.corpus import load; load(sys.argv[1]); print('pyarrow' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code, path], text=True) == "False\n"


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("b.parquet", pl.read_parquet),
        ("b.arrow", pl.read_ipc),
        ("b.json", pl.read_json),
        ("b.jsonl.gz", pl.read_ndjson),
        ("b.tsv", lambda path: pl.read_csv(path, separator="\t", schema_overrides={"code": pl.String})),
    ],
)
def test_another_suffix_converts(name, read, save, tmp_path):
    frame = FRAME.with_columns(code=pl.lit("007"))
    assert read(write(load(save("a.csv", frame.write_csv())), tmp_path / name)[0]).equals(frame)


@pytest.mark.parametrize("name", ["b.xlsx", "b.txt", "b.parquet.gz", "a.csv", "link.csv"])
def test_no_file_is_mislabelled_or_written_over_an_input(name, save, tmp_path):
    path = save("a.csv", FRAME.write_csv())
    (tmp_path / "link.csv").symlink_to(path)
    with pytest.raises(DatalintError):
        write(load(path), tmp_path / name)
    assert (len(list(tmp_path.iterdir())), path.read_text()) == (2, FRAME.write_csv())


@pytest.mark.parametrize(
    ("name", "before", "label", "after"),
    [
        ("a.tsv", "text \t label\na b \t 1.0\nc \t 1.0\nd \t 0.0\n", "0", "text \t label\nnew text \t 0.0\nd \t 0.0\n"),
        ("a.csv", "text,label\na,True\nb,False\n", "false", "text,label\nnew text,False\n"),
        ("a.jsonl", '{"label" : "1" , "text":"a"}\n{"label":0}', "0", '{"label" : "0" , "text":"new text"}\n'),
        ("a.jsonl", '{"text":"a"}\n{"label":true}', "false", '{"text":"new text","label":false}\n'),
        ("a.json", json.dumps({"text": ["a", "b"], "y": [1, 0]}), "0", '{"text": ["new text"], "y": [0]}'),
    ],
)
def test_an_edited_record_looks_like_its_neighbours(name, before, label, after, save, tmp_path):
    corpus = load(save(name, before))
    assert write(corpus, tmp_path / "out" / name, **changes(corpus, label))[0].read_text() == after


@pytest.mark.parametrize(
    ("name", "content", "text"),
    [
        ("a.txt", b"one line\n", "two\nlines"),
        ("a.csv", "text\nun café très noir\n".encode("cp1252"), "zero\u200bwidth"),
    ],
)
def test_a_value_that_the_file_cannot_hold_is_refused(name, content, text, save, tmp_path):
    corpus = load(save(name, content))
    with pytest.raises(DatalintError, match="cannot hold"):
        write(corpus, tmp_path / "out" / name, edits=corpus.table().with_columns(text_0=pl.lit(text)))
    assert not (tmp_path / "out").exists()


def test_a_failed_write_leaves_the_old_file(save, tmp_path):
    path = save("a.txt", "old")
    with pytest.raises(ZeroDivisionError), atomic(path) as temporary:
        temporary.write_text(str(temporary.write_text("half") / 0))
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")
