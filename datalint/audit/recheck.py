"""Removing rows can uncover a further finding, so what is kept is checked again."""

from dataclasses import replace

from datalint.audit.remainder import remainders
from datalint.audit.run import Audit, run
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
        left = remainders(plan.corpus.parts.values(), audit.condemned, files)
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
