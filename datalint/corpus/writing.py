"""The input again, without some rows and with others changed."""

import os
from pathlib import Path

import polars as pl

from datalint.corpus import partitions
from datalint.corpus.atomic import together, writing
from datalint.corpus.columnar import Arrow
from datalint.corpus.discovery import SIDECARS, located
from datalint.corpus.exchanges import SIDES, new_values
from datalint.corpus.formats import BINARY, SUFFIXES, named
from datalint.corpus.loading import Corpus, listed
from datalint.corpus.remote import is_url
from datalint.corpus.source import Source
from datalint.corpus.streams import compressed
from datalint.corpus.table import Changes, Table, blaming, with_values
from datalint.errors import DatalintError
from datalint.progress import track


def rebuild(corpus: Corpus, *, drop: pl.DataFrame | None = None, edits: pl.DataFrame | None = None) -> pl.DataFrame:
    """What `write` would write, as one frame with the user's own columns and types."""
    frames = [_rebuilt(source, changes) for source, changes in _changes(corpus, drop, edits).items() if source.rows]
    with blaming("the sources", "combine"):
        return pl.concat(frames, how="diagonal_relaxed")


def write(
    corpus: Corpus, out: Path, *, drop: pl.DataFrame | None = None, edits: pl.DataFrame | None = None
) -> list[Path]:
    """Write the input without the rows in `drop` (file, row), and with the new values in `edits`.

    `edits` has file, row and any of these columns, where null means unchanged. For labelled and plain text: text_0...
    and label. For the kinds with turns: prompt, response and rejected, which replace the texts that `exchanges` gives
    under those names; and swap, which, if true, then exchanges the chosen and the rejected.

    Several files go into the folder `out`. None appears until all are complete.
    """
    require_local(out)
    out = located(out)
    places = targets(corpus, out)
    changes = _changes(corpus, drop, edits)
    sidecars = _sidecars(corpus, out) if corpus.folders and out not in places.values() else {}
    with together([*places.values(), *sidecars.values()], inputs=[*corpus.paths, *sidecars]) as staged:
        temporaries = dict(zip(places, staged, strict=False))
        for source in track(corpus.sources, "Writing", corpus.rows, lambda source: source.rows):
            for file in source.table.files:
                with writing(places[file], temporaries[file]):
                    file.check_unchanged()
                    format, compression = _route(file, places[file])
                    if format is None:
                        file.copy(temporaries[file], changes[source], compression)
                    elif format == "parquet" and isinstance(file, Arrow):
                        file.write_parquet(temporaries[file], changes[source])
                    else:
                        _convert(_rebuilt(source, changes[source]), format, temporaries[file], compression)
        for (sidecar, target), temporary in zip(sidecars.items(), staged[len(places) :], strict=True):
            with writing(target, temporary), sidecar.open("rb") as original:
                temporary.write_bytes(original.read())
    return list(places.values())


def _root(corpus: Corpus) -> Path:
    """The folder whose layout the output repeats."""
    return partitions.root([*corpus.folders, *(path.parent for path in corpus.paths)])


def targets(corpus: Corpus, out: Path) -> dict[Table, Path]:
    """Where `write` puts each file or frame, in the order of the sources. Refuses a name that it could not write."""
    require_local(out)
    files = [file for source in corpus.sources for file in source.table.files]
    if len(files) == 1 and not out.is_dir() and (named(out)[0] or not corpus.folders):
        _route(files[0], out)
        return {files[0]: out}
    if not out.is_dir() and (out.exists() or named(out)[0] not in (None, "parquet")):
        raise DatalintError(f"{len(files):,} sources are written to a folder, and {out} names a file")
    root = _root(corpus) if corpus.paths else Path()
    return {
        file: out / os.path.relpath(file.path, root)
        if file.path
        else out / f"{file.name[1:-1].removeprefix('data:').replace(':', '-').replace('/', '-')}.parquet"
        for file in files
    }


def require_local(out: object) -> None:
    if is_url(out):
        raise DatalintError(f"{out}: datalint reads object stores but writes local files only; name a local path")


def _sidecars(corpus: Corpus, out: Path) -> dict[Path, Path]:
    root, paths = _root(corpus), [located(name).absolute() for name in corpus.skipped]
    return {path: out / os.path.relpath(path, root) for path in paths if path.name in SIDECARS}


