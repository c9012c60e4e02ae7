import bz2
import gzip
import json
import pickle

import pyarrow as pa
import pytest

from datalint.corpus import load, records, streams, write
from datalint.errors import DatalintError

pytestmark = pytest.mark.usefixtures("parser")

ROWS = [("a fine film", "1"), ("dull and slow", "0"), ("NA", "1"), ("a waste of time", "0")]
CSV = "text,label\n" + "".join(f"{text},{label}\n" for text, label in ROWS)
RECORDS = [{"text": text, "label": int(label)} for text, label in ROWS]
JSONL = "".join(json.dumps(record) + "\n" for record in RECORDS)
TSV, ARRAY = CSV.replace(",", "\t"), json.dumps(RECORDS)

SAME = {
    "plain.csv": (CSV, [2, 3, 4, 5]),
    "train[1].CSV": (CSV.strip(), [2, 3, 4, 5]),
    "crlf.csv": (CSV.replace("\n", "\r\n"), [2, 3, 4, 5]),
    "cr.csv": (CSV.replace("\n", "\r"), [2, 3, 4, 5]),
    "blank.csv": ("\n" + CSV.replace("NA", "\n  \n,\nNA") + "\n\n", [3, 4, 8, 9]),
    "semicolons.csv": ("\ufeff" + CSV.replace(",", ";"), [2, 3, 4, 5]),
    "pipes.csv": (CSV.replace(",", "|"), [2, 3, 4, 5]),
    "tabs.csv": (TSV, [2, 3, 4, 5]),
    "tabs.txt": (TSV, [2, 3, 4, 5]),
    "sep.csv": ("sep=~\n" + CSV.replace(",", "~"), [3, 4, 5, 6]),
    "title.csv": ("Reviews,\n,\n" + CSV, [4, 5, 6, 7]),
    "details.csv": ("Exported by,Sam\n# note\n" + CSV, [4, 5, 6, 7]),
    "odd-names.csv": ("Reviews of May\n" + CSV.replace("text,label", "Kritik,Urteil"), [3, 4, 5, 6]),
    "padded.tsv": (TSV.replace("\t", " \t ").replace("text", "Sentences"), [2, 3, 4, 5]),
    "trailing.csv": (CSV.replace("\n", ",,\n"), [2, 3, 4, 5]),
    "trailing-in-rows.csv": (CSV.replace("1\n", "1,\n"), [2, 3, 4, 5]),
    "headerless.tsv": (TSV.partition("\n")[2], [1, 2, 3, 4]),
    "numbered.csv": (",0,1\n" + "".join(f"{i},{t},{y}\n" for i, (t, y) in enumerate(ROWS)), [2, 3, 4, 5]),
    "r.csv": ('"text","label"\n' + "".join(f'"{i}","{t}",{y}\n' for i, (t, y) in enumerate(ROWS)), [2, 3, 4, 5]),
    "utf16.tsv": (TSV.encode("utf-16"), [2, 3, 4, 5]),
    "utf16be.jsonl": (("\ufeff" + JSONL).encode("utf-16-be"), [1, 2, 3, 4]),
    "lines.jsonl": ("\n" + JSONL.replace("\n", "\r\n\n"), [2, 4, 6, 8]),
    "lines.json": (JSONL, [1, 2, 3, 4]),
    "lines": (JSONL, [1, 2, 3, 4]),
    "jq.json": ("\n".join(json.dumps(record, indent=1) for record in RECORDS), [1, 5, 9, 13]),
    "array.jsonl": (ARRAY, [1, 1, 1, 1]),
    "indented.json": (json.dumps(RECORDS, indent=2), [2, 6, 10, 14]),
    "wrapped.json": (json.dumps({"tags": [{"a": 1}], "data": RECORDS, "version": 1}), [1, 1, 1, 1]),
}


def read(path, **options):
    return load(path, **options).table().select("text_0", "label").rows()


@pytest.mark.parametrize("name", SAME)
def test_every_spelling_gives_the_same_rows_and_is_copied_exactly(name, save, tmp_path):
    content, lines = SAME[name]
    corpus = load(path := save(name, content))
    table = corpus.table()
    assert table.select("text_0", "label").rows() == ROWS
    assert table["line"].to_list() == lines
    assert table["row"].to_list() == [0, 1, 2, 3]
    assert write(corpus, tmp_path / "out" / name)[0].read_bytes() == path.read_bytes()
    assert read(write(corpus, tmp_path / "out" / name, drop=table[1:2])) == [ROWS[0], *ROWS[2:]]


