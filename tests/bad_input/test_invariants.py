"""For each kind of data: the order and format of the rows change nothing, and cleaning loses nothing."""

import polars as pl
import pytest
from scale.conftest import check, expected  # noqa: F401
from scale.corpora import POISONED, poisoned, verdict


@pytest.mark.parametrize("kind", ["labelled", "text", "dialogue"])
def test_shuffled_files_in_three_formats(kind, check, expected, tmp_path):  # noqa: F811
    table = poisoned(kind).sample(fraction=1, shuffle=True, seed=1)
    parts = dict(zip(["a.csv", "b.json", "c.arrow"], (table[place::3] for place in range(3)), strict=True))
    (data := tmp_path / "data").mkdir()
    for (name, part), write in zip(parts.items(), ["write_csv", "write_json", "write_ipc"], strict=True):
        getattr(part, write)(data / name)
    report = check(data, kind)
    findings, rows = verdict(report)
    assert (findings, sorted((int(id), finding) for id, finding in rows)) == expected(kind)  # CSV's ids are text

    report.clean(tmp_path / "out")
    assert report.removed.height == POISONED
    for (name, part), read in zip(parts.items(), [pl.read_csv, pl.read_json, pl.read_ipc], strict=True):
        removed = report.removed.filter(file=str(data / name))["row"]
        kept = read(tmp_path / "out" / name).cast(part.schema)
        assert pl.concat([kept, part[removed]]).sort("id").equals(part.sort("id"))
