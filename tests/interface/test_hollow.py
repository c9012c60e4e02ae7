"""Data that leaves the rules nothing to check does not pass."""

import polars as pl
import pytest

import datalint

TEXTS = [f"a review with number {row}" for row in range(120)]
LABELS = [0, 1] * 60


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"text": [""] * 120, "label": LABELS}, "text is empty in every row"),
        ({"prompt": TEXTS, "completion": [""] * 120}, "response is empty in every row"),
        ({"text": TEXTS, "label": [row / 7 for row in range(120)]}, "scores, ids or text, not classes"),
    ],
)
def test_hollow_data_is_refused(columns, message):
    with pytest.raises(datalint.DatalintError, match=message):
        datalint.check(pl.DataFrame(columns))


def test_empty_rows_are_counted():
    assert "2 rows without text" in repr(datalint.check({"text": ["", None, *TEXTS[2:]], "label": LABELS}))


def test_a_folder_for_each_class_is_explained(tmp_path):
    for name in ("pos", "neg"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "0.csv").write_text(f"text\n{TEXTS[0]}\n")
    with pytest.raises(datalint.DatalintError, match="label=NAME"):
        datalint.check(tmp_path)
    assert datalint.check(tmp_path, label="").passed


def test_a_label_that_may_have_been_missed_or_mistaken_is_noted():
    def notes(**columns):
        return " ".join(datalint.check(columns).notes)

    documents = [text * 30 for text in TEXTS]
    assert "no rule compared classes" in notes(text=TEXTS, toxicity=[row / 7 for row in range(120)])
    assert "'site' was taken for the label" in notes(text=documents, site=LABELS)
    assert "label" not in notes(text=documents, pile_set_name=LABELS, subset=LABELS) + notes(
        text=documents, label=LABELS
    )


def test_rules_say_what_data_they_check(cli):
    assert "Data: dialogue, preference, parallel." in cli("rules", "triggered-response").out
    assert "data: dialogue, preference, parallel" in cli("rules").out


def test_nested_text_is_not_offered_to_the_text_option():
    report = datalint.check({"text": TEXTS, "label": LABELS, "tags": [["a b"]] * 120})
    assert "not scanned: tags (nested values)" in repr(report)
