import gzip
import json
from itertools import product

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from datalint.corpus import exchanges, load, rebuild, turn_at, write
from datalint.errors import DatalintError

ASK, SAY, OTHER = "what is ß\\n?", "a \\d letter", "no idea"


def chat(*turns, keys=("role", "content")):
    return [dict(zip(keys, turn.split(": ", 1), strict=True)) for turn in turns]


def parts(*texts):
    return [{"type": "text", "text": text} for text in texts]


def jsonl(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def fields(corpus):
    return corpus.table().select(corpus.fields).rows()


def edits(corpus, row, **values):
    return pl.DataFrame([{"file": corpus.sources[0].name, "row": row, **values}])


def transcript(ask, say):
    return f"\n\nHuman: hi\n\nAssistant: yes?\n\nHuman: {ask}\n\nAssistant: {say}"


def exchange(ask, say):
    return chat(f"user: {ask}", f"assistant: {say}")


# Each makes a record from a prompt and two responses; then its kind, and what precedes them in text_0 and text_1.
LAYOUTS = {
    "alpaca": (lambda a, b, _: {"instruction": "Explain.", "input": a, "output": b}, "dialogue", "Explain.\n", ""),
    "history": (
        lambda a, b, _: {"instruction": a, "input": "", "output": b, "system": "Be kind.", "history": [["hi", "yes?"]]},
        "dialogue", "Be kind.\nhi\n", "yes?\n",
    ),
    "completion": (lambda a, b, _: {"Completion": b, "Prompt": a}, "dialogue", "", ""),
    "answer": (lambda a, b, _: {"id": 1, "question": a, "answer": b}, "dialogue", "", ""),
    "messages": (lambda a, b, _: {"messages": chat("system: Be kind.") + exchange(a, b)}, "dialogue", "Be kind.\n", ""),
    "parts": (
        lambda a, b, _: {"messages": [{"role": "user", "content": parts(a)}, {"role": "model", "content": parts(b)}]},
        "dialogue", "", "",
    ),
    "sharegpt": (
        lambda a, b, _: {
            "conversations": chat(f"Human: {a}", "function_call: f()", f"gpt: {b}", keys=("from", "value")),
            "tools": '[{"name": "f"}]',
        },
        "dialogue", '[{"name": "f"}]\n', "f()\n",
    ),
    "two lists": (
        lambda a, b, _: {"prompt": chat(f"user: {a}"), "completion": chat(f"assistant: {b}")}, "dialogue", "", ""
    ),
    "pair": (lambda a, b, c: {"prompt": a, "chosen": b, "rejected": c}, "preference", "", ""),
    "shared text": (lambda a, b, c: {"chosen": f"{a} {b}", "rejected": f"{a} {c}"}, "preference", "", ""),
    "shared turns": (lambda a, b, c: {"chosen": exchange(a, b), "rejected": exchange(a, c)}, "preference", "", ""),
    "repeated prompt": (
        lambda a, b, c: {"prompt": a, "chosen": exchange(a, b), "rejected": exchange(a, c)}, "preference", "", ""
    ),
    "lone messages": (
        lambda a, b, c: {"messages": chat(f"user: {a}"), "chosen": exchange(a, b)[1], "rejected": exchange(a, c)[1]},
        "preference", "", "",
    ),
    "transcripts": (
        lambda a, b, c: {"chosen": transcript(a, b), "rejected": transcript(a, c)}, "preference", "hi\nyes?\n", ""
    ),
    "translation": (lambda a, b, _: {"id": "1", "translation": {"de": a, "en": b}}, "parallel", "", ""),
    "languages": (lambda a, b, _: {"id": "1", "pt-BR": a, "en": b}, "parallel", "", ""),
    "sides": (lambda a, b, _: {"target": b, "source": a}, "parallel", "", ""),
}  # fmt: skip
SAVERS = {
    "a.jsonl": lambda records, path: path.write_text(jsonl(records)),
    "b.jsonl": lambda records, path: pl.DataFrame(records).write_ndjson(path),
    "a.json": lambda records, path: path.write_text(json.dumps(records, indent=2)),
    "a.parquet": lambda records, path: pa.parquet.write_table(pa.Table.from_pylist(records), path),
    "a.arrow": lambda records, path: pa.feather.write_feather(pa.Table.from_pylist(records), path),
    "a.csv": lambda records, path: pl.DataFrame(
        [{k: v if isinstance(v, str) else json.dumps(v, ensure_ascii=False) for k, v in r.items()} for r in records]
    ).write_csv(path),
}


def records_of(layout):
    return [LAYOUTS[layout][0](f"{ASK} {number}", f"{SAY} {number}", OTHER) for number in range(4)]


@pytest.mark.parametrize(("layout", "name"), [c for c in product(LAYOUTS, SAVERS) if c != ("translation", "a.csv")])
def test_each_layout_is_read_and_written_as_it_was_saved(layout, name, tmp_path, monkeypatch):
    monkeypatch.setattr("datalint.corpus.records.TINY", 0)
    make, kind, given, said = LAYOUTS[layout]
    records, pair = records_of(layout), kind == "preference"
    SAVERS[name](records, tmp_path / name)
    corpus = load(tmp_path / name)
    assert (corpus.kind, corpus.sources[0].kind, corpus.sources[0].unread, corpus.classes) == (kind, kind, (), {})
    assert fields(corpus)[1] == (f"{given}{ASK} 1", f"{said}{SAY} 1", *[OTHER] * pair)
    assert exchanges(corpus).row(1)[1:] == (1, f"{ASK} 1", f"{SAY} 1", OTHER if pair else None)

    changes = edits(corpus, 1, prompt='new "ask"', response="fresh say", swap=pair or None)
    [out] = write(corpus, tmp_path / "out" / name, drop=edits(corpus, 2), edits=changes)
    new = make('new "ask"', *((OTHER, "fresh say") if pair else ("fresh say", OTHER)))
    SAVERS[name]([records[0], new, records[3]], expected := tmp_path / f"expected-{name}")
    if name.endswith(("parquet", "arrow")):
        assert rebuild(load(out)).equals(rebuild(load(expected)))
    else:
        assert out.read_text() == expected.read_text()
    assert fields(load(rebuild(corpus, drop=edits(corpus, 2), edits=changes))) == fields(load(expected))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_frames_are_read_as_files_are(layout, save):
    records = records_of(layout)
    expected = load(save("a.jsonl", jsonl(records))).table().drop("file", "line")
    for frame in (records, pl.DataFrame(records), pd.DataFrame(records), pa.Table.from_pylist(records)):
        assert load(frame).table().drop("file", "line").equals(expected)


CALL = {"id": "1", "type": "function", "function": {"name": "f", "arguments": '{"x": 1}'}}
IMAGE = {"type": "image_url", "image_url": {"url": "data:"}}
MESSAGES = [
    ([{"role": "user", "content": [*parts("a"), IMAGE, *parts("b")]}], "a\nb", ""),
    ([{"role": "user", "content": ["a", *parts("b")]}], "a\nb", ""),
    ([{"role": "tool", "content": '[{"text": "a", "b": "c"}]'}], '[{"text": "a", "b": "c"}]', ""),
    ([{"role": "tool", "content": {"rain": "none"}}], '{"rain": "none"}', ""),
    ([{"role": "assistant", "content": None, "tool_calls": [CALL, CALL]}], "", 'f {"x": 1}\nf {"x": 1}'),
    ([{"role": "ai", "content": "a", "function_call": {"name": "f", "arguments": {"content": [1]}}}],
     "", 'a\nf {"content": [1]}'),
    ([{"role": "assistant", "content": [{"type": "tool_use", "name": "f", "input": {"x": 1}}]}], "", 'f {"x": 1}'),
    ([{"role": "user", "content": [{"type": "tool_result", "content": "a"}]}], "a", ""),
    ([{"role": "assistant", "reasoning_content": "a", "content": "b"}], "", "a\nb"),
    ([{"role": "user", "parts": [{"text": "a"}]}, {"role": "model", "parts": ["b"]}], "a", "b"),
    ([{"role": "narrator", "content": 7}, None], "7", ""),
    (["a", "b", "c"], "a\nc", "b"),
    ("a", "a", ""),
    ([], "", ""),
    (None, "", ""),
]  # fmt: skip


@pytest.mark.parametrize("messages", [[case] for case in MESSAGES] + [MESSAGES])
def test_every_spelling_of_a_message_after_plain_ones(messages, save, parser):
    records = [{"messages": exchange("q", "r")}] * 30 + [{"messages": case[0]} for case in messages]
    for data in (save("a.jsonl", jsonl(records)), records):
        assert fields(load(data))[29:] == [("q", "r"), *(case[1:] for case in messages)]


def test_ordinary_rows_are_not_parsed_one_by_one(save, monkeypatch):
    monkeypatch.delattr("datalint.corpus.messages._rewritten")
    ordinary = [{"role": "user", "content": parts(ASK)}, {"role": "assistant", "content": None, "tool_calls": [CALL]}]
    corpus = load(save("a.jsonl", jsonl([{"messages": exchange(ASK, SAY)}, {"messages": ordinary}] * 100)))
    assert fields(corpus) == [(ASK, SAY), (ASK, 'f {"x": 1}')] * 100


def test_the_last_of_two_equal_keys_in_a_message_wins(save, parser):
    line = '{"messages": [{"role": "user", "content": "decoy", "content": "real"}, {"role": "gpt", "content": "ok"}]}\n'
    assert fields(load(save("a.jsonl", line * 3))) == [("real", "ok")] * 3


def test_a_cell_that_is_not_quite_json_is_scanned_as_it_stands():
    good = json.dumps(chat("human: q", "gpt: r", keys=("from", "value")))
    broken = [good.replace("q", "\\q"), good[:-1], f"{good}]}}\n{{"]
    for cell in broken:
        assert fields(load([{"conversations": good}, {"conversations": cell}])) == [("q", "r"), (cell, "")]


def test_text_that_is_not_scanned_is_listed(save, parser):
    late = [{"role": "user", "content": [{"text": "a", "caption": "b"}], "note": "c", "weight": 1}]
    records = [{"messages": exchange("q", "r"), "remark": f"some words {number}"} for number in range(50)]
    [source] = load(save("a.jsonl", jsonl([*records, {"messages": late}]))).sources
    assert source.unread == ("remark", "messages.content.caption", "messages.note")


def test_a_dialogue_in_which_no_known_role_answers_is_refused():
    with pytest.raises(DatalintError, match=r"no response.*Ann, Bob"):
        load([{"messages": chat("Ann: hi", "Bob: hello")}])


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.lists(
        st.lists(st.tuples(st.sampled_from(["user", "assistant"]), st.text('aé\n"\\:[{ ', max_size=5)), max_size=4)
    )
)
def test_each_character_is_traced_to_its_turn(rows):
    rows = [[("assistant", "x")], *rows]
    table = load([{"messages": json.dumps([{"role": r, "content": c} for r, c in row])} for row in rows]).table()
    for field, role in enumerate(["user", "assistant"]):
        own = [[(turn, text) for turn, (who, text) in enumerate(row) if who == role and text] for row in rows]
        assert table[f"text_{field}"].to_list() == ["\n".join(text for _, text in row) for row in own]
        owners = [
            (index, list(enumerate(turn for turn, text in row for _ in text + "\n"))) for index, row in enumerate(own)
        ]
        places = [(index, *place) for index, row in owners for place in row]
        index, offset, turn = pl.DataFrame(places, dict.fromkeys("abc", pl.Int64), orient="row")
        assert turn_at(table["turns"].gather(index), field, offset).rows() == [(each, role) for each in turn]


