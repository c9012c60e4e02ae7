"""Files that appear whole or not at all."""

import errno
import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from datalint.corpus.table import blaming
from datalint.errors import DatalintError


@contextmanager
def atomic(path: Path, *, inputs: Iterable[Path] = ()) -> Iterator[Path]:
    """Yield a temporary path with the same suffixes, which becomes `path` if the block succeeds."""
    with together([Path(path)], inputs=inputs) as [temporary], writing(path, temporary):
        yield temporary


@contextmanager
def together(paths: Sequence[Path], *, inputs: Iterable[Path] = ()) -> Iterator[list[Path]]:
    """`atomic` for several files: all appear, or none does and no new folder stays."""
    read = {_identity(Path(path)) for path in inputs} - {None}
    moves = [_planned(path, read) for path in paths]
    new = {folder for _, target in moves for folder in target.parents if not os.path.lexists(folder)}
    try:
        for path, (_, target) in zip(paths, moves, strict=True):
            with blaming(str(path), "write"):
                target.parent.mkdir(parents=True, exist_ok=True)
        yield [temporary for temporary, _ in moves]
        for path, (temporary, target) in zip(paths, moves, strict=True):
            with blaming(str(path), "write"), temporary.open("rb+") as written:
                os.fsync(written.fileno())
                if target.exists():
                    temporary.chmod(target.stat().st_mode)
        _publish(moves)
    except BaseException:
        for temporary, _ in moves:
            with suppress(OSError):
                temporary.unlink()
        for folder in sorted(new, reverse=True):
            with suppress(OSError):
                folder.rmdir()
        raise


@contextmanager
def writing(path: Path, temporary: Path) -> Iterator[None]:
    """What goes wrong inside is an error in writing `path`."""
    with blaming(str(path), "write"):
        try:
            yield
        except Exception as error:  # Polars may call a full disk a "transport error"
            if not isinstance(error, DatalintError | OSError) and not shutil.disk_usage(temporary.parent).free:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)) from error
            raise


def _planned(path: Path, read: set[object]) -> tuple[Path, Path]:
    """The temporary file, and the one that it replaces."""
    with blaming(str(path), "write"):
        if path.is_dir():
            raise DatalintError(f"{path} is a folder; name a file to write")
        if _identity(path) in read:
            raise DatalintError(f"{path} is an input and will not be overwritten; choose another output")
        if path.exists() and not path.is_file():
            raise DatalintError(f"{path} is not a regular file; name a file to write")
        target = path.resolve()
    return target.with_name(f".{os.urandom(4).hex()}.{path.name[-60:]}"), target


def _identity(path: Path) -> object:
    return ((status := path.stat()).st_dev, status.st_ino) if path.exists() else None


def _publish(moves: Sequence[tuple[Path, Path]]) -> None:
    try:
        for temporary, target in moves:
            with blaming(str(target), "write"):
                temporary.replace(target)
    except KeyboardInterrupt:  # too late to stop: a folder that lacks some of its shards would look complete
        _publish([move for move in moves if move[0].exists()])
        raise
