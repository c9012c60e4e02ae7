"""`datalint.check`."""

from collections.abc import Sequence
from os import PathLike

from datalint.api.report import Report
from datalint.audit.config import FailOn, read
from datalint.audit.configured import configure
from datalint.audit.rules import Selection
from datalint.audit.run import run
from datalint.corpus import Data
from datalint.errors import DatalintError


class IncompleteError(DatalintError):
    """Some files could not be read. `report` has the findings in the others."""

    def __init__(self, message: str, report: Report) -> None:
        super().__init__(message)
        self.report = report


def check(
    data: Data,
    *,
    text: str | Sequence[str] | None = None,
    label: str | None = None,
    prompt: str | Sequence[str] | None = None,
    response: str | Sequence[str] | None = None,
    parallel: bool | None = None,
    select: Selection | None = None,
    deep: bool | None = None,
    encoder: str | PathLike[str] | None = None,
    vectors: str | None = None,
    parser: str | None = None,
    trees: str | None = None,
    model: str | PathLike[str] | None = None,
    clean: Data | None = None,
    id: str | None = None,
    scheduler: str | None = None,
    work_dir: str | PathLike[str] | None = None,
    config: str | PathLike[str] | None = None,
    baseline: str | PathLike[str] | None = None,
    fail_on: FailOn | None = None,
) -> Report:
    """Look for backdoor poison in text with or without labels, dialogues, preference pairs or parallel text.

    Args:
        data: A file, folder, glob or URL, a list of those, or a Polars, Arrow, pandas or Hugging Face table.
        text: The text column, or several. Inferred if left out.
        label: The label column. Inferred if left out.
        prompt: The columns that the model is given, or a column of messages. Inferred if left out.
        response: The column that it learns to say, or the chosen and the rejected. Inferred if left out.
        parallel: The data is sentences with their translations; plain text files are aligned in pairs.
        select: Rule names or paths to .toml files, to run in place of the default rules.
        deep: Also run the model-based rules.
        encoder: The sentence encoder's name or folder.
        vectors: A column of your own embeddings, in place of an encoder.
        parser: The constituency parser.
        trees: A column of bracketed parses, in place of a parser.
        model: The folder of a classifier trained on this data.
        clean: Trusted validation data, in any form that `data` takes.
        id: A column of your own ids, for the report's `rows` to carry.
        scheduler: The address of a Dask scheduler, whose workers then read and count the files.
        work_dir: A folder for each shard's counts, so that a later run counts only what is new.
        config: A datalint.toml or pyproject.toml, whose settings the other keywords override. None is looked for.
        baseline: A file of accepted findings.
        fail_on: With "warning", a report that has one has not `passed`.

    Raises:
        IncompleteError: Some files could not be read. It is a DatalintError, and holds the `report` on the others.
        DatalintError: The data could not be read, or a rule could not run.
    """
    options = {key: value for key, value in locals().items() if key not in ("data", "config")}
    audit = run(configure(data, None if config is None else read(config), options))
    try:
        audit.require_complete()
    except DatalintError as error:
        raise IncompleteError(str(error), Report(audit)) from None
    return Report(audit)
