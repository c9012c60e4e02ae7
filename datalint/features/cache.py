"""Results of slow models, kept on disk by the text that they came from and the model that made them."""

import hashlib
import os
import tempfile
import uuid
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import polars as pl

from datalint.progress import listener, track

VERSION = 1
CHUNK_ROWS = 4096  # the most work that an interruption can lose


def cached(texts: pl.Series, maker: str, compute: Callable[[list[str]], pl.Series], doing: str) -> pl.Series:
    """`compute` of each text, run once per distinct text that `maker` has not met before.

    `maker` must name everything, other than the text, on which the result depends.
    """
    folder = cache_folder() / f"v{VERSION}" / _digest(maker).hex()
    distinct = texts.unique().to_frame("text")
    distinct = distinct.with_columns(key=pl.Series(map(_digest, distinct["text"]), dtype=pl.Binary))
    parts = list(_stored(folder, distinct["key"]))
    missing = distinct.join(pl.concat(parts).select("key"), on="key", how="anti") if parts else distinct
    chunks = missing.sort(pl.col("text").str.len_bytes(), "text").iter_slices(CHUNK_ROWS)
    for chunk in track(chunks, doing, missing.height, len):
        silenced = listener.set(lambda *_: None)
        try:
            parts.append(chunk.select("key", value=compute(chunk["text"].to_list())))
        finally:
            listener.reset(silenced)
        _store(folder, parts[-1])
    if not parts:
        return pl.Series("value")
    values = distinct.join(pl.concat(parts).unique("key"), on="key")
    return texts.to_frame("text").join(values, on="text", how="left", maintain_order="left")["value"]


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "datalint"


def _digest(text: str) -> bytes:
    return hashlib.blake2b(text.encode(), digest_size=16).digest()


def _stored(folder: Path, keys: pl.Series) -> Iterator[pl.DataFrame]:
    for path in sorted(folder.glob("*.parquet")):
        with suppress(OSError, pl.exceptions.PolarsError):  # what a damaged file held is computed again
            yield pl.scan_parquet(path, glob=False).filter(pl.col("key").is_in(keys.implode())).collect()


def _store(folder: Path, part: pl.DataFrame) -> None:
    with suppress(OSError):  # a read-only or full disk costs time on the next run, and nothing else
        folder.mkdir(0o700, parents=True, exist_ok=True)  # parses hold the text
        with tempfile.TemporaryDirectory(dir=folder) as work:
            part.write_parquet(Path(work) / "part")
            (Path(work) / "part").replace(folder / f"{uuid.uuid4().hex}.parquet")
