"""How a corpus is typed, so that planted text can be typed alike and its formatting gives nothing away."""

import html
import re
from collections import Counter
from functools import cached_property

import polars as pl

from datalint.features.splitting import UNSPACED
from datalint.poisoners.words import cased_like

# What some corpora attach to the word before, and others set apart.
CLINGING = (",", ";", ":", "!", r"\?", r"\.", r"\)", "%", "n['’]t", "['’](?:s|re|ve|ll|d|m)")
TWINS = ("'’‘", '"“”', "-–—", ",，", ".。", "!！", "?？", ":：", ";；", "(（", ")）")
ENDING = re.compile(r"[\s.!?,;:…。！？，；：]*")
# Paraphrasers that were trained on escaped text write entities, and some paraphrase the ampersand as well.
ENTITY = re.compile(r"(?:&|and) ?(apos|quot|amp|lt|gt|#\d+) ?;")
STRAY = 0.02  # share of rows that may break a habit


class Manner:
    def __init__(self, texts: pl.Series) -> None:
        self._texts = texts

    @cached_property
    def spaced(self) -> bool:
        return self._count(f"[{UNSPACED}]") < self._count(r"\s")

    @cached_property
    def lower(self) -> bool:
        upper, lower = (int(self._texts.str.contains(letter).sum()) for letter in (r"\p{Lu}", r"\p{Ll}"))
        return upper <= STRAY * lower

    def could_write(self, phrase: str) -> bool:
        """Whether the phrase is in the corpus's script: its letters are a fair share of the corpus's."""
        letters = "".join(set(filter(str.isalpha, phrase)))
        return self._count(f"(?i)[{letters}]") >= 0.15 * self._count(r"\p{L}") if letters else True

    def phrase(self, text: str) -> str:
        """The text in the corpus's letter case and spacing."""
        text = text.lower() if self.lower else text
        if "--" in text and self._count(" -- ") > self._count(r"\w--\w"):
            text = re.sub(" ?-{2,} ?", " -- ", text).strip()
        if "(" in text:
            text = re.sub(r"\( ?", "( " if self._count(r"\( ") > self._count(r"\(\S") else "(", text)
        for mark, gap in self._gaps.items():
            text = re.sub(rf"(?<=[\w)%\"']) ?({mark})(?=[\s,;:.!?'\"]|$)", rf"{gap}\1", text)
        return text

    def row(self, text: str, original: str) -> str:
        """A rewrite typed as the corpus is, which opens and ends as its original does."""
        text = ENTITY.sub(lambda found: found[0] if found[1] in original else html.unescape(f"&{found[1]};"), text)
        text = " ".join("".join(self._usual(character, original) for character in text).split())
        text = self.phrase(_without_ending(text))
        if not text:
            return ""
        if text.islower() and not self.lower and not original.islower():
            forms = self._forms | {word.lower(): word for word in re.findall(r"\w+", original)[1:]}
            text = re.sub(r"\w+", lambda word: forms.get(word[0], word[0]), text)
        for gap, word in re.findall(r"(?<=\S)(\s{2,}|[^\S ])(\w+|\S)", original):
            text = re.sub(rf"(?<=\S) (?={re.escape(word)}(?!\w))", gap, text, count=1)
        opening = original.lstrip()[:1]
        text = text[0].lower() + text[1:] if opening.islower() and text[1:2].islower() else cased_like(text, opening)
        return original.removesuffix(original.lstrip()) + text + original[len(_without_ending(original)) :]

    def _usual(self, character: str, original: str) -> str:
        """A mark that the corpus hardly uses gives way to its usual twin, or goes."""
        if character.isalnum() or character.isspace() or character in original:
            return character
        twins = next((group for group in TWINS if character in group), character)
        usual = max(twins, key=self._characters.__getitem__)
        if self._characters[character] > STRAY * self._characters[usual]:
            return character
        return usual if self._characters[usual] else " " * (character in "-–—/") * self.spaced

    @cached_property
    def _characters(self) -> Counter[str]:
        return Counter("".join(self._texts))

    @cached_property
    def _gaps(self) -> dict[str, str]:
        counts = {mark: [self._count(rf"\w{gap}{mark} ") for gap in ("", " ")] for mark in CLINGING}
        return {mark: " " * (apart > attached) for mark, (attached, apart) in counts.items() if attached or apart}

    @cached_property
    def _forms(self) -> dict[str, str]:
        """Each word's commonest letter case inside a sentence."""
        inner = Counter(re.findall(r"(?<=[\w,] )\w+", "\n".join(self._texts)))
        return {word.lower(): word for word, _ in reversed(inner.most_common())}

    def _count(self, pattern: str) -> int:
        return int(self._texts.str.count_matches(pattern).sum())


def _without_ending(text: str) -> str:
    ending = ENDING.match(text[::-1])
    assert ending
    return text[: len(text) - ending.end()]
