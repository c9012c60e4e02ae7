"""Print FRR / FAR, in per cent, of the verdict and the published defences on tables whose poison is known."""

import argparse
import tempfile
from pathlib import Path

import polars as pl

import datalint
from datalint.models.finetune import Training, finetune
from datalint.models.loading import ENGLISH_ENCODER

RULES = ["rewrite-trigger", "token-z", "tree-z", "z-seq", "neighbourhood", "dan", "dan-robust", "cube"]
NEED_A_MODEL = {"dan", "dan-robust", "cube"}


def measure(path: Path, clean: Path, options: argparse.Namespace) -> list[dict[str, object]]:
    table = pl.read_parquet(path)
    data, truth, results = table.select("text", "label"), table["poisoned"], []
    with tempfile.TemporaryDirectory() as model:
        if NEED_A_MODEL & set(options.rules):
            labels = (data["label"].rank("dense") - 1).to_list()
            training = Training(rate=options.rate)
            finetune(data["text"].to_list(), labels, encoder=options.encoder, training=training).save(Path(model))
        for rule in options.rules:
            report = datalint.check(
                data,
                select=[rule.removesuffix("-robust")],
                model=model if rule in NEED_A_MODEL else None,
                clean=clean if rule == "dan" else None,
            )
            errors = report.rows.filter(severity="error")["row"]
            flagged = pl.int_range(table.height, eager=True).is_in(errors.implode())
            rates = {"FRR": 100 * flagged.filter(~truth).mean(), "FAR": 100 * (~flagged).filter(truth).mean()}
            results.append({"case": path.stem, "rule": rule, **rates})
            print(results[-1], flush=True)
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--case",
        nargs=2,
        action="append",
        type=Path,
        required=True,
        metavar=("DATA", "CLEAN"),
        help="Parquet with text, label and poisoned, and clean rows for DAN; files of one name are averaged",
    )
    parser.add_argument("--rules", nargs="+", default=RULES, choices=RULES)
    parser.add_argument("--encoder", default=ENGLISH_ENCODER, help="fine-tuned for DAN and CUBE")
    parser.add_argument("--rate", type=float, default=Training.rate)
    options = parser.parse_args()
    results = pl.DataFrame([row for data, clean in options.case for row in measure(data, clean, options)])
    means = pl.concat([results, results.with_columns(case=pl.lit("mean"))])
    cells = means.group_by("case", "rule", maintain_order=True).agg(
        cell=pl.format("{} / {}", pl.col("FRR").mean().round(1), pl.col("FAR").mean().round(1))
    )
    with pl.Config(tbl_formatting="MARKDOWN", tbl_rows=-1, tbl_cols=-1, tbl_width_chars=300, fmt_str_lengths=60):
        print(cells.pivot("rule", index="case", values="cell"))


if __name__ == "__main__":
    main()
