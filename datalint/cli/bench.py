"""`datalint bench`."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, TypeVar

from typer import Option, echo

from datalint.cli import options
from datalint.cli.guard import Clean, Frr
from datalint.cli.poison import Into, Labels, Settings, Target, assignments
from datalint.errors import DatalintError

VERSION = 1
PICTURES = (".png", ".svg", ".pdf")
Item = TypeVar("Item")


def bench(
    paths: options.Paths,
    attack: Annotated[
        list[str] | None, Option(metavar="NAME,...", help="Attacks or .toml paths. By default ones that need no model.")
    ] = None,
    rate: Annotated[list[str] | None, Option(metavar="SHARE,...", help="Shares of the rows to poison.")] = None,
    count: Annotated[
        list[str] | None, Option(metavar="N,...", help="Numbers of rows to poison. By default 10, 20, 40 and so on.")
    ] = None,
    seed: Annotated[list[str] | None, Option(metavar="N,...", help="By default 0.")] = None,
    select: Annotated[
        list[str] | None,
        Option(
            "--select",
            "--defence",
            metavar="NAME,...",
            help="Defences to measure one by one: default, deep, rules, cleanlab or MODULE:FUNCTION.",
        ),
    ] = None,
    deep: Annotated[bool, Option("--deep", help="Also measure the check with its model-based rules.")] = False,
    guard: Annotated[
        list[str] | None,
        Option(metavar="NAME,...", help="Measure these test-time guards, or `all`, in place of defences."),
    ] = None,
    clean: Clean = None,
    frr: Frr = None,
    victim: Annotated[
        str | None, Option(metavar="NAME", help="Measure ASR and CACC with `linear` or a Hugging Face model.")
    ] = None,
    epochs: Annotated[int | None, Option(metavar="N", help="For a Hugging Face victim.")] = None,
    learning_rate: Annotated[float | None, Option(metavar="RATE", help="For a Hugging Face victim.")] = None,
    test: Annotated[
        list[str] | None, Option(metavar="PATH", help="Clean test data for the victim. By default rows are held out.")
    ] = None,
    most_triggered: Annotated[int, Option(metavar="N", help="The most test rows that an attack triggers.")] = 1000,
    truth: Annotated[
        str | None, Option(metavar="FILE|COL", help="The data is poisoned already, and this says which rows.")
    ] = None,
    triggered: Annotated[
        list[str] | None, Option(metavar="PATH", help="With --truth, test data that has the trigger.")
    ] = None,
    target: Target = None,
    labels: Labels = None,
    settings: Settings = None,
    text: options.Text = None,
    label: options.Label = None,
    prompt: options.Prompt = None,
    response: options.Response = None,
    parallel: options.Parallel = False,
    into: Into = None,
    encoder: options.Encoder = None,
    parser: options.Parser = None,
    format: options.Format = "text",
    out: Annotated[Path | None, Option("--out", "-o", metavar="FILE.parquet", help="Write every cell.")] = None,
    plot: Annotated[Path | None, Option(metavar="FILE.png", help="Draw the curves, as PNG, SVG or PDF.")] = None,
    cache: Annotated[bool, Option(help="Keep finished work, and reuse it.")] = True,
) -> None:
    """Measure what defences catch in your own data.

    Plants each attack at each dose, and reports FRR, FAR and, with a victim, ASR and CACC.
    """
    from datalint.api.bench import bench as measure
    from datalint.audit.outputs import require_suffix, vet
    from datalint.corpus import atomic
    from datalint.models.finetune import Training
    from datalint.poisoners.recipes import files

    if out:
        require_suffix(out, "--out writes Parquet", ".parquet")
    if plot:
        require_suffix(plot, "--plot draws a picture", *PICTURES)
    if guard and (plot or select or deep):
        raise DatalintError("--guard measures guards alone, without --select, --deep or --plot.")
    changes = assignments(settings)
    named = [
        *paths,
        *(test or []),
        *(triggered or []),
        truth,
        clean,
        *(value.partition("=")[2] for value in settings or []),
    ]
    vet([path for path in (out, plot) if path], files(name for name in named if name))
    result = measure(
        paths,
        attacks=_each(attack, str, "--attack"),
        rates=_each(rate, float, "--rate"),
        counts=_each(count, int, "--count"),
        seeds=_each(seed, int, "--seed") or 0,
        defences=list(dict.fromkeys((_each(select, str, "--select") or ["default"]) + ["deep"] * deep)),
        guards=_each(guard, str, "--guard"),
        clean=clean,
        frr=frr,
        target=target,
        labels=labels,
        settings=changes,
        truth=truth,
        victim=victim,
        epochs=Training.epochs if epochs is None else epochs,
        learning_rate=Training.rate if learning_rate is None else learning_rate,
        test=test,
        triggered=triggered,
        most_triggered=most_triggered,
        text=text,
        label=label,
        prompt=prompt,
        response=response,
        parallel=parallel,
        into=into,
        encoder=encoder,
        parser=parser,
        cache=cache,
    )
    if out:
        with atomic(out) as temporary:
            result.results.write_parquet(temporary, metadata={"datalint.version": str(VERSION)})
    if plot:
        with atomic(plot) as temporary:
            result.plot().savefig(temporary, dpi=150)
    if format == "json":
        smallest = {} if guard else {"smallest": result.smallest.to_dicts()}
        echo(json.dumps({"version": VERSION, "results": result.results.to_dicts(), **smallest}))
    else:
        echo(result.table(), nl=False)


def _each(values: list[str] | None, kind: Callable[[str], Item], option: str) -> list[Item] | None:
    try:
        return [kind(item.strip()) for value in values or [] for item in value.split(",") if item.strip()] or None
    except ValueError as error:
        raise DatalintError(f"{option} takes numbers with commas between them: {error}") from error
