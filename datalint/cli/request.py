"""What `check` and `clean` both take."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from inspect import Parameter, Signature, signature
from typing import TYPE_CHECKING, Any

from datalint.cli import options

if TYPE_CHECKING:
    from datalint.audit.run import Audit


@dataclass(frozen=True)
class Request:
    paths: options.Paths
    text: options.Text = None
    label: options.Label = None
    prompt: options.Prompt = None
    response: options.Response = None
    parallel: options.Parallel = False
    select: options.Select = None
    deep: options.Deep = False
    format: options.Format = "text"
    rows: options.Rows = None
    id: options.Id = None
    scores: options.Scores = None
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
        from datalint.audit.outputs import run_and_write
        from datalint.audit.plan import prepare
        from datalint.detectors.base import Resources

        plan = prepare(
            self.paths,
            text=self.text,
            label=self.label,
            prompt=self.prompt,
            response=self.response,
            parallel=self.parallel,
            select=self.select,
            deep=self.deep,
            resources=Resources(self.encoder, self.vectors, self.parser, self.trees, self.model),
            clean=self.clean,
            id=self.id,
            scheduler=self.scheduler,
            work_dir=self.work_dir,
        )
        audit, written = run_and_write(plan, rows=self.rows, scores=self.scores, out=out)
        if self.format == "json":
            from datalint.render.json import as_json

            sys.stdout.write(as_json(audit, written))
        else:
            from datalint.render.text import for_terminal

            sys.stdout.write(for_terminal(audit, written))
        sys.stdout.flush()
        audit.require_complete()
        return audit


def takes_request(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the fields of `Request` in place of the command's first parameter."""
    shared = signature(Request).parameters
    _, *own = signature(command).parameters.values()
    parameters = [parameter.replace(kind=Parameter.KEYWORD_ONLY) for parameter in (*own, *shared.values())]

    @wraps(command)
    def expanded(**values: Any) -> None:
        command(Request(**{name: values.pop(name) for name in shared}), **values)

    vars(expanded)["__signature__"] = Signature(parameters)
    expanded.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return expanded
