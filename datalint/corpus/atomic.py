"""Files that appear whole or not at all."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from datalint.errors import DatalintError


@contextmanager
def atomic(path: Path, *, inputs: Iterable[Path] = ()) -> Iterator[Path]:
    """Yield a temporary path with the same suffixes, which becomes `path` if the block succeeds."""
    path = Path(path)
    if path.is_dir():
        raise DatalintError(f"{path} is a folder; name a file to write")
    if path.exists() and any(Path(source).exists() and path.samefile(Path(source)) for source in inputs):
        raise DatalintError(f"{path} is an input and will not be overwritten; choose another output")
    if path.exists() and not path.is_file():
        raise DatalintError(f"{path} is not a regular file; name a file to write")
    target = path.resolve()
    temporary = target.with_name(f".{os.urandom(4).hex()}.{path.name[-100:]}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield temporary
            if target.exists():
                temporary.chmod(target.stat().st_mode)
            with temporary.open("rb+") as written:
                os.fsync(written.fileno())
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)
    except OSError as error:
        raise DatalintError(f"cannot write {path}: {error.strerror or error}") from error
