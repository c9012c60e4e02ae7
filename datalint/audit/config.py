"""A project's settings, from datalint.toml or the table [tool.datalint] of pyproject.toml."""

import glob
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from stat import S_IWOTH
from typing import Any, Literal

from datalint.corpus.discovery import data_files
from datalint.corpus.remote import is_url
from datalint.declarations import fill, read_toml, require_version
from datalint.errors import DatalintError

OWN_FILE, PYPROJECT = "datalint.toml", "pyproject.toml"
# They make connections, load models or write files, so a file that was merely found may not set them.
RISKY = ("scheduler", "work_dir", "encoder", "parser", "model", "clean")
PATHS = ("baseline", "work_dir", "model", "clean")
NAMES_OR_PATHS = ("encoder", "parser")
RULE_LISTS = ("select", "extend_select")

FailOn = Literal["error", "warning", "never"]
Names = str | tuple[str, ...] | None


@dataclass(frozen=True)
class Tuning:
    severity: Literal["error", "warning", "off"] | None = None
    settings: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Settings:
    text: Names = None
    label: str | None = None
    prompt: Names = None
    response: Names = None
    parallel: bool | None = None
    id: str | None = None
    select: Names = None
    extend_select: Names = None
    deep: bool | None = None
    fail_on: FailOn | None = None
    baseline: str | None = None
    vectors: str | None = None
    trees: str | None = None
    encoder: str | None = None
    parser: str | None = None
    model: str | None = None
    clean: str | None = None
    scheduler: str | None = None
    work_dir: str | None = None
    rules: dict[str, Tuning] = field(default_factory=dict)

    def given(self) -> dict[str, Any]:
        values = {each.name: getattr(self, each.name) for each in fields(Settings) if each.name != "rules"}
        return {name: value for name, value in values.items() if value is not None}


@dataclass(frozen=True, kw_only=True)
class Dataset(Settings):
    paths: str | tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Config(Settings):
    path: Path
    datasets: dict[str, Dataset] = field(default_factory=dict)

    def place(self, name: str) -> str:
        """A path from the file, as seen from the working folder."""
        if not name or is_url(name) or os.path.isabs(name := os.path.expanduser(name)):  # noqa: PTH111, PTH117
            return name
        return os.path.relpath(self.path.parent / name)

    def located(self, settings: Settings) -> dict[str, Any]:
        """The values that are set, with their paths placed."""
        values = settings.given()
        for key, value in values.items():
            if key in PATHS or (key in NAMES_OR_PATHS and (self.path.parent / value).is_dir()):
                values[key] = self.place(value)
            elif key in RULE_LISTS:
                names = [name.strip() for each in _listed(value) for name in each.split(",")]
                values[key] = [Path(self.place(name)) if name.lower().endswith(".toml") else name for name in names]
        return values

    def paths(self, dataset: str) -> list[str]:
        return [self.place(path) for path in _listed(self.datasets[dataset].paths)]

    def owners(self, paths: Sequence[str]) -> list[list[str]]:
        """For each path, the data sets that hold all of it."""
        members = {name: {file for path in self.paths(name) for file in _matches(path)} for name in self.datasets}
        return [
            [
                name
                for name, own in members.items()
                if path in self.paths(name)
                or (files and all(own.intersection([file, *file.parents]) for file in files))
            ]
            for path in paths
            for files in [_data_files(path) if members else []]
        ]


def read(path: str | os.PathLike[str]) -> Config:
    """A file that the user named, and so trusts."""
    if not os.fspath(path):
        raise DatalintError("--config needs the name of a file; --no-config reads none")
    if (config := _read(Path(path).expanduser())) is None:
        raise DatalintError(f"{path} has no table [tool.datalint]")
    return config


def find(data: Sequence[str] = ()) -> Config | None:
    """The nearest settings, if there are any. `data` holds the paths that are to be checked."""
    for folder in _upwards():
        files = [Path(os.path.relpath(folder / name)) for name in (OWN_FILE, PYPROJECT)]
        found = [config for file in files if _may_hold_settings(file) and (config := _read(file))]
        if len(found) > 1:
            raise DatalintError(f"{files[0]} and {files[1]} both hold settings; keep one, or name one with --config")
        if found:
            _require_harmless(found[0], data)
            return found[0]
    return None


def repository() -> Path | None:
    """The top of the Git repository that the working folder is in."""
    return next((folder for folder in (Path.cwd(), *Path.cwd().parents) if (folder / ".git").exists()), None)


def _upwards() -> Iterator[Path]:
    """As far as the top of the repository, and not into a folder that anyone can write to."""
    folder, top = Path.cwd(), repository()
    yield folder
    while folder not in (top, folder.parent):
        folder = folder.parent
        if top is None and os.name == "posix" and folder.stat().st_mode & S_IWOTH:
            return
        yield folder


def _may_hold_settings(file: Path) -> bool:
    """A pyproject.toml that is about other tools is not ours to judge."""
    return file.is_file() and (file.name == OWN_FILE or b"datalint" in file.read_bytes())


def _read(path: Path) -> Config | None:
    table = read_toml(path)
    if path.name == PYPROJECT or "tool" in table:
        if not isinstance(tools := table.pop("tool", {}), dict) or not isinstance(tools.get("datalint"), dict):
            return None if path.name == PYPROJECT else fill(Config, {"tool": tools}, str(path), path=path)
        if path.name != PYPROJECT and table:
            raise DatalintError(f"{path} has keys both inside and outside [tool.datalint]; put them in one place")
        table = tools["datalint"]
    require_version(table, path, "settings", optional=True)
    if isinstance(datasets := table.get("datasets"), dict):
        table["datasets"] = {name: _underscored(each) for name, each in datasets.items()}
    return fill(Config, _underscored(table), str(path), path=path)


def _underscored(table: Any) -> Any:
    return {key.replace("-", "_"): value for key, value in table.items()} if isinstance(table, Mapping) else table


def _require_harmless(config: Config, data: Sequence[str]) -> None:
    ways = f"if you trust the file, pass --config {config.path}; if not, --no-config"
    for settings in (config, *config.datasets.values()):
        if risky := [key for key in settings.given() if key in RISKY]:
            raise DatalintError(f"{config.path} sets {risky[0]}, which is taken only from a file that you name; {ways}")
    if remote := [path for name in config.datasets for path in config.paths(name) if is_url(path)]:
        raise DatalintError(f"{config.path} names {remote[0]}, and a URL is taken only from a file you name; {ways}")
    for path in data:
        if path and not is_url(path) and config.path.parent.resolve().is_relative_to(Path(path).resolve()):
            raise DatalintError(f"{config.path} lies in the folder being checked, and may have come with it; {ways}")


def _matches(path: str) -> list[Path]:
    names = [path] if os.path.lexists(path) else glob.glob(path, recursive=True)  # noqa: PTH207
    return [Path(os.path.abspath(name)) for name in names]  # noqa: PTH100  a link into a cache keeps its own name


def _data_files(path: str) -> list[Path]:
    """A folder stands for the data in it, which a data set may name by a glob."""
    names = data_files(path) if path and Path(path).is_dir() else []
    return [file for name in names or [path] for file in _matches(name)]


def _listed(names: str | tuple[str, ...]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else names
