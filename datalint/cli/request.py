"""The options of a check, which `clean`, `find`, `accept` and `hook` take too."""

import sys
from collections.abc import Callable, Collection
from dataclasses import dataclass, fields
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Any

from datalint.cli import options
from datalint.errors import DatalintError

if TYPE_CHECKING:
    import polars as pl

    from datalint.audit.config import Config
    from datalint.audit.plan import Plan
    from datalint.audit.run import Audit

OUTPUTS = ("format", "rows", "id", "scores", "report", "by")
Command = Callable[..., None]


@dataclass(frozen=True)
class Request:
    paths: options.Paths
    text: options.Text = None
    label: options.Label = None
    prompt: options.Prompt = None
    response: options.Response = None
    parallel: options.Parallel = False
    select: options.Select = None
    deep: options.Deep = None
    format: options.ReportFormat = "text"
    rows: options.Rows = None
    id: options.Id = None
    scores: options.Scores = None
    report: options.Report = None
    by: options.By = None
    fail_on: options.FailOn = None
    baseline: options.Baseline = None
    config: options.Config = None
    no_config: options.NoConfig = False
    encoder: options.Encoder = None
    vectors: options.Vectors = None
    parser: options.Parser = None
    trees: options.Trees = None
    model: options.Model = None
    clean: options.Clean = None
    scheduler: options.Scheduler = None
    work_dir: options.WorkDir = None

    def serve(self, out: str | None = None) -> "Audit":
        """Check the data, write what was asked for, and print the report. Raises if a file went unread."""
        return self.carry_out(self.plan(self.settings()), out)

    def settings(self) -> "Config | None":
        from datalint.audit import config

        if self.config is None:
            return None if self.no_config else config.find(self.paths)
        if self.no_config:
            raise DatalintError("--config and --no-config are alternatives; give one of them")
        return config.read(self.config)

    def plan(self, config: "Config | None", dataset: str | None = None) -> "Plan":
        from datalint.audit.config import Settings
        from datalint.audit.configured import configure

        given = {each.name: getattr(self, each.name, None) for each in fields(Settings)}
        return configure(self.paths, config, given | {"parallel": self.parallel or None}, dataset)

    def carry_out(self, plan: "Plan", out: str | None = None) -> "Audit":
        from datalint.audit.outputs import run_and_write

        pages, by = [self.report.expanduser()] if self.report else [], list(dict.fromkeys(self.by or ()))
        if by and self.format == "sarif" and not pages:
            raise DatalintError("SARIF has no place for --by; add --report, or choose another format")
        for page in pages:
            from datalint.render.html import vet_html

            vet_html(plan, page)
        for column in by:
            from datalint.review.origins import vet_column

            vet_column(plan.corpus, column)
        audit, written = run_and_write(plan, rows=self.rows, scores=self.scores, out=out, others=pages)
        origins = {}
        if pages or by:
            from datalint.review.review import Review

            review = Review(audit)
            origins = {column: review.by(column) for column in by}
        sys.stdout.write(self._rendered(audit, written, origins))
        sys.stdout.flush()
        for page in pages:
            from datalint.render.html import write_html

            write_html(review, page, by)
        audit.require_complete()
        return audit

    def _rendered(self, audit: "Audit", written: list[Path], origins: "dict[str, pl.DataFrame]") -> str:
        if self.format == "sarif":
            from datalint.render.sarif import as_sarif

            return as_sarif(audit)
        if self.format == "json":
            from datalint.render.json import as_json

            return as_json(audit, written, origins)
        from datalint.render.text import for_terminal

        return for_terminal(audit, written, origins)


def takes_request(*, without: Collection[str] = ()) -> Callable[[Command], Command]:
    """Show Typer the fields of `Request` in place of the command's first parameter. Hidden ones keep their defaults."""
    shared = {name: each for name, each in signature(Request).parameters.items() if name not in without}

    def expand(command: Command) -> Command:
        _, *own = signature(command).parameters.values()
        parameters = [parameter.replace(kind=Parameter.KEYWORD_ONLY) for parameter in (*own, *shared.values())]

        @wraps(command)
        def expanded(**values: Any) -> None:
            given: dict[str, Any] = {"paths": []} | {name: values.pop(name) for name in shared}
            command(Request(**given), **values)

        vars(expanded)["__signature__"] = Signature(parameters)
        expanded.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return expanded

    return expand
