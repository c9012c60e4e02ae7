"""`datalint attacks`."""

from typing import Annotated

import typer


def attacks(
    name: Annotated[str | None, typer.Argument(metavar="NAME", help="An attack's name or .toml path.")] = None,
) -> None:
    """List the attacks, or explain one."""
    from datalint.poisoners.recipes import RECIPES
    from datalint.render.reference import all_recipes, explanation, listing, of_recipe

    typer.echo(listing(all_recipes()) if name is None else explanation(of_recipe(RECIPES.find(name))), nl=False)
