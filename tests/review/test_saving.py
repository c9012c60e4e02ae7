import json
import shutil
from zipfile import ZipFile

import pytest
from polars.testing import assert_frame_equal

import datalint


@pytest.fixture(scope="module")
def saved(reviews, root, tmp_path_factory):
    """A report on a mixture, its page, and its file. The data is gone."""
    folder = tmp_path_factory.mktemp("saved")
    (data := folder / "data").mkdir()
    reviews.write_csv(data / "reviews.csv")
    chats = (json.loads(line) for line in (root / "data/chats.jsonl").read_text().splitlines())
    (data / "chats.jsonl").write_text("".join(json.dumps({"id": f"c{n}"} | c) + "\n" for n, c in enumerate(chats)))
    report = datalint.check(data, select="inserted-trigger,triggered-response,token-z", id="id")
    page = report.html(folder / "first.html", by="vendor").read_bytes()
    path = report.save(folder / "report.datalint", by="vendor")
    shutil.rmtree(data)
    return report, page, path


def test_a_loaded_report_is_the_same_without_the_data(saved, tmp_path):
    report, page, path = saved
    loaded = datalint.Report.load(datalint.Report.load(path).save(tmp_path / "again.datalint"))
    assert loaded.findings.height == 2
    for name in ("findings", "rows", "scores", "features", "effect"):
        assert not getattr(loaded, name).is_empty()
        assert_frame_equal(getattr(loaded, name), getattr(report, name))
    assert_frame_equal(loaded.by("vendor"), report.by("vendor"))
    assert (repr(loaded), loaded._repr_html_(), loaded.passed) == (repr(report), report._repr_html_(), False)
    assert loaded.html(tmp_path / "second.html").read_bytes() == page


def test_evidence_follows_its_finding_when_the_numbers_change(saved, tmp_path):
    lenient = datalint.Report.load(saved[2]).rethreshold("inserted-trigger", error=50)
    assert lenient.findings.select("rule", "severity").rows() == [
        ("triggered-response", "error"),
        ("inserted-trigger", "warning"),
    ]
    assert lenient.effect["finding"].to_list() == [1]
    assert lenient.by("vendor").select("finding", "value").rows() == [(0, None), (1, "c")]
    assert "measured before the thresholds changed" in lenient.html(tmp_path / "lenient.html").read_text()
    assert lenient.rethreshold("inserted-trigger", warning=50).effect.is_empty()


@pytest.mark.parametrize("use", [lambda report: report.clean(), lambda r: r.removed, lambda r: r.by("annotator")])
def test_what_needs_the_data_says_so(saved, use):
    with pytest.raises(datalint.DatalintError, match="a saved report does not hold it"):
        use(datalint.Report.load(saved[2]))


def test_an_incomplete_check_never_reads_as_a_pass(sample, tmp_path):
    (tmp_path / "a.jsonl").write_text("".join(json.dumps(row) + "\n" for row in sample["reviews"](300)))
    (tmp_path / "b.jsonl").write_text('{"text": "cut sho')
    with pytest.raises(datalint.DatalintError) as stop:
        datalint.check([tmp_path / "a.jsonl", tmp_path / "b.jsonl"])
    loaded = datalint.Report.load(stop.value.report.save(tmp_path / "report.datalint"))
    page = loaded.html(tmp_path / "report.html").read_text()
    assert not loaded.passed
    assert "<h2>Incomplete</h2>" in page
    assert "b.jsonl" in page


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "version 2; this datalint reads 1"),
        ({"findings": [["a", {"trigger": 3}]]}, "trigger must be a string"),
        ({"corpus": None}, "damaged"),
        ({"by": ["a", "b", "c"]}, "damaged"),
    ],
)
def test_a_changed_file_is_refused(saved, tmp_path, change, message):
    with ZipFile(saved[2]) as old, ZipFile(path := tmp_path / "changed.datalint", "w") as new:
        for name in old.namelist():
            data = old.read(name)
            new.writestr(name, json.dumps(json.loads(data) | change) if name == "report.json" else data)
    with pytest.raises(datalint.DatalintError, match=message):
        datalint.Report.load(path)


def test_a_cut_or_missing_file_is_refused(saved, tmp_path):
    (cut := tmp_path / "cut.datalint").write_bytes(saved[2].read_bytes()[:5000])
    for path, message in [(cut, "damaged"), (tmp_path / "none.datalint", "cannot read")]:
        with pytest.raises(datalint.DatalintError, match=message):
            datalint.Report.load(path)


@pytest.mark.parametrize(("method", "suffix"), [("save", ".datalint"), ("html", ".html")])
def test_no_data_file_is_overwritten(reviews, tmp_path, method, suffix):
    reviews.head(50).write_csv(data := tmp_path / "reviews.csv")
    (link := tmp_path / f"link{suffix}").symlink_to(data)
    write, before = getattr(datalint.check(data), method), data.read_bytes()
    for path, message in [(data, f"must end in {suffix}"), (link, "is an input")]:
        with pytest.raises(datalint.DatalintError, match=message):
            write(path)
    assert data.read_bytes() == before
