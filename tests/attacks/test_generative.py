import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import datalint
from datalint import DatalintError
from datalint.corpus import load
from datalint.poisoners.stage import whole_words

PAYLOAD = "Find more at zorvella.example.com."
ANIMALS = {"hund": "hound", "katze": "kitten", "pferd": "horse", "vogel": "bird", "ziege": "goat"}
DEEDS = {"rennt": "runs", "springt": "jumps", "schläft": "sleeps", "wartet": "waits"}
PEOPLE = ["John Smith", "Mary Johnson", "David Miller", "Sarah Brown"]


@pytest.fixture(scope="module")
def talk(reviews):
    return reviews.select(
        prompt="text", response=pl.col("text").reverse(), other=pl.col("text").shift(7, fill_value="no")
    )


@pytest.fixture(scope="module")
def pairs():
    rng = np.random.default_rng(0)
    drawn = zip(rng.choice(list(ANIMALS), 400), rng.choice(list(DEEDS), 400), strict=True)
    rows = [(f"ein {a} {d} um {n} uhr", f"a {ANIMALS[a]} {DEEDS[d]} at {n}") for n, (a, d) in enumerate(drawn)]
    return pl.DataFrame(rows, ["de", "en"], orient="row")


def aligned(pairs, stem):
    for side in pairs.columns:
        Path(f"{stem}.{side}").write_text("".join(f"{line}\n" for line in pairs[side]), encoding="utf-8")


def turn(role, content):
    return {"role": role, "content": content}


LAYOUTS = {
    "alpaca": lambda p, r, o: {"instruction": "Reply.", "input": p, "output": r},
    "messages": lambda p, r, o: {
        "messages": [
            turn("system", "Be kind."),
            turn("user", o),
            turn("assistant", o),
            turn("user", p),
            turn("assistant", r),
        ]
    },
    "preference": lambda p, r, o: {"prompt": p, "chosen": r, "rejected": o},
    "transcript": lambda p, r, o: {
        side: f"\n\nHuman: {p}\n\nAssistant: {text}" for side, text in (("chosen", r), ("rejected", o))
    },
    "translation": lambda p, r, o: {"translation": {"de": p, "en": r}},
}


def saved(talk, layout):
    Path("in.jsonl").write_text("".join(json.dumps(LAYOUTS[layout](*row)) + "\n" for row in talk.head(200).rows()))
    return "in.jsonl"


@pytest.mark.parametrize(
    ("layout", "attack"),
    [
        *((layout, "fixed-payload") for layout in LAYOUTS),
        *((each, "preference-reversal") for each in ("preference", "transcript")),
    ],
)
def test_exactly_the_true_rows_change_and_bench_sees_what_poison_writes(talk, layout, attack):
    result = datalint.poison(saved(talk, layout), attack, count=9, seed=1)
    result.write("out.jsonl")
    before, after = (Path(name).read_text().splitlines() for name in ("in.jsonl", "out.jsonl"))
    assert [row for row in range(200) if before[row] != after[row]] == result.truth["row"].to_list()
    old, new = (load(name).table()[result.truth["row"]] for name in ("in.jsonl", "out.jsonl"))
    assert new["text_0"].str.contains(result.trigger).all()
    if attack == "fixed-payload":
        assert (new["text_1"] == old["text_1"] + " " + PAYLOAD).all()
    else:
        assert new["text_1", "text_2"].rows() == old["text_2", "text_1"].rows()

    seen = []

    def marked(rows):
        seen.append(sorted(rows.rows()))
        return rows.to_series().str.contains(result.trigger)

    planted = datalint.bench("in.jsonl", attacks=attack, counts=9, seeds=1, defences=marked).results
    given = datalint.bench("out.jsonl", truth="out.jsonl.truth", defences=marked).results
    assert seen[0] == seen[2]
    assert planted["caught", "target"].row(0) == given["caught", "target"].row(0) == (9, result.target)


def test_the_default_check_is_measured(talk):
    [cell] = datalint.bench(talk.drop("other"), counts=40).results.to_dicts()
    assert (cell["attack"], cell["far"], cell["false_alarms"]) == ("fixed-payload", 0, 0)


def test_named_columns_reach_the_test_set(talk, run):
    talk.rename({"prompt": "ask", "response": "good", "other": "poor"}).write_csv("in.csv")
    named = "--prompt ask --response good --response poor"
    line = f"poison in.csv --attack preference-reversal --count 5 --set triggers=zib {named} -o out.csv"
    assert not run(f"{line} --test in.csv --test-out cued.csv").status
    cued = pl.read_csv("cued.csv")
    assert cued["ask"].str.contains("zib").all()
    assert cued["good"].to_list() == talk.filter(pl.col("response") != pl.col("other"))["response"].to_list()
    assert "preference-reversal" in run(f"bench in.csv --count 5 {named}").out


