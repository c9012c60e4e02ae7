import json
import os
import subprocess
import sys
from functools import partial

import numpy as np
import polars as pl
import pytest
from scale.corpora import poisoned, save, shards, verdict

import datalint
from datalint.corpus import load
from datalint.detectors.sampling import reference, sample
from datalint.work import Failure, Runner
from datalint.work.fingerprint import fingerprint, of_task
from datalint.work.packing import pack, unpack

KILLED = """
import os, sys, datalint, datalint.progress
def die(doing, done, total):
    if doing == "Counting words" and done >= total / 2:
        os.kill(os.getpid(), 9)
datalint.progress.listener.set(die)
datalint.check(sys.argv[1], select=sys.argv[2], work_dir=sys.argv[3])
"""


def reused(report):
    return {doing: len(files) for doing, files in report._audit.reused.items()}


def test_a_killed_run_resumes(check, expected, tmp_path):
    folder, work = shards(poisoned("labelled"), tmp_path / "in"), tmp_path / "work"
    killed = subprocess.run([sys.executable, "-c", KILLED, folder, check.rules / "inserted-trigger.toml", work])
    report = check(folder, "labelled", work_dir=work)
    assert killed.returncode == -9
    assert verdict(report) == expected("labelled")
    assert reused(report).items() >= {"Reading": 6, "Sampling": 6, "Counting words": 3, "Ranking words": 0}.items()
    assert "shards reused from the work dir, of 6: reading 6" in repr(report)


@pytest.mark.parametrize("kind", ["labelled", "dialogue", "text"])
def test_only_the_shard_that_changed_is_counted_again(kind, check, expected, tmp_path):
    """Last week, a shard lacked some of its rows."""
    folder, work, table = tmp_path / "in", tmp_path / "work", poisoned(kind)
    first = shards(table, folder, 4) / "part-0.parquet"
    save(pl.read_parquet(first)[100:], first)
    check(folder, kind, work_dir=work)
    shards(table, folder, 4)  # all are written anew, and three are the same
    report = check(folder, kind, work_dir=work)
    assert verdict(report)[1] == expected(kind)[1]  # the measures may differ, as last week's sample chose the leads
    assert {count for doing, count in reused(report).items() if doing.startswith(("Reading", "Counting"))} == {3}
    again = check(folder, kind, work_dir=work)
    assert (verdict(again), set(reused(again).values())) == (verdict(report), {4})


def test_neither_a_disguised_edit_nor_other_columns_nor_damage_gives_stale_counts(tmp_path):
    def classes(label="label"):
        return load(path, text="text", label=label, runner=Runner(work_dir=tmp_path / "work")).classes

    (path := tmp_path / "a.csv").write_text("text,label,other\nx,a,p\ny,b,q\n")
    assert classes() == {"a": 1, "b": 1}
    status = path.stat()
    path.write_text("text,label,other\nx,a,p\ny,c,q\n")
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert (classes(), classes("other")) == ({"a": 1, "c": 1}, {"p": 1, "q": 1})
    for damage in (lambda data: data[: len(data) // 2], lambda data: data[:60] + b"??" + data[62:]):
        for entry in filter(os.path.isfile, (tmp_path / "work").rglob("*")):
            entry.write_bytes(damage(entry.read_bytes()))
        assert classes() == {"a": 1, "c": 1}


def test_a_mended_shard_is_read_and_the_others_are_reused(cli, tmp_path):
    def sources():
        printed = cli("check", tmp_path / "in", "--work-dir", tmp_path / "work", "--format", "json").out
        return [(each["rows"], each["reused"]) for each in json.loads(printed)["sources"]]

    cut = shards(poisoned("labelled").head(200), tmp_path / "in", 2) / "part-1.jsonl.gz"
    cut.write_bytes((whole := cut.read_bytes())[:-4])
    assert sources() == [(100, False), (0, False)]
    cut.write_bytes(whole)
    assert sources() == [(100, True), (100, False)]


def test_the_reference_sample_stays_until_the_corpus_has_drifted(tmp_path):
    def is_todays(rows):
        corpus = load(poisoned("labelled").head(rows), runner=Runner(work_dir=tmp_path))
        today = sample(corpus, 50_000)
        return reference(corpus, *today)[0].equals(today[0])

    assert [is_todays(rows) for rows in (3000, 3200, 6000, 5800)] == [True, False, True, False]


def test_a_work_dir_inside_the_data_is_refused(tmp_path):
    with pytest.raises(datalint.DatalintError, match="would be read as data"):
        datalint.check(shards(poisoned("text"), tmp_path), work_dir=tmp_path / "work")


def test_results_come_back_as_they_were():
    frame = pl.DataFrame({"a": ["x", None], "b": [[1], []], "c": pl.Series(["p", "q"], dtype=pl.Enum(["p", "q"]))})
    plain = [None, 2**64 - 1, "é", b"\0", {("k", 1): [0.5]}, Failure("f", "e")]
    arrays = [np.arange(6, dtype=np.uint32).reshape(2, 3).T, np.zeros((0, 2))]
    values, frames, series, back = unpack(pack((plain, [frame, pl.DataFrame()], frame["b"], arrays)))
    assert (values, type(values[-1]), frames[0].schema, frames[1].shape) == (plain, Failure, frame.schema, (0, 0))
    assert (frames[0].equals(frame), series.equals(frame["b"])) == (True, True)
    for array, copy in zip(arrays, back, strict=True):
        np.testing.assert_array_equal(array, copy, strict=True)


def test_a_task_is_named_by_what_it_holds():
    frame = pl.DataFrame({"a": ["x", "y"]})
    assert fingerprint(frame) == fingerprint(pl.concat([frame[:1], frame[1:]], rechunk=False))
    held = [frame, frame.reverse(), frame.rename({"a": "b"}), np.zeros(2), np.zeros(2, int), np.ones(2), {"a"}, {"b"}]
    assert len({of_task(partial(len, value)) for value in held}) == len(held)
    assert of_task(partial(len, lambda: held)) is None
