"""Removing rows can uncover a further finding, so what is kept is checked again."""

from dataclasses import replace
from functools import partial

import polars as pl

from datalint.audit.run import Audit, run
from datalint.corpus import Corpus
from datalint.detectors.passes import with_shards
from datalint.errors import DatalintError

MOST_ROUNDS = 20


def recheck(audit: Audit) -> Audit:
    """The audit, followed by every error that appears once the rows of earlier errors are gone."""
    audit.require_complete()
    errors, plan = audit.errors, audit.plan
    for _ in range(MOST_ROUNDS):
        if not errors:
            return audit
        removed = f"without the {audit.flagged:,} flagged rows"
        if audit.flagged == plan.corpus.rows:
            raise DatalintError(f"{removed}, nothing would be left")
        files = {file for _, finding in errors for file in finding.rows["file"].unique()}
        changed = [part for part in plan.corpus.parts.values() if any(each.name in files for each in part.sources)]
        left = [rest for part in changed if (rest := _remainder(part, audit.condemned)).rows]
        try:
            errors = run(plan, left).errors if left else []
        except DatalintError as error:
            raise DatalintError(f"{removed}, the rest cannot be checked: {error}") from error
        notes = [f'{rule}: "{finding.trigger}" showed only {removed}' for rule, finding in errors]
        audit = replace(audit, findings=audit.findings + errors, notes=(*audit.notes, *notes))
    if errors:
        raise DatalintError(
            f"rule {errors[0][0]} still flags rows after {MOST_ROUNDS} rounds of removal, so no cleaned copy would "
            "pass it; `datalint check --rows` lists the rows of its first round"
        )
    return audit


def _remainder(whole: Corpus, drop: pl.DataFrame) -> Corpus:
    """A part of a corpus without some rows. Shards that lose none stay as they are, and so do their stored counts."""
    drop = drop.select("file", "row")
    dropped, shards = drop.partition_by("file", as_dict=True), []
    for shard in whole.shards:
        own = [dropped[table.name,] for table, _ in shard.parts if (table.name,) in dropped]
        lost = pl.concat([drop.clear(), *(rows.filter(shard.within(rows["row"])) for rows in own)])
        shards.append(shard.then(partial(_without, lost) if lost.height else None))
    return with_shards(whole, shards)


def _without(drop: pl.DataFrame, batch: pl.DataFrame) -> pl.DataFrame:
    return batch.join(drop, on=["file", "row"], how="anti", maintain_order="left")