def _route(table: Table, target: Path) -> tuple[str | None, str | None]:
    """The format to convert to, or None for a copy; and the compression."""
    path, (format, compression) = table.path, named(target)
    if path and target.suffix.lower() == path.suffix.lower() and format == named(path)[0]:
        return None, table.compression
    suffix = (Path(target.stem) if compression else target).suffix
    if format is None and (path is None or suffix not in ("", *path.suffixes)):
        raise DatalintError(f"cannot tell a format from the name {target}; end it in {', '.join(SUFFIXES)}")
    if compression and (format or table.format) in BINARY:
        raise DatalintError(f"{target}: Parquet and Arrow compress themselves; leave out {target.suffix}")
    return None if format == table.format or (path and format == named(path)[0]) else format, compression


def _convert(frame: pl.DataFrame, format: str, out: Path, compression: str | None) -> None:
    if format == "text" and (frame.dtypes != [pl.String] or frame.to_series().str.contains(r"[\r\n]|^\s*$").any()):
        raise DatalintError(
            "plain text holds one column, a line to a row, and this data does not; choose another format"
        )
    with compressed(out, compression) as sink:
        if format == "parquet":
            frame.write_parquet(sink)
        elif format == "arrow":
            frame.write_ipc(sink, compat_level=pl.CompatLevel.oldest())
        elif format == "json":
            sink.write(frame.write_json().encode())
        elif format == "jsonl":
            sink.write(frame.write_ndjson().encode())
        elif format == "text":
            sink.write(frame.write_csv(include_header=False, quote_style="never").encode())
        else:
            sink.write(frame.write_csv(separator="," if format == "csv" else "\t").encode())


def _rebuilt(source: Source, changes: Changes) -> pl.DataFrame:
    with blaming(source.name):
        source.table.check_unchanged()
        frame = source.table.whole(source.text)
        edited = [with_values(frame[name], values) for name, values in changes.edited(0, frame.height).items()]
        return frame.with_columns(edited).filter(changes.kept(0, frame.height))


def _changes(corpus: Corpus, drop: pl.DataFrame | None, edits: pl.DataFrame | None) -> dict[Source, Changes]:
    if corpus.failures:
        raise DatalintError(listed([*corpus.failures.values()]) + "\nno copy is made of data that was not read whole")
    drops, edited = (_by_source(corpus, frame) for frame in (drop, edits))
    changes = {}
    for source in corpus.sources:
        dropped = frozenset(drops[source]["row"].to_list() if source in drops else ())
        values = _values(corpus, source, edited[source]) if source in edited else {}
        changes[source] = Changes(source.rows, dropped, values, sorted({*dropped, *values}))
    return changes


def _by_source(corpus: Corpus, frame: pl.DataFrame | None) -> dict[Source, pl.DataFrame]:
    sources, parts = {source.name: source for source in corpus.sources}, {}
    for (name,), part in (
        {} if frame is None or frame.is_empty() else frame.partition_by("file", as_dict=True)
    ).items():
        if name not in sources or not part["row"].is_between(0, sources[name].rows - 1).all(ignore_nulls=False):
            raise DatalintError(f"the rows to change in {name} are not all in this corpus")
        parts[sources[name]] = part
    return parts


def _values(corpus: Corpus, source: Source, edits: pl.DataFrame) -> dict[int, dict[str, str]]:
    """The edits under the source's own column names, with each label spelled as the source spells it."""
    others = (*corpus.fields, "label") if source.layout.slots else (*SIDES, "swap")
    if wrong := [column for column in others if column in edits.columns and edits[column].count()]:
        raise DatalintError(f"{source.name} holds {source.kind} data, which has no {wrong[0]} to replace")
    if source.layout.slots:
        with blaming(source.name, "edit"):
            return new_values(source, edits)
    spelling = {corpus.class_of[written]: written.strip() for written, _ in source.written_labels.most_common()[::-1]}
    names = source.table.class_names(source.label) if source.label else None
    spelling |= {name: str(number) for number, name in enumerate(names or ())}
    columns = {**dict(zip(corpus.fields, source.text, strict=False)), "label": source.label}
    values: dict[int, dict[str, str]] = {}
    for field in (field for field in (*corpus.fields, "label") if field in edits.columns):
        for row, value in edits.select("row", pl.col(field).cast(pl.String)).drop_nulls().iter_rows():
            if column := columns.get(field):
                values.setdefault(row, {})[column] = spelling.get(value, value) if field == "label" else value
            elif value:
                raise DatalintError(f"{source.name} has no column to hold a new {field}")
    return values
