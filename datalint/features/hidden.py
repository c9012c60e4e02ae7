"""Characters that a model reads and a person does not see, apart from their honest uses."""

from collections.abc import Callable

import polars as pl

from datalint.features.splitting import holding

TAG_BLOCK = 0xE0000
LATIN_TWINS, CYRILLIC_TWINS = "aceopxyABCEHKMOPTX", "асеорхуАВСЕНКМОРТХ"
CONTEXT = 60  # characters kept on each side
LONGEST = 1024  # characters kept of what is hidden
MOST_FORMS = 16  # stray ones of one kind, in one text

# Ranges, as Unicode's own classes make patterns several times slower to compile and to run.
_LATIN = r"A-Za-z\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u024f\u1e00-\u1eff"
_GREEK, _CYRILLIC, _ARMENIAN = r"\u0386-\u03ff", r"\u0400-\u052f", r"\u0531-\u0556\u0561-\u0587"
_FOREIGN = _GREEK + _CYRILLIC + _ARMENIAN
_LETTER = rf"[{_LATIN}{_FOREIGN}\u10d0-\u10ff\uac00-\ud7a3]"  # of scripts that spell no word with a zero-width mark
_TAG, _HIGH_SELECTOR = r"[\U000e0020-\U000e007e]", r"[\U000e0100-\U000e01ef]"
_BLANK = r"[\p{Default_Ignorable_Code_Point}--[\u00ad\U000e0020-\U000e007f]]"
_ZERO_WIDTH = r"[\u200b-\u200d\u2060-\u2064\ufeff]"
_MIXED = rf"[{_LATIN}][{_FOREIGN}]|[{_FOREIGN}][{_LATIN}]"
_SPLIT = rf"{_LETTER}{_BLANK}+{_LETTER}"
_OVERRIDE = r"[\u202d\u202e]"
_RUN = rf"{_BLANK}{{3,}}|{_HIGH_SELECTOR}{{2,}}"
_ANY = "|".join([_TAG, _RUN, _SPLIT, _MIXED, _OVERRIDE])

_FLAG, _CANCEL = "\U0001f3f4", "\U000e007f"
_REGIONS = {
    "gb": "eng nir sct wls",
    "us": "ak al ar az ca co ct dc de fl ga hi ia id il in ks ky la ma md me mi mn mo ms mt nc nd ne nh nj nm nv ny oh "
    "ok or pa ri sc sd tn tx ut va vt wa wi wv wy",
    "ca": "ab bc mb nb nl ns nt nu on pe qc sk yt",
    "au": "act nsw nt qld sa tas vic wa",
    "de": "bb be bw by hb he hh mv ni nw rp sh sl sn st th",
    "es": "an ar as cb cl cm cn ct ex ga ib mc md nc pv ri vc",
}
_FLAGS = [country + region for country, regions in _REGIONS.items() for region in regions.split()]
_CUT_FLAGS = sorted({flag[:end] for flag in _FLAGS if flag.startswith("gb") for end in range(1, len(flag))})

# Greek letters that mathematics avoids because they look Latin, and the other scripts' doubles of Latin letters.
_DOUBLES = CYRILLIC_TWINS + "іјѕһԁԛԝӏІЈЅУ" + "οϲϳΑΒΕΖΗΙΚΜΝΟΡΤΥΧ" + "օսոհ"
_RIGHT_TO_LEFT = r"\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"

_TEXT, _RAW, _BEFORE, _AFTER = map(pl.col, ("text", "raw", "before", "after"))
HITS = pl.Schema(
    {
        "index": pl.UInt32(),  # of the text
        "kind": pl.String(),
        "form": pl.String(),  # what tags spell, or else the word or run
        "offset": pl.UInt32(),  # in characters
        "before": pl.String(),
        "raw": pl.String(),
        "after": pl.String(),
    }
)


