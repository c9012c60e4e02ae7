"""From what the user passed to a list of tables."""

import glob
import os
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from types import GeneratorType
from typing import Any

import polars as pl

from datalint.corpus.columnar import Arrow, Frame
from datalint.corpus.formats import open_file
from datalint.corpus.json_values import as_column
from datalint.corpus.table import Table, blaming
from datalint.errors import DatalintError

# Hugging Face needs these beside its Arrow files.
SIDECARS = ("dataset_info.json", "dataset_dict.json", "state.json")
_NOT_DATA = re.compile(
    r"\..*|_SUCCESS|_(common_)?metadata|__MACOSX|__pycache__|~\$.*|Makefile|Thumbs\.db|desktop\.ini|requirements\.txt"
    r"|(readme([-_]\w+)?|licen[cs]e|copying|notice|changelog|citation)(\.txt)?"
    r"|dataset_(infos?|dict)\.json|dataset-metadata\.json|(md5|sha\d+)sums|sample_?submission\.csv"
    r"|.*\.(md|rst|py|pyc|ipynb|sh|ya?ml|toml|cfg|ini|lock|log|truth|crc|md5|sha256|bib|cff|pdf|png|jpe?g|gif|svg)",
    re.IGNORECASE,
)


@dataclass
class Found:
    tables: list[Table] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)  # in a folder or glob, and plainly not data
    folders: list[Path] = field(default_factory=list)


def discover(data: Any, wanted: Collection[str]) -> Found:
    """`wanted` holds the column names that the user gave, which help to find a header."""
    found, seen = Found(), set()
    data = list(data) if isinstance(data, GeneratorType | map) else data
    items = data if isinstance(data, list | tuple) and not _is_records(data) else [data]
    for place, item in enumerate(items):
        if not isinstance(item, str | os.PathLike):
            name = f"<data:{place}>" if len(items) > 1 else "<data>"
            with blaming(name):
                found.tables += _frames(name, item)
            continue
        with blaming(os.fspath(item)):
            names = _expand(os.fspath(item), found)
        for name in names:
            with blaming(name):
                path = located(name).absolute()
                if not path.is_file():
                    path.stat()
                    raise DatalintError(f"{name} is not a regular file; save the data to one, as it is read many times")
                if (entry := (path.parent.stat().st_ino, path.lstat().st_ino, path.name)) not in seen:
                    seen.add(entry)
                    found.tables.append(open_file(name, path, wanted))
    if not found.tables:
        raise DatalintError("no data was given")
    return found


def located(name: str | Path) -> Path:
    return Path(os.path.expanduser(name))  # noqa: PTH111  pathlib raises for a file whose name starts with a tilde


def _expand(name: str, found: Found) -> list[str]:
    path = located(name)
    if re.match(r"\w\w+://", name):
        raise DatalintError(f"{name} is a URL; download the data and pass its path")
    if name and path.is_dir():
        found.folders.append(path.absolute())
        names = list(_walk(name, found, set()))
    elif name and (path.exists() or path.is_symlink()):
        return [name]
    elif matches := sorted(glob.glob(str(path), recursive=True), key=_natural):  # noqa: PTH207
        names = list(dict.fromkeys(_entries(matches, found, set())))
    else:
        raise DatalintError(f"{name[:300]}: no such file or folder")
    if not names:
        raise DatalintError(f"{name} holds no data files")
    return names


def _walk(folder: str, found: Found, above: set[Path]) -> Iterator[str]:
    path = located(folder)
    if (real := path.resolve()) not in above:
        names = sorted((str(Path(folder) / entry.name) for entry in path.iterdir()), key=_natural)
        yield from _entries(names, found, above | {real})


def _entries(names: list[str], found: Found, above: set[Path]) -> Iterator[str]:
    for name in names:
        path = located(name)
        bookkeeping = re.fullmatch(r"state\.json|cache-\w+\.arrow", path.name) and path.with_name(SIDECARS[0]).exists()
        is_folder = path.is_dir()
        if bookkeeping or (_NOT_DATA.fullmatch(path.name) and (not is_folder or path.name.startswith((".", "__")))):
            found.skipped.append(name)
        else:
            yield from _walk(name, found, above) if is_folder else [name]


def _natural(name: str) -> list[str]:
    """Sorts `part-2` before `part-10`."""
    return [re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), name), name]


def _is_records(data: Any) -> bool:
    return isinstance(data, list | tuple) and bool(data) and type(data[0]) is dict


def _frames(name: str, data: Any) -> list[Table]:
    """Other libraries' types are told by name, so that none need be imported or installed."""
    kinds = {f"{kind.__module__.partition('.')[0]}.{kind.__name__}" for kind in type(data).__mro__}
    if isinstance(data, pl.DataFrame | pl.LazyFrame | pl.Series):
        frame = data.rename(data.name or "text").to_frame() if isinstance(data, pl.Series) else data
        return [Frame(name, frame.collect() if isinstance(frame, pl.LazyFrame) else frame.clone())]
    if "datasets.DatasetDict" in kinds:
        return [table for split, part in data.items() for table in _frames(f"{name[:-1]}:{split}>", part)]
    if "datasets.Dataset" in kinds:
        view = data.with_format("arrow")
        return [Arrow(name, data.features.arrow_schema, lambda: (t.combine_chunks() for t in view.iter(10_000)))]
    if kinds & {"datasets.IterableDataset", "datasets.IterableDatasetDict"}:
        raise DatalintError(
            "a streaming dataset cannot be read many times; pass its files, or load it without streaming"
        )
    if kinds & {"pandas.DataFrame", "pandas.Series"}:
        frame = data.to_frame(data.name or "text") if "pandas.Series" in kinds else data
        frame = _with_index(frame)
        if len(set(map(str, frame.columns))) < len(frame.columns):
            raise DatalintError(f"{name}: two columns have the same name")
        return [Frame(name, pl.DataFrame([_pandas_column(str(key), column) for key, column in frame.items()]))]
    if hasattr(data, "__arrow_c_stream__") or "pyarrow.Dataset" in kinds:
        import pyarrow as pa

        table = data.to_table() if "pyarrow.Dataset" in kinds else pa.table(data)
        return [Arrow(name, table.schema, lambda: [table])]
    if _is_records(data) and all(isinstance(record, Mapping) for record in data):
        data = {key: [row.get(key) for row in data] for key in dict.fromkeys(key for row in data for key in row)}
    if isinstance(data, Mapping) and all(isinstance(values, list | tuple) for values in data.values()):
        return [Frame(name, pl.DataFrame([as_column(str(key), values, True) for key, values in data.items()]))]
    raise DatalintError(
        f"cannot read a {type(data).__name__}; pass a path, or a Polars, Arrow, pandas or Hugging Face table"
    )


def _with_index(frame: Any) -> Any:
    """A pandas index is data, unless it only numbers the rows or repeats a column."""
    index = frame.index
    numbering = index.names == [None] and index.dtype.kind in "iu"
    levels = [level for level, name in enumerate(index.names) if not (numbering or name in frame.columns)]
    return frame.reset_index(levels) if levels else frame


def _pandas_column(name: str, column: Any) -> pl.Series:
    import pyarrow as pa

    # Arrow would make pandas.cut's bins structs, and periods bare numbers.
    if getattr(column.dtype, "categories", column).dtype.name.startswith(("interval", "period")):
        column = column.astype(str).where(column.notna())
    try:
        return pl.Series(name, pa.array(column, from_pandas=True))
    except (pa.ArrowException, OverflowError, UnicodeError):
        return as_column(name, column.astype(object).where(column.notna(), None).tolist(), typed=True)
