"""`datalint.check`."""

from collections.abc import Sequence
from os import PathLike, fspath

from datalint.api.report import Report
from datalint.audit.plan import prepare
from datalint.audit.rules import Selection
from datalint.audit.run import run
from datalint.corpus import Data
from datalint.detectors.base import Resources


def check(
    data: Data,
    *,
    text: str | Sequence[str] | None = None,
    label: str | None = None,
    select: Selection | None = None,
    deep: bool = False,
    encoder: str | PathLike[str] | None = None,
    vectors: str | None = None,
    parser: str | None = None,
    trees: str | None = None,
    model: str | PathLike[str] | None = None,
    clean: Data | None = None,
) -> Report:
    """Look for backdoor poison in a labelled corpus.

    Args:
        data: A file, folder or glob, a list of those, or a Polars, Arrow, pandas or Hugging Face table.
        text: The text column, or several. Inferred if left out.
        label: The label column. Inferred if left out.
        select: Rule names or paths to .toml files, to run in place of the default rules.
        deep: Also run the model-based rules.
        encoder: The sentence encoder's name or folder.
        vectors: A column of your own embeddings, in place of an encoder.
        parser: The constituency parser.
        trees: A column of bracketed parses, in place of a parser.
        model: The folder of a classifier trained on this data.
        clean: Trusted validation data, in any form that `data` takes.

    Raises:
        DatalintError: The data could not be read whole, or a rule could not run.
    """
    resources = Resources(
        encoder=None if encoder is None else fspath(encoder),
        vectors=vectors,
        parser=parser,
        trees=trees,
        model=None if model is None else fspath(model),
    )
    return Report(
        run(prepare(data, text=text, label=label, select=select, deep=deep, resources=resources, clean=clean))
    )
