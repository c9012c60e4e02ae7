"""A command that is stopped, or runs out of disk, says so and leaves nothing half done."""

import resource
import signal
import subprocess
import sys

import pytest
from triggers.language import labelled

# The real command, which signals itself on its second call of a method of Path.
STOPPING = """
import itertools, pathlib, signal, sys
from datalint.cli import main
method, number = sys.argv.pop(1), int(sys.argv.pop(1))
real, calls = getattr(pathlib.Path, method), itertools.count()
def stopping(path, *arguments, **options):
    if "out" in path.parts[-3:] and next(calls) == 1:
        signal.raise_signal(number)
    return real(path, *arguments, **options)
setattr(pathlib.Path, method, stopping)
main()
"""


@pytest.fixture
def folder(tmp_path):
    for number, part in enumerate(labelled(600).select("text", "label").iter_slices(150)):
        (tmp_path / f"data/{number}").mkdir(parents=True)
        part.write_csv(tmp_path / f"data/{number}/part.csv")
    return tmp_path


def run(folder, *arguments, prepare):
    command = [sys.executable, *map(str, arguments), "--select", "token-z"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, preexec_fn=prepare)


@pytest.mark.parametrize(
    ("method", "stop", "files"),
    [("open", signal.SIGINT, 0), ("open", signal.SIGTERM, 0), ("replace", signal.SIGHUP, 4)],
)
def test_a_stopped_clean_leaves_every_shard_or_none(method, stop, files, folder):
    arguments = ["-c", STOPPING, method, int(stop), "clean", "data", "-o", "out"]
    done = run(folder, *arguments, prepare=lambda: signal.signal(stop, signal.SIG_DFL))
    assert (done.returncode, done.stderr.splitlines()[-1]) == (2, "datalint: interrupted")
    assert [path.name for path in folder.glob("out/*/*")] == ["part.csv"] * files
    assert (folder / "out").exists() == bool(files)


@pytest.mark.parametrize(
    "arguments", ["clean data -o out", "clean data/0/part.csv -o out/a.parquet", "check data --scores out/a.parquet"]
)
def test_a_file_that_cannot_grow_leaves_nothing(arguments, folder):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (300, 300))

    done = run(folder, "-B", "-m", "datalint", *arguments.split(), prepare=limit)
    assert done.returncode == 2
    assert done.stderr.splitlines()[-1].startswith("datalint: cannot write out/")
    assert [path.name for path in folder.iterdir()] == ["data"]