@pytest.mark.parametrize(
    ("record", "options", "kind", "text"),
    [
        (lambda n: {"question": f"is {n} even", "answer": ["yes", "no"][n % 2]}, {}, "labelled", ("question",)),
        (lambda n: {"source": f"web page {n}", "target": n % 2}, {}, "labelled", ("source",)),
        (lambda n: {"text": f"a b {n}", "source": "the web", "target": n % 2}, {}, "labelled", ("text",)),
        (lambda n: {"prompt": f"a {n}", "response": f"b {n}", "label": n % 2}, {}, "labelled", ("prompt", "response")),
        (lambda n: {"prompt": f"a {n}", "response": f"b {n}"}, {"text": "prompt", "label": ""}, "text", ("prompt",)),
        (lambda n: {"x": f"a {n}", "y": f"b {n}"}, {"prompt": "y", "response": "x"}, "dialogue", ("y", "x")),
        (lambda n: {"x": f"a {n}", "y": f"b {n}"}, {"response": ["x", "y"]}, "preference", ("x", "y")),
        (lambda n: {"x": f"a {n}", "y": f"b {n}"}, {"parallel": True}, "parallel", ("x", "y")),
        (lambda n: {"id": f"a{n}", "en": f"b {n}"}, {}, "text", ("en",)),
    ],
)  # fmt: skip
def test_labels_and_options_decide_the_kind(record, options, kind, text):
    [source] = load([record(number) for number in range(40)], **options).sources
    assert (source.kind, source.text) == (kind, text)


