"""Input that is built to be too much, or is damaged, is refused by name."""

import gzip
import random

import polars as pl
import pytest

import datalint
from datalint.corpus import census, load
from datalint.work.folder import Folder


@pytest.mark.parametrize("write", [pl.DataFrame.write_parquet, pl.DataFrame.write_ipc])
def test_columnar_bombs(write, tmp_path, monkeypatch):
    texts = pl.Series("text", ["word " * 2000], pl.Categorical).new_from_index(0, 30_000)
    write(texts.to_frame(), tmp_path / "bomb", compression="zstd")
    pl.DataFrame({"text": ["some words"]}).write_parquet(tmp_path / "fine")
    with pytest.raises(datalint.DatalintError, match=r"^\S+bomb inflates past the limit"):
        load(tmp_path)
    monkeypatch.setattr(census, "MAX_RECORD", 1000)
    with pytest.raises(datalint.DatalintError, match="bomb: a row is longer than the limit"):
        load(tmp_path)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a," * 100_000, "more columns than the limit"),
        (b'"a",' * 100_000, "more columns than the limit"),
        (b"text,label\n" + b"a," * 100_000, "line 2: .* fields where the table has 2"),
        (b"text,label\n" + b"\n" * 3_000_000, "has no rows"),
    ],
    ids=["wide", "quoted", "wide row", "blank"],
)
def test_lines_of_separators(content, message, tmp_path):
    (path := tmp_path / "a.csv.gz").write_bytes(gzip.compress(content))
    with pytest.raises(datalint.DatalintError, match=message):
        load(path)


def test_a_book_on_one_line_is_a_row(tmp_path):
    (path := tmp_path / "a.txt").write_text('"Well," she said, and went; ' * 30_000)
    assert load(path).bytes == path.stat().st_size


def test_deep_toml(tmp_path):
    (rule := tmp_path / "deep.toml").write_text("x = " + "[" * 100_000)
    with pytest.raises(datalint.DatalintError, match="too deeply"):
        datalint.check({"text": ["some words"]}, select=[rule])


def test_a_damaged_entry_of_the_work_dir_is_whole_or_missing(tmp_path):
    (folder := Folder(tmp_path)).put("key", results := [b"first", b"second"])
    whole = (path := next(tmp_path.glob("*/key"))).read_bytes()
    for place in range(len(whole)):
        for byte in (0, 8, 14, ord("1"), 255):
            path.write_bytes(whole[:place] + bytes([byte]) + whole[place + 1 :])
            assert folder.get("key") in (None, results)


def test_a_damaged_report_is_whole_or_refused(tmp_path):
    report = datalint.check({"text": ["a fine film", "a poor film"], "label": [1, 0]})
    whole, draw, refused = report.save(path := tmp_path / "a.datalint").read_bytes(), random.Random(0), 0
    for place in [*range(40), *draw.sample(range(len(whole)), 60)]:
        path.write_bytes(whole[:place] + b"\xff" + whole[place + 1 :])
        try:
            assert repr(datalint.Report.load(path)) == repr(report)
        except datalint.DatalintError:
            refused += 1
    assert refused > 50
