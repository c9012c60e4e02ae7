"""The ground truth of a poisoned set: a JSON file that lies apart from the data."""

import hashlib
import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl

from datalint.corpus import Corpus
from datalint.errors import DatalintError

VERSION = 1


def beside(out: Path) -> Path:
    out = out if out.name not in ("", "..") else out.resolve()
    return out.with_name(f"{out.name}.truth")


def names(corpus: Corpus, paths: Sequence[Path]) -> dict[str, str]:
    """For each source, the path that its first file has been given, from the folder that holds them all."""
    root = os.path.commonpath([os.path.abspath(path.parent) for path in paths])  # noqa: PTH100
    relative = (Path(os.path.relpath(path, root)).as_posix() for path in paths)
    owners = [source.name for source in corpus.sources for _ in source.table.files]
    return dict(reversed(list(zip(owners, relative, strict=True))))


def dump(facts: dict[str, Any], rows: pl.DataFrame, texts: pl.Series) -> str:
    """`rows` locates the poisoned rows, and `texts` holds their new text."""
    poisoned = rows.to_dict(as_series=False)
    return json.dumps({"version": VERSION, **facts, "sha256": _digest(texts), "poisoned": poisoned}) + "\n"


def read(path: Path, corpus: Corpus, table: pl.DataFrame) -> tuple[dict[str, Any], pl.Series]:
    """The facts of the attack, and whether each row of the corpus's table is poisoned."""
    try:
        facts = json.loads(path.read_bytes())
        if facts["version"] != VERSION:
            raise DatalintError(f"{path} is of version {facts['version']}; this datalint reads version {VERSION}.")
        listed = pl.DataFrame(facts.pop("poisoned")).select("file", "row", poisoned=True)
        paths = [file.path or Path(file.name) for source in corpus.sources for file in source.table.files]
        keys = ["row"] if len(corpus.sources) == 1 else ["file", "row"]
        located = table.select(pl.col("file").replace(names(corpus, paths)), "row")
        poisoned = located.join(listed, on=keys, how="left", maintain_order="left")["poisoned"].is_not_null()
        fits = facts["rows"] == corpus.rows == len(poisoned) and any(
            _digest(texts.filter(poisoned)) == facts["sha256"] for texts in table.select(pl.col(pl.String))
        )
        facts = {key: facts[key] for key in ("attack", "labels", "target")} | {"success": facts.get("success")}
    except OSError as error:
        raise DatalintError(f"{path}: {error.strerror}") from error
    except (ValueError, TypeError, KeyError, pl.exceptions.PolarsError) as error:
        raise DatalintError(f"{path} is not a truth file written by `datalint poison`.") from error
    if not fits:
        raise DatalintError(f"{path} is the truth of other data: its rows are not these rows.")
    return facts, poisoned


def _digest(texts: pl.Series) -> str:
    return hashlib.sha256(texts.str.strip_chars().sort().str.join("\0").cast(pl.Binary).item()).hexdigest()
