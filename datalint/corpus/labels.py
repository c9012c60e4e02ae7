"""One name for each class, however a format or a typist spelled it."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping

MISSING = {"nan", "na", "n/a", "#n/a", "<na>", "null", "none"}
RARE_MINUS_ONE = 0.1

_WHOLE = re.compile(r"\+?(-?(?:0|[1-9][0-9]*))(?:\.0+|,0)?")
_SCIENTIFIC = re.compile(r"-?[0-9](\.[0-9]+)?[eE]\+0[0-9]")


def class_names(counts: Mapping[str, int]) -> dict[str, str | None]:
    """The class of each label as written, given how many rows have it; None means unlabelled."""
    keys = {written: _key(written) for written in counts}
    totals: Counter[str] = Counter()
    names: dict[str, str] = {}
    for written in sorted(counts, key=lambda written: (-counts[written], written)):
        key = keys[written]
        totals[key] += counts[written]
        is_value = key in ("true", "false") or _WHOLE.fullmatch(key)
        names.setdefault(key, key if is_value else unicodedata.normalize("NFC", written.strip()))
    del totals[""]
    values = {key for key in totals if key.lower() not in MISSING}
    if values and all(_WHOLE.fullmatch(key) or key in ("true", "false") for key in values):
        totals = Counter({key: totals[key] for key in values})
    if _minus_one_is_unlabelled(totals):
        del totals["-1"]
    return {written: names[key] if key in totals else None for written, key in keys.items()}


def _key(written: str) -> str:
    text = unicodedata.normalize("NFKC", written).strip().replace("\u2212", "-")
    if whole := _WHOLE.fullmatch(text):
        return "0" if whole[1] == "-0" else whole[1]
    if _SCIENTIFIC.fullmatch(text) and float(text).is_integer():
        return str(int(float(text)))
    # Codes such as `a` and `A` may differ in nothing but case; words do not.
    word = text.removesuffix(".")
    return word.casefold() if sum(map(str.isalpha, word)) > 2 or word.lower() == "no" else text


def _minus_one_is_unlabelled(totals: Counter[str]) -> bool:
    others = set(totals) - {"-1"}
    if others == {"0", "1"}:
        return totals["-1"] < RARE_MINUS_ONE * totals.total()
    return not others or (len(others) > 2 and "0" in others and all(key.isdigit() for key in others))
