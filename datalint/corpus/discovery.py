"""From what the user passed to a list of tables."""

import glob
import os
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from types import GeneratorType
from typing import Any

import polars as pl

from datalint.corpus.columnar import Arrow, Frame
from datalint.corpus.formats import named, open_file
from datalint.corpus.json_values import as_column
from datalint.corpus.remote import Remote, is_url
from datalint.corpus.table import Broken, Table, blaming
from datalint.errors import DatalintError

REQUESTS = 16  # at once, to an object store
PROSE_FILES = 10  # for each .txt file that looks like something else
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
    found, seen = Found(), set[object]()
    items = as_items(data)
    for place, item in enumerate(items):
        if not isinstance(item, str | os.PathLike):
            name = f"<data:{place}>" if len(items) > 1 else "<data>"
            with blaming(name):
                found.tables += _frames(name, item)
            continue
        if is_url(os.fspath(item)):
            paths = [path for path in _listed(Remote.of(os.fspath(item)), found) if path not in seen]
            seen.update(paths)
            with ThreadPoolExecutor(REQUESTS) as pool:
                found.tables += pool.map(lambda path: _opened(path.url, path, wanted), paths)
            continue
        with blaming(os.fspath(item)):
            names = _expand(os.fspath(item), found)
        for name in names:
            with blaming(name):
                path = located(name).absolute()
                if path.exists() and not path.is_file():
                    raise DatalintError(f"{name} is not a regular file; save the data to one, as it is read many times")
                if (entry := (path.parent.stat().st_ino, path.lstat().st_ino, path.name)) not in seen:
                    seen.add(entry)
                    found.tables.append(_opened(name, path, wanted))
    if not found.tables:
        raise DatalintError("no data was given")
    found.tables = _as_documents(found.tables)
    return found


def as_items(data: Any) -> list[Any]:
    """The paths and tables that the user passed."""
    data = list(data) if isinstance(data, GeneratorType | map) else data
    return list(data) if isinstance(data, list | tuple) and not _is_records(data) else [data]


def data_files(folder: str) -> list[str]:
    """Those that a check of a local folder would read."""
    with blaming(folder):
        return list(_walk(folder, Found(), set()))


def _as_documents(tables: list[Table]) -> list[Table]:
    """Among many .txt files of prose, one that opens like a table or like JSON is a document too."""
    texts = {table: table.path for table in tables if table.path and named(table.path)[0] == "text"}
    odd = {table: path for table, path in texts.items() if table.format != "text"}
    if len(odd) * PROSE_FILES > len(texts) - len(odd):
        return tables
    return [_opened(table.name, odd[table], (), prose=True) if table in odd else table for table in tables]


def located(name: str | Path) -> Path:
    if is_url(name):
        return Remote.of(str(name))
    return Path(os.path.expanduser(name))  # noqa: PTH111  pathlib raises for a file whose name starts with a tilde


def _opened(name: str, path: Path, wanted: Collection[str], prose: bool = False) -> Table:
    try:
        with blaming(name):
            return open_file(name, path, wanted, prose)
    except DatalintError as error:
        return Broken(name, path, str(error))


def _listed(top: Remote, found: Found) -> list[Remote]:
    """The data files that a URL names: one, those below a prefix, or those that match a pattern with stars."""
    with blaming(top.url):
        if "*" not in top.url and top.is_file():
            return [top]
        folder = next(path for path in (top, *top.parents) if "*" not in str(path))
        if len(folder.parts) < 3:
            raise DatalintError(f"{top.url}: name the bucket in full")
        every = set(folder.files())
    stars = re.escape(str(top)).replace(r"\*\*/", "(.*/)?").replace(r"\*", "[^/]*")
    found.folders += [top] * (folder == top)
    paths = []
    for path in sorted((path for path in every if re.match(f"{stars}(/|$)", str(path))), key=lambda p: _natural(p.url)):
        between = path.relative_to(folder).parts[:-1]
        if any(_is_not_data(name, True) for name in between) or _is_skipped(path, False, every.__contains__):
            found.skipped.append(path.url)
        else:
            paths.append(path)
    if not paths:
        raise DatalintError(f"{top.url} holds no data files" if every else f"{top.url}: no such file or folder")
    return paths


def _expand(name: str, found: Found) -> list[str]:
    path = located(name)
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
        if _is_skipped(path, is_folder := path.is_dir(), Path.exists):
            found.skipped.append(name)
        else:
            yield from _walk(name, found, above) if is_folder else [name]


def _is_skipped(path: Path, is_folder: bool, exists: Callable[[Path], bool]) -> bool:
    bookkeeping = re.fullmatch(r"state\.json|cache-\w+\.arrow", path.name) and exists(path.with_name(SIDECARS[0]))
    return bool(bookkeeping) or _is_not_data(path.name, is_folder)


def _is_not_data(name: str, is_folder: bool) -> bool:
    return bool(_NOT_DATA.fullmatch(name)) and (not is_folder or name.startswith((".", "__")))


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
