"""The attack recipes, and the settings that a user changes in them."""

import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from glob import escape, glob
from os import PathLike, fspath
from pathlib import Path
from types import ModuleType
from typing import Any, Literal, get_args, get_origin, get_type_hints

from datalint.declarations import Catalogue, Declaration
from datalint.errors import DatalintError

Policy = Literal["dirty", "clean", "mixed"]
FILE_SETTINGS = ("rewrites", "synonyms", "model", "encoder", "extender")


@dataclass(frozen=True, kw_only=True)
class Recipe(Declaration):
    labels: Policy = "dirty"


RECIPES = Catalogue(Recipe, "attack", "datalint.attacks", "datalint.poisoners", "poisoner")


@dataclass(frozen=True)
class Attack:
    """A recipe with the user's changes, ready to run."""

    name: str
    path: Path
    labels: Policy
    poisoner: ModuleType
    settings: Any

    @property
    def on_weights(self) -> bool:
        """Whether it makes a model, not data."""
        return hasattr(self.poisoner, "implant")

    @property
    def files(self) -> list[Path]:
        """The tables and local models that its settings name."""
        return files(name for key in FILE_SETTINGS for name in _listed(getattr(self.settings, key, ())) if name)


def prepare(name: str | PathLike[str], labels: str | None = None, settings: Mapping[str, Any] | None = None) -> Attack:
    recipe = RECIPES.find(name)
    policy: Any = (labels or recipe.labels).lower()
    if policy not in get_args(Policy):
        raise DatalintError(f"the label policy is dirty, clean or mixed, not {labels!r}.")
    if policy != recipe.labels and not takes_target(RECIPES.load(recipe)[0]):
        raise DatalintError(f"{recipe.name} has no label policy to choose.")
    changes = typed(settings or {}, RECIPES.load(recipe)[0].Settings)
    return Attack(recipe.name, recipe.path, policy, *RECIPES.load(recipe, **changes))


def kinds_of(poisoner: ModuleType) -> tuple[str, ...]:
    return getattr(poisoner, "KINDS", ("labelled",))


def takes_target(poisoner: ModuleType) -> bool:
    """Whether the user chooses its target and its label policy."""
    return getattr(poisoner, "TAKES_TARGET", "labelled" in kinds_of(poisoner))


def files(names: Iterable[str]) -> list[Path]:
    """The files behind some paths, folders and globs."""
    named = [Path(found) for name in names for found in {*glob(escape(name)), *glob(name, recursive=True)}]  # noqa: PTH207
    return sorted({file for path in named for file in (path, *path.rglob("*")) if file.is_file()})


def setting_types(recipe: Recipe) -> dict[str, Any]:
    return get_type_hints(RECIPES.load(recipe)[0].Settings)


def typed(changes: Mapping[str, Any], settings: type) -> dict[str, Any]:
    hints = get_type_hints(settings)
    return {key: _typed(value, hints.get(key)) for key, value in changes.items()}


def _typed(value: Any, hint: Any) -> Any:
    """A value as a command line or a notebook gives it: text for a number, a path for a string, one item for a list."""
    if isinstance(value, str) and hint is not str:
        try:
            parsed = tomllib.loads(f"value = {value}")["value"]
        except ValueError:
            parsed = value
        value = parsed if get_origin(hint) is not tuple or isinstance(parsed, list) else value
    if get_origin(hint) is tuple:
        if get_args(hint)[0] is float:
            return [_typed(each, float) for each in _listed(value)]
        return [fspath(each) if isinstance(each, PathLike) else each for each in _listed(value)]
    return fspath(value) if isinstance(value, PathLike) else value


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]
