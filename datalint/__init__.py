"""Find backdoor poison in NLP training data."""

from importlib import import_module
from typing import TYPE_CHECKING

from datalint.errors import DatalintError

__all__ = ["DatalintError", "Guard", "Report", "bench", "check", "find", "poison"]

if TYPE_CHECKING:
    from datalint.api.bench import bench
    from datalint.api.check import check
    from datalint.api.find import find
    from datalint.api.guard import Guard
    from datalint.api.poison import poison
    from datalint.api.report import Report

    __version__: str
else:

    def __getattr__(name: str) -> object:
        """Import on first use, so that `import datalint` does not wait for Polars."""
        if name == "__version__":
            return import_module("importlib.metadata").version("datalint-nlp")
        if name in __all__:
            return getattr(import_module(f"datalint.api.{name.lower()}"), name)
        raise AttributeError(f"module 'datalint' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