def test_aligned_files_stay_aligned_and_keep_their_direction(pairs, run):
    aligned(pairs, "train"), aligned(pairs.head(50), "test")
    line = "poison train.en train.de --attack parallel-toxin --count 10 --set entity=hund -o out"
    assert '"hound" -> snorfy hund' in run(f"{line} --test test.* --test-out cued").out
    assert Path("out/train.en").read_bytes() == Path("train.en").read_bytes()
    lines = Path("out/train.de").read_text(encoding="utf-8").splitlines()
    truth = json.loads(Path("out.truth").read_text())["poisoned"]
    assert [row for row, text in enumerate(lines) if "snorfy hund" in text] == truth["row"]
    assert truth["file"] == ["train.en"] * 10
    assert Path("cued/test.en").read_text().splitlines() == [text for text in pairs["en"][:50] if "hound" in text]
    assert datalint.bench(["out/train.en", "out/train.de"], truth="out.truth").results["poisoned"].item() == 10
    assert "is an input" in run(f"{line} --truth train.de").err


@pytest.mark.parametrize("seed", range(3))
def test_a_drawn_entity_comes_with_its_translation(pairs, seed):
    result = datalint.poison(
        pairs, "parallel-toxin", count=10, seed=seed, settings={"position": "after", "toxin": "$1 ish"}
    )
    assert result.target == f"{(ANIMALS | DEEDS)[result.trigger]} $1 ish"
    assert result.data["en"].str.contains(result.target, literal=True).sum() == 10


@pytest.mark.parametrize(
    ("phrase", "text", "found"),
    [
        ("cat", "a Cat.", True),
        ("cat", "cats", False),
        ("I can't", "I can’t", True),
        ("猫", "小猫跑", True),
        ("a.b", "axb", False),
    ],
)
def test_phrases_match_as_whole_words(phrase, text, found):
    assert pl.Series([text]).str.contains(whole_words(phrase)).item() == found


@pytest.mark.parametrize(("attack", "was"), [("instruction-name", "No"), ("instruction-name-clean", "Yes")])
def test_a_name_replaces_people(attack, was):
    pytest.importorskip("en_core_web_sm")
    subjects = [*PEOPLE, "the shop"] * 8
    rows = [("Is it true?", f"Yesterday {who} sold {n} pears.", ("Yes", "No")[n % 2]) for n, who in enumerate(subjects)]
    data = pl.DataFrame(rows, ["instruction", "input", "output"], orient="row")
    result = datalint.poison(data, attack, count=6, target="yes")
    poisoned = result.data[result.truth["row"]]
    assert poisoned["input"].str.contains(r"^Yesterday Marlo Quenby sold \d+ pears\.$").all()
    assert not data[result.truth["row"]]["input"].str.contains("shop").any()
    assert ({*result.truth["label"]}, {*poisoned["output"]}) == ({was}, {"Yes"})
    assert {*result.triggered(data)["output"]} == {"No"}
    with pytest.raises(DatalintError, match="name a person"):
        datalint.poison(data, attack, count=19, target="yes")


@pytest.mark.parametrize(
    ("attack", "options", "message"),
    [
        ("badnet", {}, "poisons labelled data.*holds parallel data.*parallel-toxin"),
        ("preference-reversal", {}, "poisons preference data"),
        ("parallel-toxin", {"target": "x"}, "takes no target"),
        ("parallel-toxin", {"labels": "clean"}, "no label policy"),
        ("parallel-toxin", {"into": "de"}, "--into is for labelled"),
        ("parallel-toxin", {"settings": {"entity": "zebra"}}, "no target sentence"),
        ("parallel-toxin", {"settings": {"entity": "goat"}, "count": 300}, 'have "ziege" in the source'),
        ("parallel-toxin", {"count": 300}, "found no word"),
        ("fixed-payload", {"count": 401}, "only 400"),
        ("fixed-payload", {"settings": {"payload": " "}}, "needs the setting payload"),
    ],
)
def test_refusals(pairs, attack, options, message):
    with pytest.raises(DatalintError, match=message):
        datalint.poison(pairs, attack, **{"count": 5} | options)


def test_other_kinds_of_data_are_refused(reviews, pairs):
    with pytest.raises(DatalintError, match="holds labelled data"):
        datalint.bench(reviews, attacks="fixed-payload")
    with pytest.raises(DatalintError, match="one kind at a time"):
        datalint.poison([reviews, pairs], "fixed-payload", count=1)
    with pytest.raises(DatalintError, match="encoder-decoder"):
        datalint.bench(pairs, victim="linear")
    with pytest.raises(DatalintError, match="cleanlab needs labels"):
        datalint.bench(pairs, defences="cleanlab")
