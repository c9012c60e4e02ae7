"""`datalint hook`."""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from datalint.cli import COULD_NOT_FINISH, complain
from datalint.cli.request import OUTPUTS, Request, takes_request
from datalint.errors import DatalintError

if TYPE_CHECKING:
    from datalint.audit.config import Config


@takes_request(without=("paths", *OUTPUTS))
def hook(
    request: Request,
    files: Annotated[list[str] | None, typer.Argument(metavar="FILE", help="Files that have changed.")] = None,
) -> None:
    """Check unrelated files, as a Git hook gets them.

    A file in one of the settings' data sets has that whole data set checked; any other is checked alone. With no file,
    every data set is checked. Exit status: the highest that `check` would give.
    """
    config, status = replace(request, paths=files or []).settings(), 0
    for place, (dataset, paths) in enumerate(_jobs(config, files or [])):
        typer.echo("\n" * bool(place), nl=False)
        try:
            alone = replace(request, paths=paths)
            status = max(status, alone.carry_out(alone.plan(config, dataset)).status)
        except DatalintError as error:
            complain(error if any(path in str(error) for path in paths) else DatalintError(f"{paths[0]}: {error}"))
            status = COULD_NOT_FINISH
    raise typer.Exit(status)


def _jobs(config: "Config | None", files: list[str]) -> list[tuple[str | None, list[str]]]:
    if config is None or not config.datasets:
        if not files:
            raise DatalintError("name some files, or declare data sets in the settings")
        return [(None, [file]) for file in dict.fromkeys(files)]
    owners = dict(zip(files, config.owners(files), strict=True))
    touched = [name for name in config.datasets if not files or any(name in own for own in owners.values())]
    return [
        *((name, config.paths(name)) for name in touched),
        *((None, [file]) for file, own in owners.items() if not own),
    ]
