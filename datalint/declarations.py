"""Rules and attacks are TOML files that name a module and fill its `Settings`. This is their one loader."""

import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import MISSING, dataclass, field, fields, is_dataclass
from difflib import get_close_matches
from importlib import import_module
from importlib.util import find_spec
from os import PathLike, fspath
from pathlib import Path
from pkgutil import iter_modules
from types import ModuleType, NoneType, UnionType
from typing import Any, Generic, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

from datalint.errors import DatalintError

VERSION = 1
TYPE_NAMES = {bool: "true or false", int: "a whole number", float: "a number", str: "a string"}


@dataclass(frozen=True, kw_only=True)
class Declaration:
    """What every such file holds. A subclass adds its own top-level keys as fields."""

    path: Path
    module: str
    summary: str
    explanation: str = ""
    citation: str = ""
    settings: dict[str, Any] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.path.stem


Kind = TypeVar("Kind", bound=Declaration)
Filled = TypeVar("Filled")


@dataclass(frozen=True)
class Catalogue(Generic[Kind]):
    """The declarations of one kind: `Catalogue(Rule, "rule", "datalint.rules", "datalint.detectors", "detector")`."""

    kind: type[Kind]
    noun: str
    folder: str  # the package that holds the TOML files
    package: str  # the package that holds the modules
    key: str  # the TOML key that names the module

    def all(self) -> list[Kind]:
        return [self._read(path) for path in self._paths().values()]

    def find(self, name: str | PathLike[str]) -> Kind:
        """The packaged declaration of this name, or the user's own if the name ends in .toml."""
        name = fspath(name)
        if name.lower().endswith(".toml"):
            return self._read(Path(name).expanduser())
        paths = self._paths()
        if name.lower() not in paths:
            raise DatalintError(f"{unknown(self.noun, name, paths)} A path to your own .toml file works too.")
        return self._read(paths[name.lower()])

    def is_packaged(self, declaration: Kind) -> bool:
        return declaration.path in self._paths().values()

    def load(self, declaration: Kind, **overrides: Any) -> tuple[ModuleType, Any]:
        """Import the declaration's module, and fill its `Settings`."""
        where = f"{self.noun} {declaration.name}"
        present = [module.name for module in iter_modules(import_module(self.package).__path__)]
        if declaration.module not in present:
            raise DatalintError(f"{where}: {unknown(self.key, declaration.module, present)}")
        module = import_module(f"{self.package}.{declaration.module}")
        if not hasattr(module, "Settings"):
            raise DatalintError(f"{where}: {declaration.module!r} is not a {self.key}.")
        return module, fill(module.Settings, declaration.settings | overrides, f"{where}, [settings]")

    def _paths(self) -> dict[str, Path]:
        # Python started in a clone imports the source, not the installed copy; there the folder lies beside it.
        beside = [Path(__file__).parent.with_name(self.folder.rpartition(".")[2])]
        [folder] = import_module(self.folder).__path__ if find_spec(self.folder) else beside
        return dict(sorted((path.stem, path) for path in Path(folder).glob("*.toml")))

    def _read(self, path: Path) -> Kind:
        table = read_toml(path)
        require_version(table, path, self.noun)
        if not isinstance(module := table.pop(self.key, None), str):
            raise DatalintError(f'{path}: a {self.noun} file needs a line `{self.key} = "NAME"`.')
        return fill(self.kind, table, str(path), path=path, module=module)


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise DatalintError(f"{path}: {error.strerror}") from error
    except ValueError as error:
        raise DatalintError(f"{path} is not valid TOML: {error}") from error
    except RecursionError as error:
        raise DatalintError(f"{path} nests its values too deeply") from error


def require_version(table: dict[str, Any], path: Path, noun: str, optional: bool = False) -> None:
    """Takes the key out of the table. Where it is optional, a file without it is of version 1."""
    if table.pop("version", 1 if optional else None) != VERSION:
        raise DatalintError(f"{path}: this datalint reads {noun} files that state `version = {VERSION}`.")


def unknown(noun: str, name: str, known: Iterable[str]) -> str:
    """Say that there is no such name, with the nearest one and the whole choice."""
    known = list(known)
    hint = "".join(f" Did you mean {near!r}?" for near in get_close_matches(name.lower(), known, n=1))
    return f"unknown {noun} {name!r}.{hint} Known: {', '.join(known) or 'none'}."


def fill(kind: type[Filled], table: Mapping[str, Any], where: str, /, **given: Any) -> Filled:
    """Build a dataclass from a TOML table, checking keys and types. Arrays become tuples where it asks for them."""
    assert is_dataclass(kind)
    hints = get_type_hints(kind)
    wanted = {each.name: each for each in fields(kind) if each.init and each.name not in given}
    for key, value in table.items():
        if key not in wanted:
            raise DatalintError(f"{where}: {unknown('key', key, wanted)}")
        try:
            given[key] = _convert(value, hints[key], f"{where}, {key}")
        except TypeError:
            raise DatalintError(f"{where}: {key} must be {_describe(hints[key])}, not {value!r}.") from None
    for key, each in wanted.items():
        if key not in given and each.default is MISSING and each.default_factory is MISSING:
            raise DatalintError(f"{where}: the key {key!r} is missing.")
    return kind(**given)


def _convert(value: Any, hint: Any, where: str) -> Any:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        for choice in arguments:
            try:
                return _convert(value, choice, where)
            except TypeError:
                continue
    elif hint is Any or type(value) is hint or (origin is Literal and value in arguments):
        return value
    elif hint is float and type(value) is int:
        return float(value)
    elif origin in (tuple, list) and isinstance(value, list | tuple):
        hints = arguments[:1] * len(value) if origin is list or ... in arguments else arguments
        if len(hints) == len(value):
            return origin(_convert(item, each, where) for item, each in zip(value, hints, strict=True))
    elif origin is dict and isinstance(value, dict):
        return {key: _convert(item, arguments[1], f"{where}.{key}") for key, item in value.items()}
    elif isinstance(hint, type) and is_dataclass(hint) and isinstance(value, dict):
        return fill(hint, value, where)
    raise TypeError


def _describe(hint: Any) -> str:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        return " or ".join(_describe(choice) for choice in arguments if choice is not NoneType)
    if origin is Literal:
        return " or ".join(map(repr, arguments))
    if origin in (tuple, list):
        return f"a list [{', '.join('...' if item is ... else _describe(item) for item in arguments)}]"
    return TYPE_NAMES.get(hint, "a table")