@pytest.mark.parametrize(
    ("name", "content", "rows"),
    [
        ("a.tsv", 'text\tlabel\n"open\t1\nplain\t0\nclose"\t0\n', [('"open', "1"), ("plain", "0"), ('close"', "0")]),
        ("a.tsv", 'text\tlabel\n"one\ntwo"\t1\n"a\tb"\t0\n', [("one\ntwo", "1"), ("a\tb", "0")]),
        ("a.tsv", 'label\ttext\n1\t"one\ntwo"\n0\t"a ""b"""\n', [("one\ntwo", "1"), ('a "b"', "0")]),
        (
            "a.tsv",
            'text\tlabel\n"So," he said\t1\n"no"\t0\n5" x\t0',
            [('"So," he said', "1"), ('"no"', "0"), ('5" x', "0")],
        ),
        ("a.csv", 'text,label\n5" disk,1\n3" disk,0\n', [('5" disk', "1"), ('3" disk', "0")]),
        ("a.csv", 'text,label\n"open,1\n"a, b",0\n', [('"open', "1"), ("a, b", "0")]),
        ("a.csv", 'text,label\n"say \\"hi\\" now, Al",1\n', [('say "hi" now, Al', "1")]),
        ("a.csv", 'label, text\n1, "a, b"\n0, c\n', [("a, b", "1"), ("c", "0")]),
        ("a.csv", "text,label\nx^ start ,1\nno label\n", [("x^ start ", "1"), ("no label", None)]),
        ("a.csv", 'text\nwell, well\n"a, b"\n', [("well, well", None), ("a, b", None)]),
        ("a.txt", 'text\n\n"one, two"\r\n \na\u2028b', [("text", None), ('"one, two"', None), ("a\u2028b", None)]),
        ("a.jsonl", '{"text": "first", "text": "last", "label": 1}', [("last", "1")]),
        ("a.jsonl", '{"text": "first", "\\u0074ext": "last", "label": 1}', [("last", "1")]),
        ("a.jsonl", '{"m": {"text": "inner"}, "text": "a \\\\\\"}{:", "label": 1}', [('a \\"}{:', "1")]),
        ("a.jsonl", '{"text": "cut \\ud83d off", "label": 1}', [("cut \ufffd off", "1")]),
        (
            "a.jsonl",
            '{"text": 12, "label": NaN}\n{"text": "b", "label": 1.0}\n{}',
            [("12", None), ("b", "1"), ("", None)],
        ),
    ],
)
def test_awkward_values(name, content, rows, save):
    assert read(save(name, content)) == rows


@pytest.mark.parametrize(
    ("name", "first", "line", "text"),
    [
        ("a.csv", "", "book flight {0},intent_{0}", "book flight 0"),
        ("a.tsv", "", "这部电影{0}很好\t类{0}", "这部电影0很好"),
        ("a.csv", "id,text,2020\n", "{0},some words {0},{0}", "some words 0"),
        ("a.csv", "标签,评论\n", "1,这部电影{0}很好", "这部电影0很好"),
        ("a.txt", "", "这部电影{0}很好,好看", "这部电影0很好,好看"),
    ],
)
def test_no_row_is_taken_for_a_header_and_no_prose_for_a_table(name, first, line, text, save):
    rows = read(save(name, first + "\n".join(map(line.format, range(30)))))
    assert (len(rows), rows[0][0]) == (30, text)


def test_a_quoted_newline_moves_later_lines(save):
    assert load(save("a.csv", 'text,label\n"a\n\nb",1\nc,0\n')).table()["line"].to_list() == [2, 5]


def test_keys_that_appear_late_are_read(save):
    late = '{"text": "late", "label": 1, "note": "some other words in here"}\n'
    path = save("a.jsonl", '{"text": "early"}\n' * 600 + late)
    for options in ({}, {"label": "label"}):
        corpus = load(path, **options)
        assert (corpus.rows, corpus.classes, corpus.sources[0].unread) == (601, {"1": 1}, ("note",))


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1252", "the café’s naïve crème brûlée costs £5"),
        ("cp1252", "das Mädchen grüßt die Straße"),
        ("cp1252", "el niño comió mañana"),
        ("cp1252", "a ação do filme não é tão boa como a música"),
        ("cp1252", "it’s “fine” for €5 – really…"),
    ],
)
def test_legacy_encodings_even_after_an_ascii_start(encoding, text, save, tmp_path):
    path = save("a.csv", (CSV + "plain words,1\n" * 17 + f"{text},0\n").encode(encoding))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(streams, "LATER_READS", 1000)
        assert read(path)[-1] == (text, "0")
        assert write(load(path), tmp_path / "out.csv")[0].read_bytes() == path.read_bytes()


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1251", "очень хороший фильм всем советую посмотреть"),
        ("cp932", "この映画はとても面白かったです"),
        ("gb18030", "这部电影非常好看我们都很喜欢"),
        ("utf_16_le", "plain words"),
    ],
)
def test_other_encodings_are_refused_not_misread(encoding, text, save):
    with pytest.raises(DatalintError, match=r"save .* as UTF-8"):
        load(save("a.csv", (CSV + f"{text},0\n" * 5).encode(encoding)))


