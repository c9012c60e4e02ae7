"""`datalint find`."""

from dataclasses import replace
from typing import Annotated

import typer

from datalint.cli.request import Request, takes_request

_FOR_RULES = ("select", "deep", "scores", "encoder", "vectors", "parser", "trees", "model", "clean")


@takes_request(without=(*_FOR_RULES, "fail_on", "baseline"))
def find(
    request: Request,
    trigger: Annotated[
        str, typer.Argument(metavar="TRIGGER", help=r"A word or phrase. \u200b or <U+200B> stands for that character.")
    ],
    also: Annotated[
        list[str] | None, typer.Option("--also", metavar="TRIGGER", help="Another trigger; repeat it for more.")
    ] = None,
) -> None:
    """List every row that holds a known trigger.

    The report counts the rows and shows a few; --rows writes them all. Exit status: 0 if no row holds a trigger, 1 if
    one does, 2 if the search could not finish.
    """
    from datalint.api.find import searching

    raise typer.Exit(replace(request, **searching([trigger, *(also or [])])).serve().status)