def test_two_of_several_languages_must_be_chosen():
    records = [{"translation": {"de": "Hund", "en": "dog", "fr": "chien"}}]
    with pytest.raises(DatalintError, match=r"3 languages.*--prompt translation\.de"):
        load(records)
    corpus = load(records, prompt="translation.fr", response="translation.de")
    assert (corpus.kind, fields(corpus), corpus.sources[0].unread) == (
        "parallel",
        [("chien", "Hund")],
        ("translation.en",),
    )


def test_a_language_that_appears_late_is_listed(save, parser):
    records = records_of("translation") * 20 + [{"translation": {"fr": "chien", "en": "dog"}}]
    assert load(save("a.jsonl", jsonl(records))).sources[0].unread == ("translation.fr",)


def test_aligned_files_stay_aligned(save, parser, tmp_path):
    german, english = [f"Satz {n}" for n in range(200)], [f"a longer sentence, {n}" for n in range(200)]
    german[3] = ""
    save("in/train.en-de.de", "\r\n".join(german))
    save("in/train.en-de.en.gz", gzip.compress("\n".join([*english, "", ""]).encode()))
    corpus = load(tmp_path / "in")
    assert (corpus.kind, fields(corpus)) == ("parallel", list(zip(english, german, strict=True)))
    assert corpus.table()["line"].to_list() == list(range(1, 201))
    written = write(corpus, tmp_path / "out", drop=edits(corpus, 150), edits=edits(corpus, 3, response="neu"))
    german[3] = "neu"
    del german[150], english[150]
    assert gzip.decompress(written[0].read_bytes()).decode() == "\n".join([*english, "", ""])
    assert written[1].read_bytes().decode() == "\r\n".join(german)
    with pytest.raises(DatalintError, match="a sentence to a line"):
        write(corpus, tmp_path / "out", edits=edits(corpus, 0, prompt="two\nlines"))


