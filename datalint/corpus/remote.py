"""Files in an object store, behind as much of `Path` as reading needs."""

import hashlib
import io
import os
import re
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

from datalint.errors import DatalintError

SCHEMES = ("s3", "gs", "gcs", "abfs", "abfss", "hdfs")
_Concrete = Path if TYPE_CHECKING else type(Path())


def is_url(name: object) -> bool:
    """Also once `Path` has made one slash of the two."""
    return re.match(rf"\w\w+://|({'|'.join(SCHEMES)}):/", str(name)) is not None


class Remote(_Concrete):  # type: ignore[valid-type, misc]
    """`s3://bucket/key` is held as `/s3:/bucket/key`, so that its name, parents and relative paths work as usual."""

    @classmethod
    def of(cls, url: str) -> "Remote":
        scheme, rest = re.split(r":/+", url, maxsplit=1)
        if "?" in rest or re.match(r"[^/]*:[^/]*@", rest):  # the name is printed, so it must hold no secret
            raise DatalintError(f"{scheme}:// URLs take no keys or options; set them in the environment")
        if scheme not in SCHEMES or not rest:
            raise DatalintError(
                f"{url} is not in an object store ({', '.join(SCHEMES)}); download it and pass its path"
            )
        return cls(f"/{scheme}:/{rest}")

    @property
    def url(self) -> str:
        return f"{self.parts[1]}//{'/'.join(self.parts[2:])}"

    def native(self) -> Any:
        system, key = self._located()
        return system.open_input_file(key)

    def open(self, mode: str = "rb", buffering: int = -1, *_: Any, **__: Any) -> Any:
        return io.BufferedReader(self.native(), max(buffering, io.DEFAULT_BUFFER_SIZE))

    def stat(self, **_: Any) -> Any:
        """The store's tag for the content stands in for the time, which it keeps only to the second."""
        with self.native() as file:
            etag = file.metadata().get("ETag")
            tag = int.from_bytes(hashlib.sha256(etag).digest()[:8]) if etag else self._info().mtime_ns
            return SimpleNamespace(st_size=file.size(), st_mtime_ns=tag, st_ctime_ns=0, st_ino=0)

    def exists(self, **_: Any) -> bool:
        return bool(self._info().type.name != "NotFound")

    def is_file(self, **_: Any) -> bool:
        return bool(self._info().is_file)

    def files(self) -> list["Remote"]:
        """Every file below this prefix."""
        from pyarrow.fs import FileSelector

        system, key = self._located()
        entries = system.get_file_info(FileSelector(key, allow_not_found=True, recursive=True))
        return [self / entry.path.removeprefix(key).lstrip("/") for entry in entries if entry.is_file]

    def _info(self) -> Any:
        system, key = self._located()
        return system.get_file_info(key)

    def _located(self) -> tuple[Any, str]:
        _, scheme, bucket, *key = self.parts
        endpoint = os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL")
        region = os.environ.get("AWS_REGION") or os.environ.get("AWS_DEFAULT_REGION")
        system, root = _store(scheme, bucket, endpoint, region)
        return system, "/".join([root.rstrip("/"), *key])


@cache
def _store(scheme: str, bucket: str, endpoint: str | None, region: str | None) -> tuple[Any, str]:
    from pyarrow import fs

    if scheme == "s3:" and endpoint:  # `from_uri` would ask Amazon where the bucket is
        return fs.S3FileSystem(endpoint_override=endpoint, region=region or "us-east-1"), bucket
    system, root = fs.FileSystem.from_uri(f"{scheme}//{bucket}/")
    return system, root


def native(path: Path) -> Any:
    """The file, opened by PyArrow."""
    import pyarrow as pa

    return path.native() if isinstance(path, Remote) else pa.OSFile(str(path))
