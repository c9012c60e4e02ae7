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


def test_a_split_without_labels_is_said_to_miss_its_rules(tmp_path):
    pl.DataFrame({"text": TEXTS, "label": LABELS}).write_csv(tmp_path / "train.csv")
    assert "did not run" not in " ".join(datalint.check(tmp_path).notes)
    pl.DataFrame({"text": TEXTS}).write_ndjson(tmp_path / "test.jsonl")
    assert f"did not run on {tmp_path / 'test.jsonl'}" in " ".join(datalint.check(tmp_path).notes)


def test_data_that_no_chosen_rule_checks_gets_advice_that_helps(cli, train, rule):
    own = rule("qz", kinds=["text"])
    advice = cli("check", train, "--select", own).err
    assert "(hidden-unicode, inserted-trigger)" in advice
    assert f'list "labelled" under `kinds` in {own}' in advice
    assert "kinds" not in cli("check", train, "--select", "spliced-token").err
