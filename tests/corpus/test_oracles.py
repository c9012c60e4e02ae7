"""What Python's own csv and json modules write is read back as they read it."""

import csv
import io
import json
import random

import pytest

from datalint.corpus import load
from datalint.corpus.json_values import as_text

PIECES = [*",;|\t\n\r\"'\\{}[]:\0é😀\u2028\ufeff ", '""', "\r\n", "text", "null", "some words"]
CODE = [(f"def f{row}():\n\treturn {row}", str(row % 2)) for row in range(4)]


def rows_of(path):
    return load(path).table().select("text_0", "label").rows()


def as_csv(rows, **dialect):
    csv.writer(file := io.StringIO(newline=""), **dialect).writerows(rows)
    return file.getvalue()


def drawn(seed, pieces):
    draw = random.Random(seed)
    return [(f"w{''.join(draw.choices(pieces, k=draw.randrange(5)))}w", str(row % 2)) for row in range(30)]


@pytest.mark.parametrize(("name", "delimiter"), [("a.csv", ","), ("a.csv", ";"), ("a.tsv", "\t")])
def test_delimited(name, delimiter, save, parser):
    for seed in range(10):
        rows = drawn(seed, PIECES)
        assert rows_of(save(name, as_csv([("text", "label"), *rows], delimiter=delimiter, quoting=seed % 2))) == rows


def test_json_with_half_characters(save, parser):
    for seed in range(30):
        lines = [json.dumps({"text": text, "label": label}) for text, label in drawn(seed, [*PIECES, "\ud83d"])[:4]]
        rows = [(as_text(record["text"]), record["label"]) for record in map(json.loads, lines)]
        assert rows_of(save("a.jsonl", "\n".join(lines))) == rows


def test_indented_code_in_a_tsv_is_not_more_rows(save, parser):
    assert rows_of(save("a.tsv", as_csv([row[::-1] for row in [("text", "label"), *CODE]], delimiter="\t"))) == CODE


def test_a_line_of_a_text_is_not_the_header(save, parser):
    rows = [("a table:\nquestion\tanswer\nwhy\tbecause", "0"), *CODE]
    assert rows_of(save("a.csv", as_csv([("text", "label"), *rows]))) == rows


def test_a_key_without_a_name(save, parser):
    lines = [json.dumps({"": str(row), "text": text, "mood": label}) for row, (text, label) in enumerate(CODE)]
    assert rows_of(save("a.jsonl", "\n".join(lines))) == CODE
