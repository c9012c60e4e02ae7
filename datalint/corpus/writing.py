"""The input again, without some rows and with others changed."""

from pathlib import Path

import polars as pl

from datalint.corpus.atomic import atomic
from datalint.corpus.loading import Corpus


def rebuild(corpus: Corpus, *, drop: pl.DataFrame | None = None, edits: pl.DataFrame | None = None) -> pl.DataFrame:
    frames = []
    for source in corpus.sources:
        frame = source.frame.with_row_index("_row")
        if edits is not None:
            mine = edits.filter(file=source.name)
            for field, column in [*zip(corpus.fields, source.text, strict=True), ("label", source.label)]:
                if column and field in mine.columns:
                    new = mine.drop_nulls(field)
                    values = frame[column].clone().scatter(new["row"], new[field].cast(frame.schema[column]))
                    frame = frame.with_columns(values)
        if drop is not None:
            frame = frame.filter(~pl.col("_row").is_in(drop.filter(file=source.name)["row"].to_list()))
        frames.append(frame.drop("_row"))
    return pl.concat(frames)


def write(
    corpus: Corpus, out: Path, *, drop: pl.DataFrame | None = None, edits: pl.DataFrame | None = None
) -> list[Path]:
    frame = rebuild(corpus, drop=drop, edits=edits)
    with atomic(out, inputs=[source.path for source in corpus.sources if source.path]) as temporary:
        if out.suffix == ".parquet":
            frame.write_parquet(temporary)
        elif out.suffix == ".jsonl":
            frame.write_ndjson(temporary)
        else:
            frame.write_csv(temporary, separator="\t" if out.suffix == ".tsv" else ",")
    return [out]
