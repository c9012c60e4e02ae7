"""The files that a check writes. A bad path is refused before the rules run, not after."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from datalint.audit.plan import Plan
from datalint.audit.recheck import recheck
from datalint.audit.run import Audit, run
from datalint.corpus import atomic, write
from datalint.errors import DatalintError

VERSION = 1


def run_and_write(plan: Plan, *, rows: Path | None, scores: Path | None, out: Path | None) -> tuple[Audit, list[Path]]:
    """Run the plan, and write the tables and the cleaned copy that have a path. Returns the cleaned files too."""
    tables = [path for path in (rows, scores) if path]
    for path in tables:
        if path.suffix.lower() != ".parquet":
            raise DatalintError(f"{path}: --rows and --scores write Parquet, so the name must end in .parquet")
    vet([*tables, *(destinations(plan, out) if out else [])], plan.inputs)

    audit = recheck(run(plan)) if out else run(plan)
    if rows:
        _write_table(audit.rows, rows)
    if scores:
        _write_table(audit.scores, scores)
        if not audit.scored:
            audit = replace(audit, notes=(*audit.notes, f"{scores} is empty: no rule that ran scores every row"))
    return audit, write(plan.corpus, out, drop=audit.condemned.select("file", "row")) if out else []


def vet(outputs: Sequence[Path], inputs: Iterable[Path]) -> None:
    """Each output must be a file that can be written, and neither an input nor another output."""
    read = {_identity(path) for path in inputs}
    places = [path.resolve() for path in outputs]
    for index, (path, place) in enumerate(zip(outputs, places, strict=True)):
        if _identity(path) in read:
            raise DatalintError(f"{path} is an input and will not be overwritten; choose another output")
        if any(place.is_relative_to(other) or other.is_relative_to(place) for other in places[:index]):
            raise DatalintError(f"{path} clashes with another output; give each its own name")
        if path.exists() and not path.is_file():
            raise DatalintError(f"{path} is not a regular file; name a file to write")
        folder = next(parent for parent in place.parents if parent.exists())
        if not folder.is_dir() or not os.access(folder, os.W_OK | os.X_OK):
            raise DatalintError(f"cannot write {path}: {folder} is not a writable folder")


def destinations(plan: Plan, out: Path) -> list[Path]:
    sources = plan.corpus.sources
    return [out] if len(sources) == 1 else [out / Path(source.name).name for source in sources]


def _write_table(table: pl.DataFrame, path: Path) -> None:
    with atomic(path) as temporary:
        table.write_parquet(temporary, metadata={"datalint.version": str(VERSION)})


def _identity(path: Path) -> object:
    """Equal for two names of one file, links included."""
    return (path.stat().st_dev, path.stat().st_ino) if path.exists() else path.resolve()
