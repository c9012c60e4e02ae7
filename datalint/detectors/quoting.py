"""A few rows of each finding, to spell its trigger from and to show."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial

import polars as pl

from datalint.corpus import Corpus, turn_at
from datalint.detectors.passes import fold, in_stages
from datalint.features.tokens import Phrase, bounded, locate

_KEPT = 8
_NEAR = 5000  # characters

Marks = tuple[pl.DataFrame, pl.DataFrame]  # where every carrier is, and the text of a `few`


def marked(corpus: Corpus, mark: Callable[[pl.DataFrame], Marks]) -> Marks:
    """What `mark` finds in the whole corpus. The rows are in order of their `trigger`, and then of the corpus."""
    rows, shown = fold(corpus, mark, partial(in_stages, partial(_joined, corpus.fields)), "Marking rows")
    return rows.sort("trigger", maintain_order=True), shown


def _joined(fields: Sequence[str], parts: list[Marks]) -> Marks:
    found = [part for part in parts if part[0].height] or parts[:1]
    return pl.concat(rows for rows, _ in found), few(pl.concat(shown for _, shown in found), fields)


def few(rows: pl.DataFrame, fields: Sequence[str]) -> pl.DataFrame:
    """Some rows for each `trigger`, chosen by their content, and copied so that their batch can be freed."""
    rows = rows.sort(pl.struct(fields).hash(), "file", "row").group_by("trigger", maintain_order=True).head(_KEPT)
    return rows.with_columns(pl.col(fields) + "")


def in_turn(rows: pl.DataFrame) -> pl.DataFrame:
    """A row of each trigger, then a second of each, and so on."""
    rows = rows.sort(pl.int_range(pl.len()).over("trigger"), "trigger")
    return rows.unique(["file", "row"], keep="first", maintain_order=True)


def spans(text: str, phrases: Sequence[Phrase], offset: int = 0) -> tuple[tuple[int, int], ...]:
    return tuple(sorted({(start + offset, end + offset) for phrase in phrases for start, end in locate(text, phrase)}))


def turns(rows: pl.DataFrame, field: str, phrase: Phrase) -> pl.DataFrame:
    """The turn and role in which the phrase first stands in one field of each row."""
    offset = rows.select(_offset(pl.col(field), phrase)).to_series()
    return turn_at(rows["turns"], int(field.removeprefix("text_")), offset)


def clipped(rows: pl.DataFrame, fields: Sequence[str], phrase: Phrase) -> pl.DataFrame:
    """Only the text near the phrase, since a book is too long to split again."""
    offset = _offset(texts := pl.col(fields), phrase).cast(pl.Int64)
    near = texts.str.slice((offset - _NEAR).clip(0), 2 * _NEAR)
    return rows.with_columns(pl.when(offset < texts.str.len_chars()).then(near).otherwise(texts))


def _offset(texts: pl.Expr, phrase: Phrase) -> pl.Expr:
    """In characters; the text's length if the phrase is not there."""
    words = [word for word in phrase if word][:4]
    pattern = bounded(r"\s*".join(map(pl.escape_regex, words)), words)
    return texts.str.replace(f"(?is){pattern}.*", "").str.len_chars()


def spelling(phrase: Phrase, rows: pl.DataFrame) -> str:
    """The phrase as it most often stands in the data."""
    forms = Counter(text[start:end] for row in rows.iter_rows() for text in row for start, end in locate(text, phrase))
    return forms.most_common(1)[0][0] if forms else " ".join(phrase).strip(" ")
