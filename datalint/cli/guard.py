"""`datalint guard`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Exit, Option, echo

from datalint.cli import options
from datalint.cli.poison import assignments
from datalint.errors import DatalintError

if TYPE_CHECKING:
    from datalint.api.guard import Guard

Frr = Annotated[
    float | None, Option("--frr", metavar="SHARE", help="The share of clean inputs to reject. By default 0.03.")
]
Clean = Annotated[
    str | None, Option("--clean", metavar="PATH", help="Trusted inputs that the model was not trained on.")
]


def guard(
    paths: Annotated[list[str] | None, Argument(metavar="PATH", help="The inputs: files, folders or globs.")] = None,
    model: Annotated[str | None, Option(metavar="DIR", help="The suspect classifier's folder or Hub name.")] = None,
    clean: Clean = None,
    frr: Frr = None,
    method: Annotated[
        str | None, Option(metavar="NAME", help="transplant (the default), onion, imbert, strip, rap or dan.")
    ] = None,
    settings: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change a setting of the method.")
    ] = None,
    findings: Annotated[
        Path | None, Option(metavar="REPORT.json", help="Guard against the triggers of a check, with no model.")
    ] = None,
    trigger: Annotated[
        list[str] | None, Option(metavar="TEXT", help="Guard against this word or phrase, with no model; repeatable.")
    ] = None,
    save: Annotated[Path | None, Option(metavar="FILE", help="Write the calibrated guard.")] = None,
    load: Annotated[Path | None, Option(metavar="FILE", help="Use a saved guard.")] = None,
    text: options.Text = None,
    label: Annotated[str | None, Option(metavar="COL", help="The clean data's label column.")] = None,
    format: Annotated[Literal["text", "json"], Option(help="What to print.")] = "text",
    rows: Annotated[Path | None, Option(metavar="FILE.parquet", help="Write the rejected inputs' rows.")] = None,
    scores: Annotated[Path | None, Option(metavar="FILE.parquet", help="Write every input's score.")] = None,
    out: Annotated[
        str | None, Option("--out", "-o", metavar="OUT", help="Write the inputs that pass, and those repaired.")
    ] = None,
) -> None:
    """Screen the inputs of a classifier that may hold a backdoor.

    Exit status: 0 if no input is rejected, 1 if one is, 2 if the guard could not finish.
    """
    from datalint.api.screening import Job
    from datalint.render.guard import as_json, as_text

    if not paths and (not save or rows or scores or out):
        raise DatalintError("name the inputs to screen, or only --save a guard.")
    calibration = {"--clean": clean, "--frr": frr, "--method": method, "--set": settings, "--label": label}
    given = {"--load": load, "--findings": findings, "--trigger": trigger, **calibration}
    first, *others = [name for name, value in given.items() if value is not None] or [""]
    if first and first not in calibration and (extra := others or ["--model"] * (bool(model) and not load)):
        raise DatalintError(f"{first} says which guard to use, so {extra[0]} has no use.")
    if not (load or findings or trigger or clean):
        raise DatalintError("give --model and --clean; or a saved guard with --load; or --findings or --trigger.")

    job = Job.vetted(paths, text, [model, clean, load, findings], rows=rows, scores=scores, out=out, save=save)
    if load or findings or trigger:
        screening = job.run(_ready(load, model, findings or trigger))
    else:
        screening = job.run(_calibrated(model, clean, frr, method or "default", settings, text=text, label=label))
    echo(as_json(screening) if format == "json" else as_text(screening), nl=False)
    raise Exit(1 if screening.rejected.height else 0)


def _ready(saved: Path | None, model: str | None, triggers: Any) -> "Guard":
    from datalint.api.guard import Guard

    return Guard.load(saved, model) if saved else Guard.from_triggers(triggers)


def _calibrated(
    model: str | None, clean: str | None, frr: float | None, method: str, settings: list[str] | None, **columns: Any
) -> "Guard":
    from datalint.api.guard import Guard
    from datalint.guards.screen import DEFAULT_FRR, module_of
    from datalint.poisoners.recipes import typed

    changes = typed(assignments(settings), module_of(method).Settings)
    frr = DEFAULT_FRR if frr is None else frr
    return Guard.calibrate(model, clean, frr=frr, method=method, settings=changes, **columns)
