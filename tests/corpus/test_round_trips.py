"""Python's csv and json modules are the reference for both reading and writing."""

import csv
import io
import json

import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from datalint.corpus import load, write
from datalint.errors import DatalintError

quick = settings(max_examples=20, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
pytestmark = pytest.mark.usefixtures("parser")

texts = st.text(st.sampled_from('ab ,;"\\\n\r{}[]:/é字😀\u2028'), max_size=25)
labels = st.sampled_from([0, 1, 22])
# A text, a label, whether to drop the row, and a new text and label for it.
plans = st.lists(
    st.tuples(texts, labels, st.booleans(), st.none() | texts, st.none() | labels), min_size=1, max_size=30
)


def as_csv(**dialect):
    def dump(rows):
        out = io.StringIO()
        csv.writer(out, **dialect).writerows([("id", "text", "label"), *rows])
        return out.getvalue()

    return dump


def objects(rows):
    return [dict(zip(("id", "text", "label"), row, strict=True)) for row in rows]


FORMATS = {
    "excel.csv": as_csv(),
    "semicolons.csv": as_csv(delimiter=";"),
    "all.csv": as_csv(quoting=csv.QUOTE_ALL, lineterminator="\n"),
    "strings.tsv": as_csv(quoting=csv.QUOTE_NONNUMERIC, delimiter="\t"),
    "escaped.jsonl": lambda rows: "".join(json.dumps(record) + "\n" for record in objects(rows)),
    "compact.json": lambda rows: json.dumps(objects(rows), ensure_ascii=False, separators=(",", ":")),
    "wrapped.json": lambda rows: json.dumps({"data": objects(rows), "v": [1]}, indent=1),
}


@pytest.mark.parametrize("name", FORMATS)
@quick
@given(plans)
def test_the_output_is_what_the_original_writer_would_have_written(name, save, tmp_path, plan):
    plan = [*plan, ("last row", 0, len(plan) > 5 and not plan[0][2], None, None)]
    dump = FORMATS[name]
    corpus = load(save(name, dump([(row, text, label) for row, (text, label, *_) in enumerate(plan)])))
    table = corpus.table()
    assert table.select("text_0", "label").rows() == [(text, str(label)) for text, label, *_ in plan]

    _, _, dropped, new_texts, new_labels = zip(*plan, strict=True)
    edits = table.with_columns(
        text_0=pl.Series(new_texts, dtype=pl.String), label=pl.Series(new_labels).cast(pl.String)
    )
    (out,) = write(corpus, tmp_path / "out" / name, drop=table.filter(pl.Series(dropped)), edits=edits)
    kept = [
        (row, text if new_text is None else new_text, label if new_label is None else new_label)
        for row, (text, label, drop, new_text, new_label) in enumerate(plan)
        if not drop
    ]
    assert out.read_bytes().decode() == dump(kept)


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.txt"])
@quick
@given(st.text(st.sampled_from('a ,\t"\\\n\n\r'), max_size=80))
def test_any_bytes_are_refused_or_leave_no_letter_outside_a_row(name, save, tmp_path, body):
    header = {"a.csv": "text,label\n", "a.tsv": "text\tlabel\n", "a.txt": ""}[name]
    try:
        corpus = load(save(name, header + body))
    except DatalintError:
        return
    (out,) = write(corpus, tmp_path / "out" / name, drop=corpus.table())
    assert "a" not in out.read_text().removeprefix(header)


@quick
@given(
    st.lists(texts, min_size=1, max_size=8), st.integers(0, 500), st.sampled_from(["", *'"{}[],:\\1']), st.booleans()
)
def test_damaged_json_is_read_only_if_python_reads_it(save, rows, place, mark, replaces):
    text = json.dumps([{"text": row} for row in rows])
    place = 2 + place % (len(text) - 1)
    text = text[:place] + mark + text[place + replaces :]
    try:
        expected = len(json.loads(text))
    except ValueError:
        with pytest.raises(DatalintError):
            load(save("a.json", text))
    else:
        assert load(save("a.json", text)).rows == expected