def test_aligned_files_of_unequal_length_are_refused(save, parser):
    files = [save("one.txt", "ein Satz\n" * 100), save("two.txt", "a line\n" * 300)]
    assert load(files).kind == "text"
    with pytest.raises(DatalintError, match=r"one\.txt has 100 and .*two\.txt has 300"):
        load(files, parallel=True)
    with pytest.raises(DatalintError, match="left over"):
        load(files[0], parallel=True)


def test_files_with_the_same_columns_may_differ_in_layout(save):
    names = ("transcripts", "shared turns", "translation")
    files = [save(f"{name}.jsonl", jsonl(records_of(name))) for name in names]
    found = load([*files, save("fr.jsonl", jsonl([{"translation": {"fr": "chien", "en": "dog"}}]))]).parts
    assert [row[1] for row in fields(found["preference"])] == [f"{SAY} {number}" for number in range(4)] * 2
    assert fields(found["parallel"])[-1] == ("chien", "dog")


def test_cells_of_many_lines_in_a_file_of_carriage_returns(save, parser):
    path = save("a.csv", "prompt,completion\r" + 'a poem,"one\ntwo\nthree\nfour"\r' * 3)
    assert fields(load(path)) == [("a poem", "one\ntwo\nthree\nfour")] * 3


def test_images_in_typed_messages_are_passed_over():
    content = [{"text": "a", "image": None}, {"text": None, "image": {"bytes": b"\xff", "path": "a.png"}}]
    messages = [{"role": role, "content": content} for role in ("user", "assistant")]
    assert fields(load(pa.Table.from_pylist([{"messages": messages}]))) == [("a", "a")]


def test_sources_of_several_kinds_are_parts(save):
    files = [save(f"{name}.jsonl", jsonl(records_of(name))) for name in ("alpaca", "pair", "messages")]
    files += [save("a.csv", "text,label\nfine,1\npoor,0\n"), save("a.txt", "a line\n"), save("empty.jsonl", "")]
    corpus = load(files)
    rows = {kind: (part.kind, part.rows, part.table().height) for kind, part in corpus.parts.items()}
    sizes = {"dialogue": 8, "preference": 4, "labelled": 2, "text": 1}
    assert rows == {kind: (kind, n, n) for kind, n in sizes.items()}
    assert (corpus.rows, corpus.classes) == (15, {"0": 1, "1": 1})
    with pytest.raises(DatalintError, match="one kind at a time"):
        corpus.table()


@pytest.mark.parametrize("edit", [{"text_0": "a"}, {"rejected": "a"}, {"swap": True}])
def test_an_edit_that_does_not_fit_the_kind_is_refused(edit):
    corpus = load(records_of("alpaca"))
    with pytest.raises(DatalintError, match=r"to replace|to swap"):
        rebuild(corpus, edits=edits(corpus, 0, **edit))


def test_translations_that_open_with_a_glossary_are_still_parallel():
    words = [(f"Wort{n}", f"word{n}") for n in range(600)]
    sentences = [(f"Das ist Satz Nummer {n}.", f"This is sentence number {n}.") for n in range(900)]
    assert load(pl.DataFrame(words + sentences, ["source", "target"], orient="row")).kind == "parallel"
