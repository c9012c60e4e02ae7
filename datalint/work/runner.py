"""Where a task runs on each shard, and whether it need run at all."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeVar

from datalint.progress import track

Result = TypeVar("Result")
# What is imported inside functions needs PyArrow, NumPy or Dask, which a plain read of Parquet does without.


class Failure(NamedTuple):
    """A result that says a file could not be read. It is never stored, since the next try may succeed."""

    file: str
    error: str


class Input(Protocol):
    """What a runner needs of a shard."""

    @property
    def names(self) -> Sequence[str]:
        """Its files; none if its data is in this process's memory."""

    @property
    def settings(self) -> object:
        """All that its rows depend on, but for the files' bytes."""

    def stamps(self) -> object:
        """Cheap, and different whenever the bytes are."""

    def digest(self) -> str:
        """Of the bytes."""


Shard = TypeVar("Shard", bound=Input)


class Runner:
    def __init__(self, scheduler: str | None = None, work_dir: str | PathLike[str] | None = None) -> None:
        self.cluster, self.folder = None, None
        if scheduler is not None:
            from datalint.work.cluster import Cluster

            self.cluster = Cluster(scheduler)
        if work_dir is not None:
            from datalint.work.folder import Folder

            self.folder = Folder(Path(work_dir).expanduser())
        self.read: dict[str, set[str]] = {}  # for each pass, the files that the work dir did not spare
        self._digests: dict[str, str | None] = {}

    @property
    def plain(self) -> bool:
        """Nothing is sent or stored."""
        return not (self.cluster or self.folder)

    def name(self, task: object) -> str | None:
        """The task's fingerprint, if its results are sent or stored."""
        if self.plain:
            return None
        from datalint.work.fingerprint import of_task

        return of_task(task)

    def run(
        self, task: Callable[[Shard], Iterable[Result]], name: str | None, shards: Sequence[Shard], doing: str
    ) -> Iterator[tuple[Shard, Iterable[Result]]]:
        """Each shard with its results, in order. A task with no `name` runs here, and is not stored."""
        read = self.read.setdefault(doing, set())
        sent = [shard for shard in shards if name and shard.names]
        results = self._stored(task, sent, self._keys(sent, name), read)
        for shard in shards:
            if name and shard.names:
                yield shard, next(results)
            else:
                read.update(shard.names)
                yield shard, task(shard)
        next(results, None)  # lets go of the cluster

    def _keys(self, shards: Sequence[Input], name: str | None) -> Sequence[str | None]:
        if not (self.folder and shards):
            return [None] * len(shards)
        from datalint.work.fingerprint import fingerprint

        stamps = [fingerprint(shard.stamps()) for shard in shards]
        new = {stamp: shard for stamp, shard in zip(stamps, shards, strict=True) if stamp not in self._digests}
        digests = self._stored(_digest, list(new.values()), [f"digests/{stamp}" for stamp in new], set())
        for stamp, [digest] in zip(new, track(digests, "Hashing shards", len(new)), strict=True):
            self._digests[stamp] = digest if isinstance(digest, str) else None
        return [
            (digest := self._digests[stamp]) and f"shards/{fingerprint(digest, shard.settings)}/{name}"
            for stamp, shard in zip(stamps, shards, strict=True)
        ]

    def _stored(
        self,
        task: Callable[[Shard], Iterable[Any]],
        shards: Sequence[Shard],
        keys: Sequence[str | None],
        read: set[str],
    ) -> Iterator[Iterable[Any]]:
        if not shards:
            return
        from datalint.work.packing import unpack

        folder, work = self.folder, partial(_packed, task)
        each: Callable[..., Iterator[tuple[list[bytes], bool]]] = self.cluster.map if self.cluster else map
        known = [bool(folder and key and folder.has(key)) for key in keys]
        fresh = each(work, [shard for shard, there in zip(shards, known, strict=True) if not there])
        for shard, key, there in zip(shards, keys, known, strict=True):
            packed = folder.get(key) if folder and key and there else None
            if packed is None:
                [(packed, whole)] = each(work, [shard]) if there else [next(fresh)]  # what was there is damaged
                read.update(shard.names)
                if folder and key and whole:
                    folder.put(key, packed)
            yield map(unpack, packed)
        next(fresh, None)


def _packed(task: Callable[[Shard], Iterable[object]], shard: Shard) -> tuple[list[bytes], bool]:
    """The results, and whether none is a Failure."""
    from datalint.work.packing import pack

    results = [(pack(result), isinstance(result, Failure)) for result in task(shard)]
    return [packed for packed, _ in results], not any(failed for _, failed in results)


def _digest(shard: Input) -> list[str | Failure]:
    try:
        return [shard.digest()]
    except OSError as error:  # reading will meet it too, and say which file it is
        return [Failure(shard.names[0], str(error))]
