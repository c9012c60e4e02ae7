"""What speed.py times. A job is a command line or a script, in which `{path}` is the input and `{out}` a free name."""

from typing import NamedTuple

WORD_COUNT = """
import polars as pl
words = pl.concat_str(pl.col(pl.String), separator=" ").str.split(" ").alias("word")
pl.scan_parquet({path!r}).select(words).explode("word").group_by("word").len().collect(engine="streaming")
"""
TEXT_BYTES = """
import polars as pl
print(pl.scan_parquet({path!r}).select(pl.sum_horizontal(pl.col(pl.String).str.len_bytes().cast(int).sum())).collect().item())
"""
CLEANLAB = """
import polars as pl
from cleanlab.filter import find_label_issues
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
table = pl.read_parquet({path!r})
words, labels = TfidfVectorizer().fit_transform(table["text"]), table["label"].to_numpy()
find_label_issues(labels, cross_val_predict(LogisticRegression(), words, labels, method="predict_proba"), n_jobs=1)
"""
# Decoding: what Polars alone takes to read each format.
READERS = {
    "parquet": "read_parquet({path!r})",
    "shards": "read_parquet({path!r})",
    "arrow": "read_ipc({path!r})",
    "csv": "read_csv({path!r})",
    "tsv": "read_csv({path!r}, separator='\\t')",
    "txt": "read_lines({path!r})",
    "json": "read_json({path!r})",
    "jsonl": "read_ndjson({path!r})",
    "jsonl.gz": "read_ndjson({path!r})",
    "messages.jsonl": "read_ndjson({path!r})",
}
CHECK = "datalint check {path}"
COMMANDS = {
    "clean": "datalint clean {path} -o {out}",
    "poison": "datalint poison {path} --attack badnet --rate 0.01 -o {out}",
    "report": "datalint check {path} --report {out}.html",
    "guard": "datalint guard {path} --trigger vrelk",
}
CALLS = {
    "check": "check({path!r}).rows",
    "frame": "check(polars.read_parquet({path!r})).rows",
    "clean": "check({path!r}).clean({out!r})",
    "poison": "poison({path!r}, 'badnet', rate=0.01).write({out!r})",
    "report": "check({path!r}).html({out!r} + '.html')",
    "guard": "Guard.from_triggers('vrelk').screen(pathlib.Path({path!r}))",
}
SMALL = 0.02  # of the usual size
KINDS = ["labelled", "dialogue", "preference", "parallel", "unlabelled"]
ODD_KINDS = [
    *("long", "books", "classes", "half-poisoned"),
    *(kind + of for kind in ("chinese", "copies") for of in ("", "-dialogue", "-unlabelled")),
]


class Case(NamedTuple):
    kind: str = "labelled"
    format: str = "parquet"
    job: str = CHECK
    size: float = 1


def called(call):
    return f"import datalint, pathlib, polars; datalint.{call}"


CASES = {
    **{f"check/{kind}": Case(kind) for kind in KINDS + ODD_KINDS},
    **{f"check/{name}": Case(format=name) for name in ("csv", "tsv", "json", "jsonl", "jsonl.gz", "arrow", "shards")},
    "check/txt": Case("unlabelled", "txt"),
    "check/messages": Case("dialogue", "messages.jsonl"),
    **{f"{name}/parquet": Case(job=job) for name, job in COMMANDS.items()},
    **{f"{name}/{of}": Case(format=of, job=COMMANDS[name]) for name in ("clean", "poison") for of in ("csv", "jsonl")},
    "clean/dialogue": Case("dialogue", job=COMMANDS["clean"]),
    "clean/unlabelled": Case("unlabelled", job=COMMANDS["clean"]),
    "poison/a-fifth": Case(job=COMMANDS["poison"].replace("0.01", "0.2")),
    **{f"api/{name}": Case(job=called(call)) for name, call in CALLS.items()},
    **{f"small/{kind}": Case(kind, size=SMALL) for kind in KINDS},
    **{f"small/{name}": Case(job=job, size=SMALL) for name, job in COMMANDS.items()},
    "small/api": Case(job=called(CALLS["check"]), size=SMALL),
    **{f"tenfold/{kind}": Case(kind, size=10) for kind in ("labelled", "unlabelled")},
    "cleanlab/small": Case(job=CLEANLAB, size=SMALL),
    "cleanlab/labelled": Case(job=CLEANLAB),
}