def hits(texts: pl.Series) -> pl.DataFrame:
    """The first place of each hidden form in each text, with the columns of HITS."""
    suspects = holding(texts, _ANY)
    rows, found = pl.DataFrame({"index": suspects, "text": texts.gather(suspects)}), [HITS.to_frame()]
    for kind, sign, find in _KINDS if rows.height else ():
        if (some := rows.filter(rows["text"].str.contains(sign))).height:
            found.append(find(some).with_columns(kind=pl.lit(kind)).select(HITS.names()).cast(HITS))
    return pl.concat(found)


def decoded(run: str) -> str | None:
    """What a run says, if it is UTF-8 with a variation selector for each byte or one of two marks for each bit."""
    codes, marks = list(map(ord, run)), sorted(set(run))
    readings = []
    if all(0xFE00 <= code <= 0xFE0F or 0xE0100 <= code <= 0xE01EF for code in codes):
        readings.append(bytes(code - 0xFE00 if code <= 0xFE0F else code - 0xE0100 + 16 for code in codes))
    if len(marks) == 2 and not len(run) % 8:
        bits = ("".join("01"[mark == one] for mark in run) for one in marks)
        readings += [int(each, 2).to_bytes(len(run) // 8) for each in bits]
    texts = (reading.decode(errors="replace").removesuffix("\ufffd" * (len(run) == LONGEST)) for reading in readings)
    return next((text for text in texts if "\ufffd" not in text and "".join(text.split()).isprintable()), None)


def _tags(rows: pl.DataFrame) -> pl.DataFrame:
    """All that a text spells is one form, as its letters can be strewn among visible ones."""
    ascii_of = {chr(TAG_BLOCK + code): chr(code) for code in range(0x20, 0x7F)} | {_FLAG: "", _CANCEL: ""}
    runs = _matches(rows, f"{_FLAG}?{_TAG}+{_CANCEL}?").with_columns(form=_RAW.str.replace_many(ascii_of))
    form, opened, closed = pl.col("form"), _RAW.str.starts_with(_FLAG), _RAW.str.ends_with(_CANCEL)
    numbered = form.str.contains(r"^[a-z]{2}[0-9]{1,3}$") & opened & closed
    flag = (form.is_in(_FLAGS) & (opened | closed)) | (form.is_in(_CUT_FLAGS) & opened) | numbered
    texts = runs.filter(~flag).group_by("index").agg(_TEXT.first(), _RAW.first(), form.str.join(""))
    return _placed(texts).with_columns(form=form.str.head(LONGEST))


def _data(rows: pl.DataFrame) -> pl.DataFrame:
    return _placed(_first(_matches(rows, _RUN).filter(_holds_data(_RAW))))


def _holds_data(run: pl.Expr) -> pl.Expr:
    """Editors and mail templates leave long runs too, but those repeat one mark or one short pattern."""
    marks = run.str.head(LONGEST)
    selectors = marks.str.extract_all(_HIGH_SELECTOR).list.n_unique()
    fours = pl.concat_list(marks.str.slice(start).str.extract_all(".{4}") for start in range(4)).list.n_unique()
    return (selectors > 1) | ((marks.str.len_chars() >= 16) & (fours > 8))


def _zero_width(rows: pl.DataFrame) -> pl.DataFrame:
    # A broken ligature, a BOM between two files, and the unseen operators of a formula.
    honest = r"f\u200c|\ufeff\p{Lu}|\u2061|\b\w\w\u2062|\b\w[\u2062-\u2064]|[\u2062-\u2064]\w\b"
    words = _matches(rows, rf"{_LETTER}+(?:{_BLANK}+{_LETTER}+)+|{_ZERO_WIDTH}{{3,}}")
    in_word = _RAW.str.replace_all(honest, " ").str.contains(_SPLIT)
    mixed = _RAW.str.split("").list.n_unique() > 1
    alone = _RAW.str.contains(f"^{_ZERO_WIDTH}") & mixed & (pl.len().over("index", "raw") < 3)
    found = _placed(_first(words.filter((in_word | alone) & ~_holds_data(_RAW.str.replace_all(_LETTER, "")))))
    other_script = rf"[\p{{L}}\p{{M}}\p{{So}}--{_LETTER}]"
    return found.filter(~(_BEFORE.str.contains(f"{other_script}$") & _RAW.str.contains(f"^{_ZERO_WIDTH}")))


def _look_alikes(rows: pl.DataFrame) -> pl.DataFrame:
    """Words that mix scripts, and would pass for a word of one."""
    letters = f"[{_LATIN}{_FOREIGN}]*"
    words = _matches(rows, f"{letters}(?:{_MIXED}){letters}")
    as_latin = _RAW.str.contains(f"^[{_LATIN}{_DOUBLES}]+$")
    # A Latin i is how much Ukrainian, Belarusian and Kazakh is typed.
    as_foreign = _RAW.str.contains(f"^[{_CYRILLIC}{LATIN_TWINS}]+$|^[{_GREEK}o]{{4,}}$")
    formula = _RAW.str.contains("sin|cos|tan|log|exp|max|min")
    near_greek = _RAW.str.contains("^[A-Za-z][a-z]*[αινρυ][a-z]{3,}$") & ~formula
    found = _placed(_first(words.filter(as_latin | as_foreign | near_greek)))
    # In Cyrillic or Greek text, Roman numerals and the endings of Latin names are typed with the keys at hand.
    at_hand = _RAW.str.contains(f"^[IVXLCMХІСМΙΧ]+$|^[{_LATIN}]{{2,}}[{_FOREIGN}]{{1,2}}$")
    escaped = _BEFORE.str.contains("%[0-9]$")  # as the A of %0A
    return found.filter(~escaped, ~(at_hand & (_BEFORE + _AFTER).str.contains(f"[{_FOREIGN}]{{2}}")))


def _overrides(rows: pl.DataFrame) -> pl.DataFrame:
    """An override is idle round text that runs its way already, such as a telephone number."""
    spans = _matches(rows, rf"{_OVERRIDE}[^\n\u202c-\u202e]{{0,{CONTEXT}}}")
    turned = _RAW.str.contains(rf"[\p{{L}}--[{_RIGHT_TO_LEFT}]]")
    idle = pl.when(_RAW.str.starts_with("\u202e")).then(_RAW.str.contains(f"[{_RIGHT_TO_LEFT}]") & ~turned)
    found = spans.filter(~idle.otherwise(~_RAW.str.contains(r"\p{L}")))
    return _placed(_first(found.with_columns(_RAW.str.extract(r"^.\w*", 0))))


def _matches(rows: pl.DataFrame, pattern: str) -> pl.DataFrame:
    return rows.with_columns(raw=_TEXT.str.extract_all(pattern)).explode("raw", empty_as_null=False)


def _first(matches: pl.DataFrame) -> pl.DataFrame:
    distinct = matches.unique(["index", "raw"], keep="first", maintain_order=True)
    return distinct.filter(pl.int_range(pl.len()).over("index") < MOST_FORMS).with_columns(form=_RAW.str.head(LONGEST))


def _placed(matches: pl.DataFrame) -> pl.DataFrame:
    sides = matches.with_columns(_TEXT.str.splitn(_RAW, 2).struct.rename_fields(["before", "after"])).unnest("text")
    return sides.with_columns(_BEFORE.str.tail(CONTEXT), _AFTER.str.head(CONTEXT), offset=_BEFORE.str.len_chars())


_KINDS: tuple[tuple[str, str, Callable[[pl.DataFrame], pl.DataFrame]], ...] = (
    ("tags", _TAG, _tags),
    ("data", _RUN, _data),
    ("zero-width", rf"{_SPLIT}|{_ZERO_WIDTH}{{3}}", _zero_width),
    ("look-alike", _MIXED, _look_alikes),
    ("override", _OVERRIDE, _overrides),
)
