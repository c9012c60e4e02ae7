"""Results as bytes, to send and to store. Unpacking builds frames, arrays and plain values, and runs no code."""

import json
import sys
from io import BytesIO
from typing import Any
from zipfile import ZipFile

import numpy as np
import polars as pl
import pyarrow as pa


def pack(result: object) -> bytes:
    """A ZIP archive of one JSON outline and the frames and arrays that it refers to."""
    with ZipFile(packed := BytesIO(), "w") as archive:
        archive.writestr("outline", json.dumps(_outline(result, archive)))
    return packed.getvalue()


def unpack(packed: bytes) -> Any:
    with ZipFile(BytesIO(packed)) as archive:
        return _built(json.loads(archive.read("outline")), archive)


def _outline(value: Any, archive: ZipFile) -> Any:
    def member(data: Any) -> str:
        archive.writestr(name := str(len(archive.filelist)), data)
        return name

    match value:
        case np.generic():
            return value.item()
        case None | int() | float() | str():
            return value
        case bytes():
            return ["bytes", member(value)]
        case np.ndarray() if not value.dtype.hasobject:
            flat = np.ascontiguousarray(value).reshape(-1).view(np.uint8)
            return ["array", member(pa.compress(flat, "zstd", asbytes=True)), value.dtype.str, value.shape, len(flat)]
        case pl.DataFrame():  # the oldest level has no string views, which would drag their whole batch along
            ipc = value.rechunk().write_ipc(None, compression="zstd", compat_level=pl.CompatLevel.oldest())
            return ["frame", member(ipc.getvalue())]
        case pl.Series():
            return ["series", _outline(value.to_frame(), archive)]
        case dict():
            return ["dict", _outline(list(value.items()), archive)]
        case list() | tuple():
            items, kind = [_outline(item, archive) for item in value], type(value)
            named = [kind.__module__, kind.__name__] if hasattr(kind, "_fields") else []
            return ["list" if isinstance(value, list) else "tuple", items, *named]
    raise TypeError(f"a {type(value).__name__} cannot be sent or stored")


def _built(outline: Any, archive: ZipFile) -> Any:
    match outline:
        case ["bytes", name]:
            return archive.read(name)
        case ["array", name, dtype, shape, size]:
            return np.frombuffer(pa.decompress(archive.read(name), size, "zstd"), dtype).reshape(shape)
        case ["frame", name]:
            return pl.read_ipc(archive.read(name))
        case ["series", frame]:
            return _built(frame, archive).to_series()
        case ["dict", items]:
            return dict(_built(items, archive))
        case ["list", items]:
            return [_built(item, archive) for item in items]
        case ["tuple", items, *named]:
            kind = vars(sys.modules[named[0]])[named[1]] if named else tuple
            return tuple.__new__(kind, [_built(item, archive) for item in items])  # refuses all but tuples
    return outline
