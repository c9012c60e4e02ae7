"""`datalint accept`."""

from typing import Annotated

import typer

from datalint.cli.request import OUTPUTS, Request, takes_request
from datalint.errors import DatalintError
from datalint.render.visible import visible


@takes_request(without=(*OUTPUTS, "fail_on"))
def accept(
    request: Request,
    reason: Annotated[
        str | None, typer.Option("--reason", metavar="TEXT", help="Why the new findings are harmless.")
    ] = None,
    trigger: Annotated[
        list[str] | None,
        typer.Option(
            "--trigger", metavar="TEXT", help="Accept only the finding with this trigger; repeat it for more."
        ),
    ] = None,
    prune: Annotated[bool, typer.Option("--prune", help="Drop the entries that this check does not find.")] = False,
) -> None:
    """Add findings to a baseline, so that they pass.

    Entries that have grown are renewed, and keep their reasons. Exit status: 0 if the baseline is up to date, 2 if not.
    """
    from datalint.api.accept import accept as update
    from datalint.audit.run import run

    plan = request.plan(request.settings())
    if plan.baseline is None:
        raise DatalintError(
            'name the baseline: put `baseline = "datalint-baseline.toml"` in datalint.toml, or pass --baseline'
        )
    changes = update(run(plan), plan.baseline, reason, trigger or (), prune)
    verdict = f"Wrote {plan.baseline.path}." if changes else f"Nothing to change in {plan.baseline.path}."
    typer.echo("\n".join(map(visible, [*changes, *(f"note: {note}" for note in plan.notes), verdict])))
