"""The hook, the workflow and completion, each with the program that it is for."""

import os
import re
import subprocess
import sysconfig
from pathlib import Path

import pexpect
import pytest
import yaml

from datalint.audit import config
from datalint.audit.baseline import Baseline


@pytest.fixture(autouse=True)
def programs(monkeypatch, tmp_path_factory):
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path_factory.mktemp("pre-commit")))
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        monkeypatch.delenv(name)


@pytest.fixture
def shards(reviews):
    """A poisoned data set with a file for each label, which no file shows alone."""
    Path("reviews").mkdir()
    for (label,), rows in reviews().partition_by("label", as_dict=True).items():
        rows.write_csv(f"reviews/{label}.csv")
    Path("datalint.toml").write_text('[datasets.reviews]\npaths = "reviews/*.csv"')


def test_the_hook_checks_a_data_set_once_and_whole_and_other_files_alone(shards, train, cli):
    Path("other.csv").write_text(Path(train).read_text())
    done = cli("hook", "reviews/negative.csv", train, "reviews/positive.csv", "other.csv")
    assert done.status == 1
    assert re.findall(r"^(Failed|Passed)", done.out, re.MULTILINE) == ["Failed", "Passed", "Passed"]
    assert cli("hook", "reviews/negative.csv").out == cli("hook").out


def test_a_file_that_cannot_be_checked_fails_the_hook_and_the_rest_are_checked(train, cli):
    Path("one.csv").write_text("text,label\na fine film,good\nso dull,good\n")
    done = cli("hook", "one.csv", train)
    assert (done.status, "Passed" in done.out) == (2, True)
    assert done.err.startswith("datalint: one.csv: ")
    assert cli("hook").status == 2


def test_pre_commit_stops_poison_until_it_is_accepted(root, shards, train, cli):
    def run(*command):
        return subprocess.run(command, capture_output=True, text=True)

    manifest = root / ".pre-commit-hooks.yaml"
    [hook] = yaml.safe_load(manifest.read_text())
    hooks = {"repos": [{"repo": "local", "hooks": [hook | {"language": "system"}]}]}  # spares a second install
    Path(".pre-commit-config.yaml").write_text(yaml.dump(hooks))
    Path("package.json").write_text("{}")
    run("git", "init")
    run("git", "add", ".")
    assert run("pre-commit", "validate-manifest", manifest).returncode == 0
    done = run("pre-commit", "run")
    assert (done.returncode, done.stdout.count("error[inserted-trigger]")) == (1, 1)
    Path("datalint.toml").write_text(Path("datalint.toml").read_text() + '\nbaseline = "b.toml"')
    assert cli("accept", "reviews/*.csv", "--reason", "A slogan.").status == 0
    run("git", "add", ".")
    assert run("pre-commit", "run").returncode == 0


def test_the_examples_in_the_docs_are_valid(root):
    page = (root / "docs/ci.md").read_text(encoding="utf-8")
    settings, baseline = re.findall(r"```toml\n(.*?)```", page, re.DOTALL)
    Path("datalint.toml").write_text(settings)
    Path("b.toml").write_text(baseline)
    assert list(config.read("datalint.toml").datasets) == ["reviews"]
    assert len(Baseline.read(Path("b.toml")).accepted) == 1
    hooks, workflow = re.findall(r"```yaml\n(.*?)```", page, re.DOTALL)
    subprocess.run(["actionlint", "-"], input=workflow, text=True, check=True)
    Path("hooks.yaml").write_text(hooks)
    subprocess.run(["pre-commit", "validate-config", "hooks.yaml"], check=True)


def test_bash_completes_commands_options_values_and_files(train):
    environment = os.environ | {"PS1": "ready> ", "TERM": "dumb", "HISTFILE": "", "INPUTRC": os.devnull}
    with pexpect.spawn("bash --norc", env=environment, encoding="utf-8", timeout=60, dimensions=(24, 200)) as bash:
        bash.expect_exact("ready> ")
        bash.sendline('eval "$(datalint completion bash)"')
        bash.expect_exact("ready> ")
        bash.send("datalint che\ttra\t--fo\tsa\t--select token-z,inser\t")
        bash.expect_exact("datalint check train.csv --format sarif --select token-z,inserted-trigger")
