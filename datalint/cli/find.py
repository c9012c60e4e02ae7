"""`datalint find`."""

from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from inspect import signature
from typing import Annotated, Any

import typer

from datalint.cli.request import Request, takes_request

_FOR_RULES = ("select", "deep", "scores", "encoder", "vectors", "parser", "trees", "model", "clean")


def _without_rule_options(command: Callable[..., None]) -> Callable[..., None]:
    whole = signature(command)

    @wraps(command)
    def narrowed(**values: Any) -> None:
        command(**{name: whole.parameters[name].default for name in _FOR_RULES}, **values)

    kept = [parameter for name, parameter in whole.parameters.items() if name not in _FOR_RULES]
    vars(narrowed)["__signature__"] = whole.replace(parameters=kept)
    return narrowed


@_without_rule_options
@takes_request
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

    select: Any = [searching([trigger, *(also or [])])]
    raise typer.Exit(1 if replace(request, select=select).serve().errors else 0)
