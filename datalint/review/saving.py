"""A review as one file: a zip of report.json and Parquet tables, none of which can hold code."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from functools import cached_property
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np
import polars as pl

from datalint.audit.outputs import require_suffix, vet
from datalint.audit.plan import Plan
from datalint.audit.rules import Rule
from datalint.audit.run import ROWS, SCORES, Audit
from datalint.corpus import atomic
from datalint.declarations import fill
from datalint.detectors.base import Finding, Resources
from datalint.errors import DatalintError
from datalint.review.origins import ORIGINS
from datalint.review.outline import CorpusFacts, Outline, facts
from datalint.review.review import EVIDENCE, RULE_FEATURES, Review
from datalint.review.sample import PLACE

VERSION = 1
SUFFIX = ".datalint"
INDEX = "report.json"


@dataclass(frozen=True)
class _Loaded(Audit):
    ids: pl.DataFrame | None = None  # file, row and id, if the check was given a column of them

    @cached_property
    def rows(self) -> pl.DataFrame:
        rows = super().rows
        return rows if self.ids is None else rows.join(self.ids, PLACE, "left", maintain_order="left")


def save(review: Review, path: Path, by: Sequence[str] = ()) -> None:
    """With all its evidence, and its origins by these columns."""
    audit = review.audit
    require_suffix(path, "a saved report has a format of its own", SUFFIX)
    vet([path], audit.plan.inputs)
    origins = review.groupings(by)
    tables = {"rows": audit.rows, "scores": audit.scores, "features": review.features}
    tables |= {name: review.evidence(name) for name in EVIDENCE}
    tables |= {f"by-{place}": table for place, table in enumerate(origins.values())}
    index = {
        "version": VERSION,
        "corpus": facts(audit.plan.corpus),
        "rules": {rule.name: _without(rule, "path") for rule in audit.plan.rules},
        "findings": [(rule, _without(finding, "rows", "parts")) for rule, finding in audit.findings],
        "notes": audit.notes,
        "fail_on": audit.plan.fail_on,
        "by": list(origins),
    }
    with atomic(path) as temporary, ZipFile(temporary, "w") as archive:
        archive.writestr(INDEX, json.dumps(index, default=_plain))
        for name, table in tables.items():
            table.write_parquet(buffer := BytesIO())
            archive.writestr(f"{name}.parquet", buffer.getvalue())


def load(path: Path) -> Review:
    try:
        with ZipFile(path) as archive:
            return _read(archive, str(path))
    except OSError as error:
        raise DatalintError(f"cannot read {path}: {error.strerror or error}") from error
    except DatalintError:
        raise
    except (Exception, pl.exceptions.PanicException) as error:  # each of zipfile's codecs has its own
        raise DatalintError(f"{path} is not a saved report, or is damaged: {error}") from error


def _read(archive: ZipFile, where: str) -> Review:
    def table(name: str, schema: pl.Schema) -> pl.DataFrame:
        read = pl.read_parquet(archive.read(f"{name}.parquet"))
        return read.select(*schema.names(), pl.col("^id$")).cast(schema)

    index = json.loads(archive.read(INDEX))
    if index["version"] != VERSION:
        raise DatalintError(f"{where} is a saved report of version {index['version']}; this datalint reads {VERSION}")
    rules = [fill(Rule, rule, where, path=Path(f"{name}.toml")) for name, rule in index["rules"].items()]
    rows = table("rows", ROWS)
    findings = [
        (str(rule), fill(Finding, finding, where, rows=rows.filter(finding=number).drop("rule", "severity", "finding")))
        for number, (rule, finding) in enumerate(index["findings"])
    ]
    audit = _Loaded(
        plan=Plan(Outline(fill(CorpusFacts, index["corpus"], where)), rules, Resources(), fail_on=index["fail_on"]),
        findings=findings,
        scored=_by_rule(table("scores", SCORES)),
        notes=tuple(map(str, index["notes"])),
        featured=_by_rule(table("features", RULE_FEATURES)),
        ids=rows.select(*PLACE, "id").unique(PLACE) if "id" in rows.columns else None,
    )
    gathered = {name: table(name, schema) for name, (schema, _) in EVIDENCE.items()}
    return Review(audit, gathered, {column: table(f"by-{place}", ORIGINS) for place, column in enumerate(index["by"])})


def _by_rule(table: pl.DataFrame) -> list[tuple[str, pl.DataFrame | pl.LazyFrame]]:
    return [(str(rule), part) for (rule,), part in table.partition_by("rule", as_dict=True, include_key=False).items()]


def _without(record: Any, *names: str) -> dict[str, Any]:
    return {each.name: getattr(record, each.name) for each in fields(record) if each.name not in names}


def _plain(value: Any) -> Any:
    """For JSON: a NumPy scalar, or a dataclass."""
    return value.item() if isinstance(value, np.generic) else asdict(value)
