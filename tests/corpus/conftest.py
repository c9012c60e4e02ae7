import pytest

from datalint.corpus import records, streams


@pytest.fixture(params=["polars", "python", "dribble"])
def parser(request, monkeypatch):
    """Each way that a text file is parsed: natively, record by record, and across many block boundaries."""
    if request.param != "python":
        monkeypatch.setattr(records, "TINY", 0)
    if request.param == "dribble":
        monkeypatch.setattr(streams, "FIRST_READ", 300)
        monkeypatch.setattr(streams, "LATER_READS", 7)


@pytest.fixture
def save(tmp_path):
    def save(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save
