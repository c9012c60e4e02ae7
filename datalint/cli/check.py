"""`datalint check`."""

import typer

from datalint.cli.request import Request, takes_request


@takes_request()
def check(request: Request) -> None:
    """Look for backdoor poison in a corpus.

    Exit status: 0 if no finding is an error, 1 if one is, 2 if the check could not finish.
    """
    raise typer.Exit(request.serve().status)
