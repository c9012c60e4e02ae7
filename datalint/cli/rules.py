"""`datalint rules`."""

from typing import Annotated

import typer


def rules(
    name: Annotated[str | None, typer.Argument(metavar="NAME", help="A rule's name or .toml path.")] = None,
) -> None:
    """List the rules, or explain one."""
    from datalint.audit.rules import RULES
    from datalint.render.rules import explanation, listing

    typer.echo(listing(RULES.all()) if name is None else explanation(RULES.find(name)), nl=False)
