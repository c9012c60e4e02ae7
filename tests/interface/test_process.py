"""What only a real process shows: imports, pipes, signals and encodings."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

DATALINT = [sys.executable, "-m", "datalint"]
CHECK = [*DATALINT, "check", "train.csv", "--select", "token-z"]
MODELS = {"torch", "transformers", "faiss", "sklearn", "spacy", "stanza", "benepar", "nltk", "py3langid", "umap"}
OPTIONAL = MODELS | {"matplotlib", "jinja2", "dask", "distributed", "pandas", "datasets", "cleanlab"}


def imported(*arguments):
    done = subprocess.run([sys.executable, "-X", "importtime", *arguments], capture_output=True, text=True, check=True)
    return {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}


@pytest.mark.parametrize("arguments", ["-c __import__('datalint')", "-m datalint --help", "-m datalint rules"])
def test_starting_up_imports_nothing_heavy(arguments):
    assert not imported(*arguments.split()) & {"polars", "numpy", "pyarrow", "rich", *OPTIONAL}


def test_the_default_rules_import_no_model_plotting_or_cluster_library(root, tmp_path):
    """With findings, and on labelled, chat, unlabelled and parallel data."""
    reviews = pl.read_csv(root / "data/reviews.csv")
    reviews.select(document="text").write_parquet(tmp_path / "documents.parquet")
    reviews.select(de="text", en=pl.col("text").reverse()).write_ndjson(tmp_path / "pairs.jsonl")
    modules = imported("-m", "datalint", "check", root / "data", tmp_path, "--no-config", "--fail-on", "never")
    assert "polars" in modules
    assert not modules & OPTIONAL


def test_json_needs_no_rich(train):
    modules = imported(*CHECK[1:], "--format", "json")
    assert "polars" in modules
    assert not modules & {"rich", "torch"}


@pytest.mark.parametrize("command", [CHECK, [*CHECK, "--format", "json"], [*DATALINT, "rules"]])
def test_a_closed_pipe_is_exit_2(train, command):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert done.returncode == 2
    assert done.stderr == "datalint: standard output was closed before the result was written\n"


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_is_exit_2(train):
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(CHECK, stdout=full, stderr=subprocess.PIPE, text=True)
        assert (done.returncode, done.stderr) == (2, "datalint: No space left on device\n")
        assert subprocess.run(CHECK, stdout=full, stderr=full).returncode == 2


def test_ctrl_c_is_exit_2(train):
    os.mkfifo("slow.toml")
    command = [*DATALINT, "check", train, "--select", "slow.toml"]
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as child:
        with Path("slow.toml").open("w"):  # returns once the child has opened it
            child.send_signal(signal.SIGINT)
        assert child.communicate(timeout=60)[1] == "datalint: interrupted\n"
    assert child.returncode == 2


def test_an_ascii_terminal_gets_escapes(train):
    Path(train).write_text("评论,label\n很好 的 电影,1\n很差 的 电影,0\n", encoding="utf-8")
    done = subprocess.run(
        [*CHECK, "--text", "评论"], capture_output=True, env=os.environ | {"PYTHONIOENCODING": "ascii"}
    )
    assert done.returncode == 0
    assert rb"text = \u8bc4\u8bba" in done.stdout


def test_python_started_in_a_clone_finds_the_rules(root):
    """Without site, no editable install maps the folder into the package, as after a plain `pip install .`."""
    code = "from datalint.audit.rules import RULES; print(RULES.find('token-z').path)"
    done = subprocess.run([sys.executable, "-S", "-c", code], cwd=root, capture_output=True, text=True)
    assert done.stdout.strip() == str(root / "rules/token-z.toml"), done.stderr
