"""Which reader a file needs. Its first bytes count for more than its name."""

import re
from collections.abc import Collection
from pathlib import Path

from datalint.corpus.columnar import ArrowFile, Parquet, RemoteParquet
from datalint.corpus.remote import Remote
from datalint.corpus.table import Table
from datalint.errors import DatalintError

SUFFIXES = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".json": "json",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".parquet": "parquet",
    ".pq": "parquet",
    ".arrow": "arrow",
    ".arrows": "arrow",
    ".feather": "arrow",
    ".ipc": "arrow",
    ".txt": "text",
}
BINARY = ("parquet", "arrow")
COMPRESSION_SUFFIXES = {".gz": "gzip", ".gzip": "gzip", ".zst": "zstd", ".zstd": "zstd", ".bz2": "bz2"}


def named(path: Path) -> tuple[str | None, str | None]:
    """The format and compression that a file's name promises."""
    compression = COMPRESSION_SUFFIXES.get(path.suffix.lower())
    return SUFFIXES.get((Path(path.stem) if compression else path).suffix.lower()), compression


def open_file(name: str, path: Path, wanted: Collection[str], prose: bool = False) -> Table:
    with path.open("rb") as file:
        magic = file.read(512)
    if re.match(rb"PAR1[\x00-\x1f]", magic):
        return (RemoteParquet if isinstance(path, Remote) else Parquet)(name, path)
    if magic.startswith((b"ARROW1\0", b"\xff\xff\xff\xff")):
        return ArrowFile(name, path, magic)
    if magic.startswith(b"version https://git-lfs"):
        raise DatalintError(f"{name} is a Git LFS pointer, not the data; run `git lfs pull`")
    from datalint.corpus.text_formats import open_text  # it needs NumPy, which the others do not

    return open_text(name, path, magic, named(path)[0], wanted, prose)
