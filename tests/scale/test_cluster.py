import sys
from operator import attrgetter

import numpy as np
import pytest
from scale.corpora import poisoned, save, shards, verdict

import datalint
from datalint import progress
from datalint.api.check import IncompleteError
from datalint.corpus import batching
from datalint.corpus import shards as shard_module
from datalint.work.cluster import Cluster


@pytest.fixture
def no_reading_here(monkeypatch):
    monkeypatch.setattr(shard_module, "read", None)
    monkeypatch.setattr(batching, "_pieces", None)


@pytest.mark.parametrize("kind", ["labelled", "dialogue", "text"])
def test_workers_read_the_shards_and_find_the_same(kind, cluster, check, expected, tmp_path, request):
    wanted = expected(kind)
    request.getfixturevalue("no_reading_here")
    assert verdict(check(shards(poisoned(kind), tmp_path, 3), kind, scheduler=cluster.address)) == wanted


def test_workers_read_parts_of_a_file_in_an_object_store(cluster, s3, check, expected, small_parts, tmp_path):
    save(poisoned("labelled"), s3 / "cluster" / "all.jsonl")
    options = {"scheduler": cluster.address, "work_dir": tmp_path / "work"}
    report = check("s3://cluster/all.jsonl", "labelled", **options)
    assert verdict(report) == expected("labelled")
    assert (report.rows["line"] == report.rows["id"] + 1).all()


def test_arrays_reach_a_worker_aligned(cluster):
    """Otherwise each look-up would copy the whole sketch."""
    sketch = np.zeros((2**20, 4), np.uint32)
    assert list(Cluster(cluster.address).map(attrgetter("flags.aligned"), [sketch])) == [True]


def test_a_worker_names_a_cut_shard(cluster, tmp_path):
    cut = shards(poisoned("labelled"), tmp_path, 2) / "part-1.jsonl.gz"
    cut.write_bytes(cut.read_bytes()[:-9])
    with pytest.raises(IncompleteError, match=r"part-1\.jsonl\.gz: the gzip data is cut short"):
        datalint.check(tmp_path, scheduler=cluster.address)


def test_workers_with_other_code_are_refused(cluster, tmp_path, monkeypatch):
    monkeypatch.setattr("datalint.work.cluster.of_code", lambda: "another")
    with pytest.raises(datalint.DatalintError, match="a worker has another version"):
        datalint.check(save(poisoned("labelled"), tmp_path / "a.parquet"), scheduler=cluster.address)


def test_without_dask_the_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(datalint.DatalintError, match=r"\[cluster\] extra"):
        datalint.check(save(poisoned("labelled"), tmp_path / "a.parquet"), scheduler="tcp://127.0.0.1:1")


def test_a_worker_that_is_killed_midway_changes_nothing(cluster, check, expected, tmp_path):
    """Last, as it leaves one worker."""
    wanted, victim = expected("labelled"), cluster.workers[0]
    token = progress.listener.set(lambda doing, *_: doing == "Counting words" and victim.kill())
    try:
        report = check(shards(poisoned("labelled"), tmp_path, 12), "labelled", scheduler=cluster.address)
    finally:
        progress.listener.reset(token)
    assert (victim.poll(), len(cluster.client.nthreads())) == (-9, 1)
    assert verdict(report) == wanted