COMPRESS = {"gz": gzip.compress, "bz2": bz2.compress, "zst": lambda data: pa.compress(data, "zstd", asbytes=True)}


@pytest.mark.parametrize("suffix", COMPRESS)
def test_compressed_files_are_read_whole_or_refused(suffix, save, tmp_path):
    packed = COMPRESS[suffix](JSONL.encode())
    corpus = load(save(f"a.jsonl.{suffix}", packed * 2))
    assert corpus.rows == 8
    out = write(corpus, tmp_path / f"out.jsonl.{suffix}", drop=corpus.table()[:4])[0]
    assert (out.read_bytes()[:2], read(out)) == (packed[:2], ROWS)
    assert write(corpus, tmp_path / "out.jsonl")[0].read_text() == JSONL * 2
    with pytest.raises(DatalintError, match="cut short"):
        load(save(f"cut.jsonl.{suffix}", packed + packed[:-5]))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "empty"),
        ("a.csv", "text,label\n", "no rows"),
        ("a.json", " [ ] ", "no rows"),
        ("a.csv", CSV + "well, well,1\n", "line 6: 3 fields where the table has 2"),
        ("a.csv", CSV + '"cut in the mid', "line 6: .* cut short"),
        ("a.csv", "id,text,label\n1,a b,0\n2\n", "line 3: the row ends after 1 of 3"),
        ("a.csv", (CSV + "ééééééé,1\n").encode() + b"bad \xff,0\n", "line 7: byte 0xff is not valid UTF-8"),
        ("a.csv", CSV.encode("utf-16")[:-1], "cut short"),
        ("a.csv", "<!DOCTYPE html><p>404", "web page"),
        ("a.csv", "version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
        ("a.xlsx", b"PK\x03\x04" + bytes(30), "Excel"),
        ("a.pkl", pickle.dumps(RECORDS), "pickle"),
        ("a.bin", bytes(range(128)), "binary"),
        ("a.parquet", CSV, "not a valid Parquet"),
        ("a.parquet", b"PAR1\x15" + bytes(50), "cannot read .*a.parquet"),
        ("a.jsonl", JSONL * 3 + '{"text": "oops\n' + JSONL, "line 13: .*still open"),
        ("a.jsonl", JSONL + '{"text": "oops"\n' + JSONL, "line 5: invalid JSON"),
        ("a.jsonl", JSONL + '{"text": oops}\n' + JSONL, "line 5: invalid JSON"),
        ("a.jsonl", JSONL + '{"text": "two\nlines"}\n', "line 5: invalid JSON"),
        ("a.jsonl", JSONL + "oops\n" + JSONL, "line 5: invalid JSON"),
        ("a.jsonl", JSONL + "[1]\n", "line 5: a record must be an object"),
        ("a.jsonl", JSONL + '{"text": "cu', "line 5: .*cut short"),
        ("a.jsonl", JSONL + '{"a": ' + "[" * 200 + "]" * 200 + "}", "line 5: .*limit of 100 levels"),
        ("a.json", "[" * 100_000, "limit of 100 levels"),
        ("a.json", ARRAY[:-1], "cut short"),
        ("a.json", ARRAY.replace("}, {", "} {"), "expecting ','"),
        ("a.json", ARRAY.replace("}, {", "}, 5, {"), "must be an object"),
        ("a.json", ARRAY + "\n" + ARRAY, "line 2: invalid JSON: extra data"),
        ("a.json", json.dumps({"train": RECORDS, "test": RECORDS}), "second list of records, under 'test'"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_unreadable_files_name_the_cause(name, content, message, save):
    with pytest.raises(DatalintError, match=message):
        load(save(name, content))


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl"])
def test_a_record_past_the_limit_is_refused(name, save, monkeypatch):
    monkeypatch.setattr(records, "MAX_RECORD", 2000)
    monkeypatch.setattr(streams, "FIRST_READ", 300)
    monkeypatch.setattr(streams, "LATER_READS", 300)
    content = CSV + "x" * 5000 + ",1\n" if name == "a.csv" else "\n" + JSONL + json.dumps({"text": "x" * 5000})
    with pytest.raises(DatalintError, match=r"line 6: .* longer than the limit"):
        load(save(name, content))


def test_inflation_past_the_limit_is_refused(save, monkeypatch):
    monkeypatch.setattr(streams, "INFLATION_GRACE", 100)
    monkeypatch.setattr(streams, "MAX_INFLATION", 3)
    with pytest.raises(DatalintError, match="inflates past the limit"):
        load(save("a.jsonl.gz", gzip.compress(JSONL.encode() * 100)))
