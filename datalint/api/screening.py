"""Runs a guard over files, and writes what was asked for. A bad path is refused before the guard is calibrated."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike, fspath
from pathlib import Path
from typing import Self

import polars as pl

from datalint.api.guard import Guard, load_inputs
from datalint.api.poison import destinations
from datalint.audit.outputs import table_path, vet, write_table
from datalint.corpus import Corpus, write
from datalint.poisoners.recipes import files
from datalint.render.guard import SHOWN_LENGTH, Screening


@dataclass(frozen=True)
class Job:
    corpus: Corpus | None
    rows: Path | None
    scores: Path | None
    out: Path | None
    save: Path | None

    @classmethod
    def vetted(
        cls,
        paths: Sequence[str] | None,
        text: Sequence[str] | None,
        also_read: Sequence[str | PathLike[str] | None],
        *,
        rows: Path | None,
        scores: Path | None,
        out: str | None,
        save: Path | None,
    ) -> Self:
        rows, scores, save = table_path(rows), table_path(scores), save and save.expanduser()
        corpus = load_inputs(paths, text) if paths else None
        kept, outputs = destinations(corpus, out) if corpus and out is not None else (None, [])
        read = files(str(Path(fspath(name)).expanduser()) for name in also_read if name)
        vet([*outputs, *filter(None, (rows, scores, save))], [*read, *(corpus.paths if corpus else ())])
        return cls(corpus, rows, scores, kept, save)

    def run(self, guard: Guard) -> Screening:
        written = [path for path in (self.save, self.rows, self.scores) if path]
        if self.save:
            guard.save(self.save)
        if not (corpus := self.corpus):
            nothing = pl.DataFrame(schema={"score": pl.Float64, "rule": pl.String})
            return Screening(repr(guard), guard.frr, 0, [], nothing, guard.notes, written)
        parts, scored = [], []
        text = pl.concat_str(corpus.fields, separator=" | ", ignore_nulls=True).str.head(SHOWN_LENGTH + 1) + ""
        for batch in guard.batches(corpus):
            parts.append(batch.filter("rejected").with_columns(text=text).drop(*corpus.fields, "rejected"))
            if self.scores:
                scored.append(batch.select("file", "row", rule=pl.lit(guard.method), score="score"))
        rejected = pl.concat(parts)
        if self.rows:
            write_table(rejected.drop("text").insert_column(4, pl.lit("error").alias("severity")), self.rows, corpus)
        if self.scores:
            write_table(pl.concat(scored), self.scores, corpus)
        if self.out:
            written += _write_kept(corpus, rejected, self.out)
        return Screening(repr(guard), guard.frr, corpus.rows, corpus.sources, rejected, guard.notes, written)


def _write_kept(corpus: Corpus, rejected: pl.DataFrame, out: Path) -> list[Path]:
    if "repaired" not in rejected.columns:
        return write(corpus, out, drop=rejected)
    repaired = pl.col("repaired")
    texts = [repaired] if len(corpus.fields) == 1 else [repaired.list.first(), repaired.list.last()]
    edits = rejected.drop_nulls("repaired").select("file", "row", **dict(zip(corpus.fields, texts, strict=True)))
    return write(corpus, out, drop=rejected.filter(repaired.is_null()), edits=edits)
