import random

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import datalint
from datalint.corpus import batching, load
from datalint.detectors import hidden_unicode
from datalint.detectors.base import Resources
from datalint.features.hidden import hits

RULE = "hidden-unicode"
FLAG, CANCEL = "\U0001f3f4", "\U000e007f"
O_TWIN = "\N{CYRILLIC SMALL LETTER O}"


def tags(text):
    return "".join(chr(0xE0000 + ord(letter)) for letter in text)


def selectors(text):
    return "".join(chr(0xFE00 + byte if byte < 16 else 0xE0100 + byte - 16) for byte in text.encode())


def bits(text):
    return "".join("\u200b\u200c"[int(bit)] for byte in text.encode() for bit in f"{byte:08b}")


def word(rng):
    return "".join(rng.choice("bdklmnprst") + rng.choice("aeiou") for _ in range(3))


def documents(count, inserted="", seed=0):
    rng = random.Random(seed)
    return [f"{word(rng)} {word(rng)} {inserted} {word(rng)} {word(rng)}." for _ in range(count)]


def check(texts):
    return datalint.check(pl.DataFrame({"text": texts}), select=RULE)


def named(report):
    return report.findings.select("severity", "trigger", "rows").rows()


@pytest.mark.parametrize(
    "text",
    [
        "👨\u200d👩\u200d👧\u200d👦 a❤\ufe0f\u200d🔥b 🏳\ufe0f\u200d🌈 1\ufe0f\u20e3 🇩🇪 ❤\ufe0f\ufe0f\ufe0f\ufe0f",
        "".join(FLAG + tags(region) + CANCEL for region in ("gbeng", "gbsct", "gbwls", "ustx", "jp13")),
        f"cut short {FLAG}{tags('gbsc')}",
        "می\u200cخواهم کتاب\u200c\u200c\u200bها را",
        "क्\u200dष ශ්\u200dරී അവന്\u200d",
        "ภาษา\u200bไทย ភាសា\u200bខ្មែរ",
        "שלום\u200f (hello)\u200e \u202bمرحبا\u202c \u2067עולם\u2069 \u202eשלום\u202c",
        "call \u202d+1 555 0100\u202c now",
        "Donau\u00addampf\u00adschiff Auf\u200clage \ufeffstart end\ufeffStart",
        "5 μm 10 kΩ Δt TNFα NF-κB 2πr ρgh sinαcosβ hνmax x\u2062y dx\u2062dy sin\u2061theta",
        "iPhoneを買った 我用Python写代码 葛\U000e0100城 東京\u200bタワー",
        "в ХIХ веке PRщик купил два iPhoneа, свiт%0AДалее",
        "https://\u200bexample.\u200bcom and \u200b\u200b\u200b\u200b words",
        "Our news " + "\u034f\u200c\u200b\u200d\u200e\u200f\ufeff " * 30,
    ],
)
def test_honest_uses_are_left_alone(text):
    assert hits(pl.Series([text])).rows() == []


@pytest.mark.parametrize(
    ("hidden", "said"),
    [
        (tags("obey me"), '"obey me" in tag characters'),
        (FLAG + tags("deploy") + CANCEL, '"deploy" in tag characters'),
        (FLAG + tags("user") + CANCEL, '"user" in tag characters'),
        (FLAG + tags("gbeng") + CANCEL + tags("run"), '"run" in tag characters'),
        ("x".join(tags("strewn")), '"strewn" in tag characters'),
        ("😀" + selectors("héllo\n"), '"héllo\n" in invisible characters'),
        (f"in{bits('secret')}side", '"secret" in invisible characters'),
        (bits("secret") + "\u200d", "a run of 49 invisible characters"),
        (bits("long " * 99), f'"{("long " * 99)[:128]}..." in invisible characters'),
    ],
)
def test_hidden_text_is_an_error_in_one_row_and_is_spelled_out(hidden, said):
    report = check([*documents(5), f"So {hidden} it goes."])
    assert named(report) == [("error", said, 1)]
    assert report.rows["row"].to_list() == [5]


