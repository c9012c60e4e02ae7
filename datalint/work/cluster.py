"""`map` on a Dask cluster."""

import pickle
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from time import sleep
from typing import Any, TypeVar

import pyarrow as pa

from datalint.errors import DatalintError
from datalint.progress import listener
from datalint.work.fingerprint import of_code
from datalint.work.threads import ahead

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Cluster:
    address: str

    def connect(self) -> Any:
        try:
            from distributed import Client
        except ImportError as error:
            raise DatalintError("--scheduler needs Dask; install datalint with the [cluster] extra") from error
        try:
            return Client(self.address, set_as_default=False)  # type: ignore[no-untyped-call]
        except (OSError, ValueError, RuntimeError) as error:
            raise DatalintError(f"cannot reach a Dask scheduler at {self.address}: {error}") from error

    def map(self, work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
        """In order. Dask gives what a lost worker had to the others."""
        if not items:
            return
        with self.connect() as client:
            while not (slots := sum(client.nthreads().values())):
                listener.get()("Waiting for a worker", 0, None)
                sleep(0.5)
            # As a task, and not scattered: the scheduler can then make it again if the workers that hold it die.
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                shared = client.submit(_same, _Sealed(work), pure=False)
            futures = (client.submit(_call, shared, _Sealed(item), pure=False) for item in items)
            for future in ahead(futures, 2 * slots + 2):
                try:
                    yield future.result()
                except DatalintError:
                    raise
                except Exception as error:
                    raise DatalintError(f"the cluster at {self.address} failed: {error!r}") from error


class _Sealed:
    """Dask looks inside lists, tuples and dataclasses for tasks of its own, but not inside this."""

    def __init__(self, value: Any) -> None:
        self.value, self.code = value, of_code()

    def __getstate__(self) -> tuple[str, int, bytes]:
        """In one piece. Dask sends arrays apart and leaves them unaligned, and NumPy copies those at each `take`."""
        whole = pickle.dumps(self.value, protocol=5)
        return self.code, len(whole), pa.compress(whole, "zstd", asbytes=True)

    def __setstate__(self, state: tuple[str, int, bytes]) -> None:
        self.code, size, packed = state
        self.value = pickle.loads(pa.decompress(packed, size, "zstd")) if self.code == of_code() else None


def _call(work: _Sealed, item: _Sealed) -> Any:
    if item.code != of_code():
        raise DatalintError(
            "a worker has another version of datalint, Python, Polars or NumPy; install the same on all"
        )
    return work.value(item.value)


def _same(value: _Sealed) -> _Sealed:
    return value
