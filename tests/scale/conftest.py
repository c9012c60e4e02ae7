import json
import os
import socket
import subprocess
import sysconfig
import time
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import pytest
from interface.conftest import cli  # noqa: F401
from scale.corpora import POISONED, poisoned, verdict

import datalint
from datalint.audit.rules import choose
from datalint.corpus import batching, columnar, records

SCRIPTS = Path(sysconfig.get_path("scripts"))
LOOPBACK = "127.0.0.1"


@pytest.fixture(scope="session")
def check(tmp_path_factory):
    """`datalint.check` by the default rules, with samples so small that the scans must find the triggers."""
    folder = tmp_path_factory.mktemp("rules")
    for rule in choose():
        text = rule.path.read_text(encoding="utf-8").replace("3_000_000", "150_000").replace("8_000_000", "200_000")
        (folder / rule.path.name).write_text(text, encoding="utf-8")

    def check(data, kind, **options):
        rules = [folder / rule.path.name for rule in choose() if kind in rule.kinds]
        return datalint.check(data, select=rules, id="id", **options)

    check.rules = folder
    return check


@pytest.fixture(scope="session")
def expected(check):
    """The verdict on one frame in memory."""

    @cache
    def expected(kind):
        report = check(poisoned(kind), kind)
        assert report.findings.filter(severity="error").select("trigger", "rows").rows() == [("zorp", POISONED)]
        return verdict(report)

    return expected


@pytest.fixture
def small_parts(monkeypatch):
    monkeypatch.setattr(columnar, "READ_AT_ONCE", 0)
    monkeypatch.setattr(batching, "BATCH_BYTES", 100_000)
    for module in (columnar, records):
        monkeypatch.setattr(module, "SPLIT_BYTES", 200_000)


@contextmanager
def running(program, *arguments, **environment):
    process = subprocess.Popen([SCRIPTS / program, *map(str, arguments)], env=os.environ | environment)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def once(ready):
    """What `ready` returns, as soon as it no longer raises."""
    for _ in range(1200):
        try:
            return ready()
        except (OSError, ValueError):
            time.sleep(0.1)
    return ready()


@pytest.fixture(scope="package")
def s3(tmp_path_factory):
    """The folder whose subfolders a real S3 server offers as buckets. Nothing but that server is ever asked."""
    root = tmp_path_factory.mktemp("s3")
    with socket.create_server((LOOPBACK, 0)) as free:
        port = free.getsockname()[1]
    if not (SCRIPTS / "rclone").exists():
        pytest.skip("scripts/install-rclone.sh found no way to install rclone")
    settings = {
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_ACCESS_KEY_ID": "tester",
        "AWS_SECRET_ACCESS_KEY": "not-a-secret",
        "AWS_REGION": "us-east-1",
        "AWS_ENDPOINT_URL": f"http://{LOOPBACK}:{port}",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    }
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            patch.delenv(name)
        for name, value in settings.items():
            patch.setenv(name, value)
        options = ["--addr", f"{LOOPBACK}:{port}", "--auth-key", "tester,not-a-secret", "--dir-cache-time", "0s"]
        with running("rclone", "serve", "s3", root, *options, "--config", os.devnull, "--cache-dir", root / ".cache"):
            once(lambda: socket.create_connection((LOOPBACK, port)).close())
            yield root


@pytest.fixture(scope="package")
def cluster(s3, tmp_path_factory):
    """A scheduler and two workers, each a process. Given a host, Dask asks no outside address for its own."""
    from distributed import Client

    folder = tmp_path_factory.mktemp("dask")
    local = ["--host", LOOPBACK, "--no-dashboard", "--dashboard-address", f"{LOOPBACK}:0"]
    with ExitStack() as stack:
        stack.enter_context(running("dask", "scheduler", *local, "--port", 0, "--scheduler-file", folder / "at"))
        address = once(lambda: json.loads((folder / "at").read_text())["address"])
        options = [address, *local, "--nthreads", 1, "--no-nanny", "--local-directory", folder]
        workers = [stack.enter_context(running("dask", "worker", *options)) for _ in range(2)]
        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
            yield SimpleNamespace(address=address, workers=workers, client=client)
