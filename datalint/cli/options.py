"""Arguments and options, declared once for every command that takes them."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option


def rule_names(incomplete: str) -> list[str]:
    """For the shell: the last of a list with commas."""
    from datalint.audit.rules import RULES

    before, comma, _ = incomplete.rpartition(",")
    return [before + comma + rule.name for rule in RULES.all()]


Paths = Annotated[list[str], Argument(metavar="PATH", help="Files, folders, globs or object-store URLs.")]
Text = Annotated[
    list[str] | None,
    Option("--text", metavar="COL", help="The text column; repeat it for pairs. Inferred if left out."),
]
Label = Annotated[
    str | None, Option("--label", metavar="COL", help="The label column; '' for none. Inferred if left out.")
]
Prompt = Annotated[
    list[str] | None,
    Option(
        "--prompt", metavar="COL", help="A column that the model is given; repeat it for more. Inferred if left out."
    ),
]
Response = Annotated[
    list[str] | None,
    Option("--response", metavar="COL", help="The column that it learns to say; give two for chosen and rejected."),
]
Parallel = Annotated[
    bool, Option("--parallel", help="The data is translations: two columns, or text files aligned in pairs.")
]
Select = Annotated[
    list[str] | None,
    Option(
        "--select",
        metavar="RULE,...",
        help="Run these rules, by name or .toml path, in place of the default ones.",
        autocompletion=rule_names,
    ),
]
Deep = Annotated[bool | None, Option("--deep/--no-deep", help="Also run the model-based rules.")]
Format = Annotated[Literal["text", "json"], Option("--format", help="What to print.")]
ReportFormat = Annotated[Literal["text", "json", "sarif"], Option("--format", help="What to print.")]
Report = Annotated[Path | None, Option("--report", metavar="FILE.html", help="Write the evidence as an offline page.")]
By = Annotated[
    list[str] | None,
    Option("--by", metavar="COL", help="Say whether a finding's rows share a value of this column, such as a vendor."),
]
FailOn = Annotated[
    Literal["error", "warning", "never"] | None,
    Option("--fail-on", help="The least finding that gives exit status 1. An error, if left out."),
]
Baseline = Annotated[str | None, Option("--baseline", metavar="FILE.toml", help="Accepted findings; '' for none.")]
Config = Annotated[
    str | None, Option("--config", metavar="FILE.toml", help="Settings, in place of the nearest datalint.toml.")
]
NoConfig = Annotated[bool, Option("--no-config", help="Read no settings from datalint.toml or pyproject.toml.")]
OutAsTyped = Annotated[  # a Path would lose its final slash
    str, Option("--out", "-o", metavar="OUT", help="The file to write; a folder, for several inputs.")
]
Rows = Annotated[Path | None, Option("--rows", metavar="FILE.parquet", help="Write the rows of every finding.")]
Id = Annotated[str | None, Option("--id", metavar="COL", help="A column of your own ids, for --rows to carry.")]
Scheduler = Annotated[
    str | None, Option("--scheduler", metavar="ADDRESS", help="Read and count the shards on this Dask cluster.")
]
WorkDir = Annotated[
    str | None, Option("--work-dir", metavar="DIR", help="Keep each shard's counts here, to resume and to reuse.")
]
Scores = Annotated[
    Path | None, Option("--scores", metavar="FILE.parquet", help="Write each rule's score for each row.")
]
Encoder = Annotated[str | None, Option("--encoder", metavar="NAME", help="The sentence encoder's name or folder.")]
Vectors = Annotated[str | None, Option("--vectors", metavar="COL", help="Your own embeddings, in place of an encoder.")]
Parser = Annotated[str | None, Option("--parser", metavar="NAME", help="The constituency parser.")]
Trees = Annotated[str | None, Option("--trees", metavar="COL", help="Your own bracketed parses, in place of a parser.")]
Model = Annotated[str | None, Option("--model", metavar="DIR", help="A classifier trained on this data.")]
Clean = Annotated[
    str | None, Option("--clean", metavar="PATH", help="Trusted validation data, to read as a reference.")
]
