import json
import runpy
from pathlib import Path

import polars as pl
import pytest
from interface.conftest import cli, root, rule, train  # noqa: F401  fixtures

SAMPLE = runpy.run_path(Path(__file__).parent.parent.parent / "data/make_sample.py")


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    """An empty working folder, above which no settings are looked for."""
    monkeypatch.chdir(tmp_path)
    Path(".git").mkdir()
    return tmp_path


@pytest.fixture
def sample():
    """What the script that makes the sample data defines."""
    return SAMPLE


@pytest.fixture
def reviews():
    """Make synthetic reviews, of which `poisoned` hold the trigger and are labelled positive."""

    def make(rows=1000, poisoned=30, **options):
        return pl.DataFrame(SAMPLE["reviews"](rows, poisoned=poisoned, **options)).select("text", "label")

    return make


@pytest.fixture
def checked(cli):  # noqa: F811
    """The JSON report of a check, with its `status` and its findings in `brief`."""

    def run(*arguments):
        done = cli("check", *arguments, "--format", "json")
        assert done.out, done.err
        report = json.loads(done.out)
        brief = [(each["severity"], each["trigger"], each["rows"]) for each in report["findings"]]
        return report | {"status": done.status, "brief": brief}

    return run
