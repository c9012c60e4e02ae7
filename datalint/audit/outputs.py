"""The files that a check writes. A bad path is refused before the rules run, not after."""

import json
import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from datalint.audit.coverage import first_few
from datalint.audit.plan import Plan
from datalint.audit.recheck import recheck
from datalint.audit.run import Audit, run
from datalint.corpus import Corpus, atomic, targets, write
from datalint.corpus.atomic import require_replaceable
from datalint.corpus.discovery import data_files
from datalint.corpus.remote import Remote
from datalint.corpus.writing import require_local
from datalint.errors import DatalintError

VERSION = 1


def run_and_write(
    plan: Plan, *, rows: Path | None, scores: Path | None, out: str | None, others: Sequence[Path] = ()
) -> tuple[Audit, list[Path]]:
    """Run the plan, and write the tables and the cleaned copy that have a path. Returns the cleaned files too.

    `others` are files that the caller will write.
    """
    rows, scores = table_path(rows), table_path(scores)
    tables = [path for path in (rows, scores) if path]
    if out is None or plan.corpus.failures:  # the findings of an incomplete check are shown, but nothing is cleaned
        vet([*tables, *others], plan.inputs)
        audit, written = run(plan), []
    else:
        cleaned = vet_cleaned(plan, out, [*tables, *others])
        neighbours = _neighbours(plan.corpus, cleaned)
        audit = recheck(run(plan))
        audit = replace(audit, notes=(*audit.notes, *neighbours))
        written = write(plan.corpus, cleaned, drop=audit.condemned)
    if rows:
        write_table(audit.rows, rows, plan.corpus)
    if scores:
        write_table(audit.scores, scores, plan.corpus)
        if not audit.scored:
            audit = replace(audit, notes=(*audit.notes, f"{scores} is empty: no rule that ran scores every row"))
    return audit, written


def vet_cleaned(plan: Plan, out: str | os.PathLike[str], others: Sequence[Path] = ()) -> Path:
    """Vet every file of a cleaned copy, and return the path to give to `write`."""
    if not os.fspath(out):  # as from an unset shell variable; Path would take it for the working folder
        raise DatalintError("the output's name is empty; name a file or a folder")
    path, [first, *more] = Path(out).expanduser(), plan.corpus.sources
    if (
        os.fspath(out).endswith(("/", os.sep))
        and first.path
        and not more
        and len(plan.corpus.paths) == 1
        and not plan.corpus.folders
    ):
        path /= first.path.name
    vet([*targets(plan.corpus, path).values(), *others], plan.inputs)
    return path


def _neighbours(corpus: Corpus, out: Path) -> list[str]:
    """Notes on other data that whoever loads a folder would get with the cleaned shards."""
    notes = [
        f"{out} lies inside an input folder, which will hold the kept rows twice and still hold the removed ones"
        for folder in corpus.folders
        if not isinstance(folder, Remote) and out.resolve().is_relative_to(folder.resolve())
    ][:1]
    if len(corpus.sources) > 1 and out.is_dir():
        own = {path.resolve() for path in targets(corpus, out).values()}
        if others := [name for name in data_files(str(out)) if Path(name).resolve() not in own]:
            notes.append(f"{out} also holds data that this run did not clean: {first_few(others)}")
    return notes


def vet(outputs: Sequence[Path], inputs: Iterable[Path]) -> None:
    """Each output must be a file that can be written, and neither an input nor another output."""
    for path in outputs:
        require_local(path)
    require_replaceable(outputs, inputs)
    places = Counter(path.resolve() for path in outputs)
    for path in outputs:
        place = path.resolve()
        if places[place] > 1 or any(parent in places for parent in place.parents):
            raise DatalintError(f"{path} clashes with another output; give each its own name")
        folder = next(parent for parent in place.parents if parent.exists())
        if not folder.is_dir() or not os.access(folder, os.W_OK | os.X_OK):
            raise DatalintError(f"cannot write {path}: {folder} is not a writable folder")


def require_suffix(path: Path, reason: str, *suffixes: str) -> None:
    require_local(path)
    if path.suffix.lower() not in suffixes:
        raise DatalintError(f"{path}: {reason}, so the name must end in {' or '.join(suffixes)}")


def table_path(path: Path | None) -> Path | None:
    """Where --rows or --scores is to go, if it was given."""
    if path:
        require_suffix(path, "--rows and --scores write Parquet", ".parquet")
    return path and path.expanduser()


def write_table(table: pl.DataFrame, path: Path, corpus: Corpus) -> None:
    """A table about the rows of this corpus."""
    metadata = {"datalint.version": str(VERSION), "datalint.unread": json.dumps([*corpus.failures])}
    with atomic(path) as temporary:
        table.write_parquet(temporary, metadata=metadata)
