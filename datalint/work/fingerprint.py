"""Names for tasks and their inputs, which change whenever a result could."""

import hashlib
import pickle
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import polars as pl


def fingerprint(*values: object) -> str:
    """A digest of everything that the values hold. Pickle only walks them: nothing is kept or loaded."""
    digest = hashlib.sha256()
    walker = _Walker(SimpleNamespace(write=digest.update), protocol=5)
    walker.fast = True  # equal values must not differ by which of their parts are one object
    walker.dump(values)
    return digest.hexdigest()[:32]


def of_task(task: object) -> str | None:
    """None for a lambda or a closure, which may share state with its caller."""
    with suppress(pickle.PicklingError, AttributeError, TypeError):
        return fingerprint(of_code(), task)
    return None


@cache
def of_code() -> str:
    """Polars' hashes differ between its versions, and any line of ours may change a count."""
    sources = [path.read_bytes() for path in sorted(Path(__file__).parent.parent.rglob("*.py"))]
    return fingerprint(sys.version_info[:2], pl.__version__, np.__version__, sources)


class _Walker(pickle.Pickler):
    def persistent_id(self, value: Any) -> Any:
        if isinstance(value, pl.Series | pl.DataFrame):
            frame = pl.DataFrame(value)
            return str(frame.schema), frame.hash_rows().to_numpy().tobytes() if frame.width else b""
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            return str(value.dtype), value.shape, hashlib.sha256(np.ascontiguousarray(value).data).digest()
        return sorted(map(fingerprint, value)) if isinstance(value, set | frozenset) else None