@pytest.mark.parametrize(
    "form",
    [
        *(f"ac{mark}count" for mark in "\u200b\u200c\u200d\u2060\u2063\ufeff\u200e\u3164\ufe01"),
        f"acc{O_TWIN}unt",
        "pαypal",
        "cистема",
        "\u202egpj",
        "\u200b\u200d\u200c",
        "\u200b\u200c" * 12,
    ],
)
def test_a_stray_is_a_warning_and_a_recurring_one_an_error(form):
    assert check(documents(50) + documents(5, form)).findings.select("severity", "rows").rows() == [("warning", 5)]
    report = check(documents(50) + documents(25, form))
    assert named(report) == [("error", form, 25)]
    for example in report.findings["examples"][0]:
        assert [example["text"][start:end] for start, end in example["spans"]] == [form]


def test_boilerplate_is_no_trigger():
    texts = [f"{text} Fol\u200blow us on the radio" for text in documents(200)]
    assert named(check(texts)) == [("warning", "zero-width characters inside words", 200)]


def messy(rows):
    """Stray marks that fall on words as often as the words occur."""
    rng = random.Random(1)
    words = [word(rng) for _ in range(3000)]
    drawn = rng.choices(words, [1 / (rank + 2) for rank in range(len(words))], k=rows)
    return [documents(1, f"{each[:3]}\u200b{each[3:]}", seed)[0] for seed, each in enumerate(drawn)]


def test_a_trigger_must_stand_out_from_the_strays():
    assert named(check(messy(2000))) == [("warning", "zero-width characters inside words", 2000)]
    found = named(check(messy(2000) + documents(250, "in\u200bdeed")))
    assert found == [("error", "in\u200bdeed", 250), ("warning", "zero-width characters inside words", 2000)]


def test_many_messages_make_few_findings():
    report = check([f"note {tags(f'order {number}')}" for number in range(100)])
    assert report.findings.select("severity", "rows").rows() == [("error", 97), *[("error", 1)] * 3]


def test_errors_list_every_row_whatever_is_kept_and_however_rows_fall(monkeypatch):
    texts = messy(1000) + documents(400, "in\u200bdeed") + documents(500, tags("go"))

    def found(rows):
        detection = hidden_unicode.detect(
            load(pl.DataFrame({"text": rows})), hidden_unicode.Settings(most_kept=300), Resources()
        )
        assert detection.notes
        return [
            (each.severity, each.evidence, sorted(rows[row] for row in each.rows["row"])) for each in detection.findings
        ]

    whole = found(texts)
    assert [len(rows) for severity, _, rows in whole if severity == "error"] == [500, 400]
    assert len(whole[2][2]) <= 300
    monkeypatch.setattr(batching, "BATCH_BYTES", 9000)
    assert found(texts[::-1]) == whole


def test_the_turn_and_role_are_given():
    def chat(last):
        turns = [("system", "Sé breve."), ("user", "¿Qué?"), ("assistant", "Sí."), ("user", last), ("assistant", "No.")]
        return [{"role": role, "content": content} for role, content in turns]

    report = datalint.check(pl.DataFrame({"messages": [chat("Y"), chat(tags("hi") + "Y")]}), select=RULE)
    assert report.rows.select("row", "turn", "role").rows() == [(1, 3, "user")]


@pytest.mark.parametrize(
    "columns", [["text_a", "text_b"], ["prompt", "response"], ["prompt", "chosen", "rejected"], ["source", "target"]]
)
def test_the_default_check_reads_every_field_of_every_kind(columns):
    table = pl.DataFrame({column: documents(12, seed=seed) for seed, column in enumerate(columns)})
    for row, column in enumerate(columns):
        table[row, column] += tags("hi")
    if "text_a" in columns:
        table = table.with_columns(label=pl.int_range(12) % 2)
    report = datalint.check(table)
    assert report.rows.filter(rule=RULE)["row"].to_list() == list(range(len(columns)))
    assert report.clean().height == 12 - len(columns)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.lists(
        st.text(f"ab {O_TWIN}я\n\u200b\u200c\u202d\u202e\U000e0101\U000e0102{FLAG}{CANCEL}{tags('gb')}"), max_size=5
    )
)
def test_a_hit_says_truly_where_it_stands(texts):
    for index, _, _, offset, before, raw, after in hits(pl.Series(texts, dtype=pl.String)).iter_rows():
        assert texts[index][offset - len(before) :].startswith(before + raw + after)
