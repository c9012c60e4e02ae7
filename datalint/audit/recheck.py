"""Removing rows can uncover a further finding, so what is kept is checked again."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from datalint.audit.run import Audit, run
from datalint.corpus import Corpus
from datalint.errors import DatalintError

MOST_ROUNDS = 20


def recheck(audit: Audit) -> Audit:
    """The audit, followed by every error that appears once the rows of earlier errors are gone."""
    errors, plan = audit.errors, audit.plan
    for _ in range(MOST_ROUNDS):
        if not errors:
            return audit
        removed = f"without the {audit.flagged:,} flagged rows"
        if audit.flagged == plan.corpus.rows:
            raise DatalintError(f"{removed}, nothing would be left")
        files = {file for _, finding in errors for file in finding.rows["file"].unique()}
        changed = [part for part in plan.corpus.parts.values() if any(each.name in files for each in part.sources)]
        left = [rest for part in changed if (rest := Remainder(part, audit.condemned)).rows]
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


class Remainder(Corpus):
    """A part of a corpus without some rows. The others keep their locations in the input."""

    whole: Corpus
    drop: pl.DataFrame

    def __init__(self, whole: Corpus, drop: pl.DataFrame) -> None:
        drop = drop.select("file", "row").filter(pl.col("file").is_in([source.name for source in whole.sources]))
        vars(self).update(vars(whole), whole=whole, drop=drop, rows=whole.rows - drop.height)
        if self.rows and self.classes:
            labels = pl.concat(batch["label"].drop_nulls().value_counts() for batch in self.batches())
            self.classes = dict(sorted(labels.group_by("label").sum().iter_rows()))

    def batches(self) -> Iterator[pl.DataFrame]:
        for batch in self.whole.batches():
            kept = batch.join(self.drop, on=["file", "row"], how="anti", maintain_order="left")
            if kept.height:
                yield kept

    def table(self) -> pl.DataFrame:
        return pl.concat(self.batches())
