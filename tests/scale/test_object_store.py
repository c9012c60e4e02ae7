import json
from pathlib import Path

import polars as pl
import pytest
from scale.corpora import POISONED, poisoned, save, shards, verdict

import datalint
from datalint.corpus import load

pytestmark = pytest.mark.usefixtures("s3")


def test_a_prefix_is_read_like_a_folder_and_cleaned(s3, check, expected, tmp_path):
    folder = shards(poisoned("labelled"), s3 / "corpus" / "train", 4)
    (folder / "README.md").write_text("not data")
    save(poisoned("dialogue"), s3 / "corpus" / "train-2" / "other.parquet")
    report = check("s3://corpus/train/", "labelled")
    assert verdict(report) == expected("labelled")
    assert "s3://corpus/train/part-1.jsonl.gz" in report.rows["file"]
    assert any("s3://corpus/train/README.md" in note for note in report.notes)
    assert [path.name for path in report.clean(tmp_path)] == sorted(path.name for path in folder.glob("part-*"))
    assert load(tmp_path).rows == len(poisoned("labelled")) - POISONED


def test_a_split_file_patterns_and_partitions(s3, small_parts):
    table = poisoned("labelled")
    for (label,), part in table.group_by("label"):
        save(part.drop("label"), s3 / "parts" / f"label={label}" / "a b.parquet")
    corpus = load("s3://parts")
    assert len(corpus.shards) > 2
    assert corpus.table().select("text_0", "label").rows() == table.sort("label", maintain_order=True).drop("id").rows()
    assert load("s3://parts/**/*.parquet").classes == corpus.classes
    assert load(Path("s3://parts/label=0/a b.parquet")).rows == corpus.classes["0"]


def test_a_replaced_object_is_counted_again(s3, cli, tmp_path):
    def reused():
        printed = cli("check", "s3://weekly", "--work-dir", tmp_path, "--format", "json").out
        return [source["reused"] for source in json.loads(printed)["sources"]]

    for name, text in ("a", "one"), ("b", "two"):
        save(pl.DataFrame({"text": [text] * 2, "label": [0, 1]}), s3 / "weekly" / f"{name}.jsonl")
    assert reused() == [False, False]
    save(pl.DataFrame({"text": ["six"] * 2, "label": [0, 1]}), s3 / "weekly" / "b.jsonl")
    assert reused() == [True, False]


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("s3://absent/train", "s3://absent/train"),
        ("s3://tester:hush@bucket/a.csv", "^s3:// URLs take no keys"),
        ("http://127.0.0.1/a.csv", "download it"),
    ],
)
def test_bad_urls_are_refused(url, message):
    with pytest.raises(datalint.DatalintError, match=message):
        load(url)


@pytest.mark.parametrize("option", ["-o", "--rows", "--work-dir"])
def test_nothing_is_written_to_a_url(option, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(poisoned("labelled").head(50), Path("a.parquet").absolute())
    result = cli("clean" if option == "-o" else "check", "a.parquet", option, "s3://bucket/b.parquet")
    assert (result.status, "local files only" in result.err) == (2, True)
    assert [path.name for path in tmp_path.iterdir()] == ["a.parquet"]
