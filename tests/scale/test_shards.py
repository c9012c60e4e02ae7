import json

import polars as pl
import pytest
from scale.corpora import POISONED, poisoned, save, shards, verdict

import datalint
from datalint import progress
from datalint.api.check import IncompleteError
from datalint.corpus import columnar, load, records, write
from datalint.work import Runner


@pytest.mark.parametrize("kind", ["labelled", "dialogue", "text"])
def test_many_shards_give_the_findings_of_one_table(kind, check, expected, tmp_path):
    assert verdict(check(shards(poisoned(kind), tmp_path, 30), kind)) == expected(kind)


@pytest.mark.parametrize("name", ["a.parquet", "a.jsonl"])
def test_a_split_file_gives_the_same_findings_at_the_same_rows(name, check, expected, small_parts, tmp_path):
    path = save(poisoned("labelled"), tmp_path / name)
    assert len(load(path).shards) > 2
    report = check(path, "labelled")
    assert verdict(report) == expected("labelled")
    assert report.rows["row"].equals(report.rows["id"])


@pytest.mark.parametrize(("kind", "detector"), [("labelled", "trigger"), ("dialogue", "dialogue")])
def test_a_crowded_sketch_is_filled_in_rounds(kind, detector, check, expected, monkeypatch):
    wanted, passes = expected(kind)[1], []
    monkeypatch.setattr(f"datalint.detectors.{detector}.scan._CROWD", 4)
    token = progress.listener.set(lambda doing, done, total: done == total and passes.append(doing))
    assert verdict(check(poisoned(kind), kind))[1] == wanted
    progress.listener.reset(token)
    assert passes.count("Counting words") > 1


def test_a_huge_row_group_is_read_and_copied_in_pieces(small_parts, tmp_path, monkeypatch):
    (table := poisoned("labelled")).write_parquet(path := tmp_path / "a.parquet", row_group_size=len(table))
    monkeypatch.setattr(columnar, "LARGE_GROUP", 0)
    monkeypatch.setattr(columnar, "PAGED_BYTES", 100_000)
    corpus = load(path)
    assert max(len(values) for values, _ in corpus.sources[0].table.chunks(["text"])) < len(table) / 5
    assert corpus.table()["text_0"].equals(table["text"])
    (out,) = write(corpus, tmp_path / "b.parquet", drop=corpus.table()[-5:])
    assert pl.read_parquet(out).equals(table[:-5])


LINES = [json.dumps({"text": f"row {number} é", "label": number % 2}, ensure_ascii=False) for number in range(40)]
FILES = {
    "plain.jsonl": ("\n".join(LINES).encode(), True),
    "windows.jsonl": ("\r\n\r\n".join(LINES).encode("utf-8-sig"), True),
    "late-key.jsonl": ("\n".join([*LINES, '{"text": "a", "label": 0, "note": "b c"}']).encode(), True),
    "lines.txt": ("".join(f"\ufeffthe line {'x' * number}\n\n" for number in range(40)).encode(), True),
    "indented.jsonl": ("\n".join(json.dumps(json.loads(line), indent=1) for line in LINES).encode(), False),
    "western.jsonl": ("\n".join(LINES).encode("cp1252"), False),
    "quoted.csv": (b"text,label\n" + b'"one\ntwo,0\nthree",1\n' * 40, False),
}


@pytest.mark.parametrize("size", [len(LINES[0]) + 2, 97])
@pytest.mark.parametrize("name", FILES)
def test_a_file_reads_the_same_wherever_it_is_cut(name, size, tmp_path, monkeypatch):
    (content, is_split), path = FILES[name], tmp_path / name
    path.write_bytes(content)
    whole = load(path)
    monkeypatch.setattr(records, "SPLIT_BYTES", size)
    parts = load(path)
    assert (len(parts.shards) > 1) == is_split
    assert parts.table().equals(whole.table())
    assert parts.sources[0].table.schema == whole.sources[0].table.schema
    assert write(parts, tmp_path / "out" / name)[0].read_bytes() == content


