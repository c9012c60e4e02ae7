"""`datalint attacks`."""

import json
from dataclasses import asdict
from typing import Annotated

import typer

from datalint.render.visible import visible


def attacks(
    name: Annotated[str | None, typer.Argument(metavar="NAME", help="An attack's name or .toml path.")] = None,
) -> None:
    """List the attacks, or explain one."""
    from datalint.poisoners.recipes import RECIPES, kinds_of

    if name is None:
        recipes = RECIPES.all()
        width = max(len(recipe.name) for recipe in recipes)
        paragraphs = ["\n".join(f"{recipe.name:{width}}  {recipe.labels:5}  {recipe.summary}" for recipe in recipes)]
    else:
        recipe = RECIPES.find(name)
        poisoner, filled = RECIPES.load(recipe)
        settings = asdict(filled)
        paragraphs = [
            f"{recipe.name}: {recipe.summary}",
            f"Data: {', '.join(kinds_of(poisoner))}. Label policy: {recipe.labels}. Poisoner: `{recipe.module}`.",
            recipe.explanation.strip(),
            recipe.citation and f"Source: {recipe.citation}",
            "Settings:" + "".join(f"\n  {key} = {json.dumps(value)}" for key, value in settings.items()),
            f"To change it, use --set KEY=VALUE, or copy {recipe.path} and give the copy to --attack.",
        ]
    typer.echo("\n".join(map(visible, "\n\n".join(filter(None, paragraphs)).splitlines())))
