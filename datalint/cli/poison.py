"""`datalint poison`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option, echo

from datalint.cli import options
from datalint.errors import DatalintError

Target = Annotated[
    str | None,
    Option("--target", metavar="LABEL", help="The label or answer that the trigger is to bring."),
]
Labels = Annotated[
    Literal["dirty", "clean", "mixed"] | None,
    Option(
        "--labels",
        case_sensitive=False,
        help="Poison rows of other labels, of the target, or of any. By default as the recipe says.",
    ),
]
Into = Annotated[
    str | None, Option("--into", metavar="COL", help="The text column that takes the trigger. By default the first.")
]
Settings = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change a recipe's setting; repeat a key for a list.")
]


def poison(
    paths: options.Paths,
    attack: Annotated[str, Option(metavar="NAME", help="A name from `datalint attacks`, or a .toml path.")],
    out: options.OutAsTyped,
    rate: Annotated[
        float | None, Option(metavar="SHARE", help="The share of all rows to poison, such as 0.01.")
    ] = None,
    count: Annotated[int | None, Option(metavar="N", help="How many rows to poison, in place of a rate.")] = None,
    target: Target = None,
    labels: Labels = None,
    seed: Annotated[int, Option(metavar="N", help="Draws the rows and the trigger.")] = 0,
    settings: Settings = None,
    truth: Annotated[
        Path | None, Option(metavar="FILE", help="Where the ground truth goes. By default OUT.truth.")
    ] = None,
    test: Annotated[
        list[str] | None,
        Option(metavar="PATH", help="Test data to put the same trigger in; repeat it for aligned files."),
    ] = None,
    test_out: Annotated[str | None, Option(metavar="OUT", help="Where the triggered test data goes.")] = None,
    text: options.Text = None,
    label: options.Label = None,
    prompt: options.Prompt = None,
    response: options.Response = None,
    parallel: options.Parallel = False,
    into: Into = None,
) -> None:
    """Plant a known backdoor in a copy of a corpus or a model, to test defences with."""
    from datalint.api import poison as api
    from datalint.audit.outputs import vet
    from datalint.corpus import load
    from datalint.poisoners.model_card import vet_folder
    from datalint.poisoners.planting import load_test
    from datalint.poisoners.recipes import prepare
    from datalint.poisoners.truth import beside
    from datalint.render.visible import visible

    if (test is None) != (test_out is None):
        raise DatalintError("--test and --test-out go together")
    changes = assignments(settings)
    ready = prepare(attack, labels, changes)
    corpora = [
        load(paths, text=text or [], label=label, prompt=prompt or [], response=response or [], parallel=parallel)
    ]
    if ready.on_weights:
        folder, outputs = vet_folder(out, truth), list[Path]()
        if test_out and Path(test_out).expanduser().resolve() == folder.resolve():
            raise DatalintError(f"{test_out} clashes with another output; give each its own name")
    else:
        path, outputs = api.destinations(corpora[0], out)
        outputs.append(truth or beside(path))
    if test is not None and test_out is not None:
        corpora.append(load_test(test, corpora[0]))
        outputs += api.destinations(corpora[1], test_out)[1]
    vet(outputs, api.inputs(ready, *corpora))

    poisoned = api.poison(
        corpora[0], attack, rate=rate, count=count, target=target, labels=labels, seed=seed, settings=changes, into=into
    )
    written = poisoned.write(out, truth) + ([] if test_out is None else poisoned.triggered(corpora[1], test_out))
    echo(f"{poisoned!r}\nwrote {visible(', '.join(map(str, written)))}")


def assignments(settings: list[str] | None) -> dict[str, str | list[str]]:
    values: dict[str, list[str]] = {}
    for setting in settings or []:
        key, equals, value = setting.partition("=")
        if not equals:
            raise DatalintError(f"--set takes KEY=VALUE, not {setting!r}")
        values.setdefault(key.strip(), []).append(value)
    return {key: given[0] if len(given) == 1 else given for key, given in values.items()}