def test_an_error_in_a_later_part_has_its_line(tmp_path, monkeypatch):
    (path := tmp_path / "a.jsonl").write_text("\n".join([*LINES, "{oops}", *LINES]), encoding="utf-8")
    monkeypatch.setattr(records, "SPLIT_BYTES", 200)
    with pytest.raises(datalint.DatalintError, match="line 41"):
        load(path)


def test_tiny_files_share_tasks_and_a_new_one_moves_few(tmp_path):
    def groups():
        return {tuple(shard.names) for shard in load(tmp_path / "in", runner=Runner(work_dir=tmp_path / "work")).shards}

    (tmp_path / "in").mkdir()
    for number in range(1, 2001):
        (tmp_path / "in" / f"{number}.jsonl").write_text(LINES[number % 2], encoding="utf-8")
    before = groups()
    (tmp_path / "in" / "0.jsonl").write_text(LINES[0], encoding="utf-8")
    assert len(before) < 100
    assert len(groups() - before) == 1


@pytest.fixture
def damaged(tmp_path):
    """Six sound shards, and five that fail: on opening, in the middle, and at the very end."""
    folder, sound = shards(poisoned("labelled"), tmp_path / "in"), poisoned("labelled").head(900)
    for name, damage in {
        "a.parquet": lambda data: data[:-20],
        "b.parquet": lambda data: data[:4] + b"\xff" * 2000 + data[2004:],
        "c.jsonl.gz": lambda data: data[:-4],
        "d.jsonl": lambda data: data[:-9],
        "e.parquet": lambda data: b"",
    }.items():
        save(sound, folder / name).write_bytes(damage((folder / name).read_bytes()))
    return folder


def test_broken_shards_are_named_and_the_others_finish(damaged, cli, tmp_path):
    result = cli("check", damaged, "--format", "json", "--rows", tmp_path / "rows.parquet")
    report = json.loads(result.out)
    assert (result.status, report["passed"], report["complete"], report["rows"]) == (2, False, False, 6000)
    assert [(each["rows"], bool(each["error"])) for each in report["sources"]] == [(0, True)] * 5 + [(1000, False)] * 6
    assert all(each["file"] in result.err for each in report["sources"][:5])
    assert [(each["trigger"], each["rows"]) for each in report["findings"]] == [("zorp", POISONED)]
    assert len(json.loads(pl.read_parquet_metadata(tmp_path / "rows.parquet")["datalint.unread"])) == 5


def test_an_incomplete_check_never_looks_like_a_pass(damaged, cli, tmp_path):
    for path in damaged.glob("part-*"):
        path.unlink()
    save(poisoned("labelled").filter(~pl.col("text").str.contains("zorp")).head(300), damaged / "sound.parquet")
    result = cli("clean", damaged, "-o", tmp_path / "out")
    assert (result.status, (tmp_path / "out").exists()) == (2, False)
    assert ("Incomplete: 5 files" in result.out, "Passed" in result.out) == (True, False)
    with pytest.raises(IncompleteError, match="5 of 6 files") as raised:
        datalint.check(damaged)
    assert not raised.value.report.passed
    with pytest.raises(datalint.DatalintError, match="could not be read"):
        raised.value.report.clean()


def test_rows_carry_the_id_as_it_is_written(cli, tmp_path):
    table = poisoned("labelled").with_columns(key=pl.col("id").cast(pl.String).str.zfill(6)).drop("id")
    table.write_csv(tmp_path / "a.csv")
    assert cli("check", tmp_path / "a.csv", "--id", "key", "--rows", tmp_path / "rows.parquet").status == 1
    assert pl.read_parquet(tmp_path / "rows.parquet")["id"].equals(
        table.filter(pl.col("text").str.contains("zorp"))["key"]
    )
    assert "no column 'uid' for --id" in cli("check", tmp_path / "a.csv", "--id", "uid").err
    assert datalint.check(table.head(20), id="key").rows.schema["id"] == pl.String
