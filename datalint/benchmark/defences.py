"""Whatever picks suspect rows from a table, in the one shape that a sweep calls."""

import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from operator import attrgetter
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from datalint.benchmark.victims import numbered
from datalint.errors import DatalintError
from datalint.models.loading import require

Mask = NDArray[np.bool_]
FOLDS = 5


@dataclass(frozen=True)
class Defence:
    name: str
    flag: Callable[[pl.DataFrame], Any]  # text_0... and label in; a Boolean for each row, or row numbers, out
    identity: str | None = None  # all that its answer depends on, besides the data; None if that is not known

    def screen(self, rows: pl.DataFrame) -> Mask:
        """Which rows it flags. It sees them shuffled, so that their order tells it nothing."""
        order = np.random.default_rng(0).permutation(rows.height)
        answer = self.flag(rows[order])
        picks = np.asarray(list(answer) if isinstance(answer, set | frozenset) else answer)
        if picks.ndim != 1 or not (_is_mask(picks, rows.height) or _are_rows(picks, rows.height)):
            raise DatalintError(
                f"the detector {self.name} must return a Boolean for each of the {rows.height:,} rows, or distinct row "
                f"numbers; it returned {type(answer).__name__} of {picks.dtype}, shape {picks.shape}."
            )
        flagged = np.zeros(rows.height, bool)
        flagged[order[picks if picks.size else []]] = True
        return flagged


def _is_mask(picks: NDArray[Any], rows: int) -> bool:
    return picks.dtype.kind == "b" and len(picks) == rows


def _are_rows(picks: NDArray[Any], rows: int) -> bool:
    """Distinct, so that a mask of zeros and ones is not taken for rows 0 and 1."""
    return not picks.size or (
        picks.dtype.kind in "iu" and 0 <= picks.min() <= picks.max() < rows and len(np.unique(picks)) == len(picks)
    )


def imported(path: str) -> Callable[[pl.DataFrame], Any]:
    """The function named MODULE:FUNCTION, whose module may lie in the working folder."""
    module, _, name = path.partition(":")
    sys.path.append(os.curdir)
    try:
        function: Callable[[pl.DataFrame], Any] = attrgetter(name)(import_module(module.removesuffix(".py")))
    except (ImportError, AttributeError, ValueError, TypeError) as error:
        raise DatalintError(f"cannot load the detector {path}: {error}") from error
    finally:
        sys.path.remove(os.curdir)
    if not callable(function):
        raise DatalintError(f"the detector {path} is not a function.")
    return function


def cleanlab() -> Defence:
    """Confident learning, on the linear victim's cross-validated probabilities."""
    from datalint.benchmark.linear import fit

    library = require("cleanlab", "cleanlab")

    def flag(rows: pl.DataFrame) -> Any:
        labelled = rows["label"].is_not_null().arg_true().to_numpy()
        texts, (classes, labels) = rows.drop("label")[labelled], numbered(rows["label"].drop_nulls())
        chances, folds = np.empty((len(labels), len(classes))), np.arange(len(labels)) % FOLDS
        for held in (folds == fold for fold in range(FOLDS)):
            chances[held] = fit(texts.filter(~held), labels[~held], len(classes))(texts.filter(held))
        return labelled[library.filter.find_label_issues(labels, chances, n_jobs=1)]

    return Defence("cleanlab", flag, f"cleanlab {library.__version__}")
