"""Files that appear whole or not at all."""

import errno
import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from datalint.corpus.remote import Remote
from datalint.corpus.table import blaming
from datalint.errors import DatalintError


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a temporary path with the same suffixes, which becomes `path` if the block succeeds."""
    with together([Path(path)]) as [temporary], writing(path, temporary):
        yield temporary


@contextmanager
def together(paths: Sequence[Path], *, inputs: Iterable[Path] = ()) -> Iterator[list[Path]]:
    """`atomic` for several files: all appear, or none does and no new folder stays."""
    require_replaceable(paths, inputs)
    moves = [(_temporary(path), path.resolve()) for path in paths]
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


def require_replaceable(paths: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Each path must be new or a regular file, and none of the inputs under any name."""
    read = {_identity(path) for path in inputs if not isinstance(path, Remote)}
    for path in paths:
        with blaming(str(path), "write"):
            if _identity(path) in read:
                raise DatalintError(f"{path} is an input and will not be overwritten; choose another output")
            if path.exists() and not path.is_file():
                what = "a folder, not a regular file" if path.is_dir() else "not a regular file"
                raise DatalintError(f"{path} is {what}; name a file to write")


def _identity(path: Path) -> object:
    """Equal for two names of one file, links included."""
    return ((status := path.stat()).st_dev, status.st_ino) if path.exists() else path.resolve()


def _temporary(path: Path) -> Path:
    return path.resolve().with_name(f".{os.urandom(4).hex()}.{path.name[-60:]}")


def _publish(moves: Sequence[tuple[Path, Path]]) -> None:
    try:
        for temporary, target in moves:
            with blaming(str(target), "write"):
                temporary.replace(target)
    except KeyboardInterrupt:  # too late to stop: a folder that lacks some of its shards would look complete
        _publish([move for move in moves if move[0].exists()])
        raise
