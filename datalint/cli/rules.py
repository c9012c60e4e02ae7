"""`datalint rules`."""

from typing import Annotated

import typer


def rules(
    name: Annotated[str | None, typer.Argument(metavar="NAME", help="A rule's name or .toml path.")] = None,
) -> None:
    """List the rules, or explain one."""
    from datalint.audit.rules import RULES
    from datalint.render.reference import all_rules, explanation, listing, of_rule

    typer.echo(listing(all_rules()) if name is None else explanation(of_rule(RULES.find(name))), nl=False)
