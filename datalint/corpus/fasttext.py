"""fastText's training files: a line is `__label__NAME` and then the text."""

import re
from collections.abc import Sequence

import polars as pl

from datalint.corpus.delimited import Delimited, lines_of
from datalint.corpus.records import Block
from datalint.corpus.streams import Stream
from datalint.errors import DatalintError

PREFIX = "__label__"
_GAP = r"[^\S\r\n]*"
_LABELS = rf"(?:{_GAP}{PREFIX}\S+)*"
_LINE = rf"(?s)(?P<label>{_LABELS})(?P<gap>{_GAP})(?P<text>.*?)(?P<end>[\r\n]*)"


def is_fasttext(head: bytes) -> bool:
    lines = [line.lstrip() for line in head[:100_000].splitlines() if line.strip()]
    return 2 * sum(line.startswith(PREFIX.encode()) for line in lines) > len(lines)


class FastText(Delimited):
    """Several labels on a line are one class, their names in order with spaces between."""

    def __init__(self, stream: Stream, head: bytes) -> None:
        super().__init__(stream, head, lines_of(head), "text")
        self.schema = {"label": pl.String(), "text": pl.String()}

    def parse(self, block: Block, columns: Sequence[str], typed: Sequence[str]) -> pl.DataFrame:
        marks = pl.col("text").str.extract(rf"^({_LABELS}{_GAP})")
        names = pl.col("label").str.extract_all(r"\S+").list.eval(pl.element().str.strip_prefix(PREFIX))
        rows = super().parse(block, ["text"], ()).with_columns(label=marks)
        rows = rows.with_columns(pl.col("text").str.strip_prefix(pl.col("label")))
        return rows.with_columns(names.list.sort().list.join(" ")).select(columns)

    def edit(self, record: bytes, values: dict[str, str]) -> bytes:
        if re.search(r"[\r\n]", text := values.get("text", "")):
            raise DatalintError(f"{self.name} holds a row to a line, so it cannot hold {text[:60]!r}")
        found = re.fullmatch(_LINE, record.decode())
        assert found
        parts = found.groupdict() | values
        if "label" in values:
            parts["label"] = " ".join(PREFIX + name for name in values["label"].split())
        gap = parts["gap"] or " " * bool(parts["label"])
        return (parts["label"] + gap + parts["text"] + parts["end"]).encode()
