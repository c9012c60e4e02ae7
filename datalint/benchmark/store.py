"""The finished parts of a sweep, kept on disk under a digest of all that they depend on."""

import hashlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path

import polars as pl

from datalint.corpus import atomic
from datalint.errors import DatalintError

VERSION = 1


@dataclass(frozen=True)
class Store:
    folder: Path | None  # None keeps nothing

    def get(self, key: tuple[object, ...]) -> pl.DataFrame | None:
        if self.folder:
            with suppress(OSError, pl.exceptions.PolarsError):  # what a damaged file held is computed again
                return pl.read_parquet(self._path(self.folder, key), glob=False)
        return None

    def put(self, key: tuple[object, ...], value: pl.DataFrame) -> pl.DataFrame:
        if self.folder:
            # A read-only or full disk costs time on the next run, and nothing else.
            with suppress(DatalintError), atomic(self._path(self.folder, key)) as temporary:
                value.write_parquet(temporary)
        return value

    def once(self, key: tuple[object, ...], compute: Callable[[], pl.DataFrame]) -> pl.DataFrame:
        known = self.get(key)
        return self.put(key, compute()) if known is None else known

    @staticmethod
    def _path(folder: Path, key: tuple[object, ...]) -> Path:
        return (
            folder
            / f"v{VERSION}"
            / f"{key[0]}-{hashlib.sha256(repr((_code(), key)).encode()).hexdigest()[:32]}.parquet"
        )


def contents(table: pl.DataFrame | None) -> str | None:
    if table is None:
        return None
    return hashlib.sha256(table.hash_rows().to_numpy().tobytes() + pl.__version__.encode()).hexdigest()


def stamps(files: Iterable[Path]) -> list[tuple[str, int, int]]:
    return [(str(file.resolve()), file.stat().st_size, file.stat().st_mtime_ns) for file in files]


@cache
def _code() -> str:
    """datalint's own source, since an install from a git URL can change while its version does not."""
    [package] = import_module("datalint").__path__
    return hashlib.sha256(b"".join(file.read_bytes() for file in sorted(Path(package).rglob("*.py")))).hexdigest()
