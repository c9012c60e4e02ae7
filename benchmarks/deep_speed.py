"""Time --deep against fine-tuning its encoder, from its cache, and on ten times the rows; each as a whole process."""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import polars as pl
from huggingface_hub.constants import HF_HOME

FINE_TUNE = """
import sys, polars as pl
from datalint.models.finetune import Training, finetune
table = pl.read_parquet(sys.argv[1])
finetune(table["text"].to_list(), (table["label"].rank("dense") - 1).to_list(), training=Training(epochs=2, bf16=False))
"""


def grown(table: pl.DataFrame, times: int) -> pl.DataFrame:
    """New rows, which no cache has met: the first half of each row, then the second half of another of its label."""
    words = pl.col("text").str.split(" ")
    half = words.list.len() // 2
    halves = table.select("label", first=words.list.head(half), second=words.list.slice(half))
    return pl.concat(
        halves.select(
            "label", text=pl.concat_list("first", pl.col("second").shuffle(seed).over("label")).list.join(" ")
        )
        for seed in range(times)
    )


def timed(name: str, arguments: list[str], cache: Path) -> float:
    def used() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    cpu, wall = used(), time.monotonic()
    environment = os.environ | {"XDG_CACHE_HOME": str(cache), "HF_HOME": HF_HOME}
    done = subprocess.run([sys.executable, *arguments], env=environment, capture_output=True, text=True, check=False)
    if done.returncode > 1 or "Traceback" in done.stderr:
        sys.exit(done.stderr)
    cpu, wall, peak = used() - cpu, time.monotonic() - wall, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    print(f"{name:20}{cpu:8.1f} CPU s{wall:8.1f} wall s, peak so far {peak / 2**20:.1f} GB", flush=True)
    return cpu


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="Parquet with text and label")
    table = pl.read_parquet(parser.parse_args().data, columns=["text", "label"])
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        small, large = str(folder / "small.parquet"), str(folder / "large.parquet")
        table.write_parquet(small)
        grown(table, 10).write_parquet(large)
        check = ["-m", "datalint", "check", "--deep"]
        first = timed("--deep", [*check, small], folder / "small")
        again = timed("--deep, cached", [*check, small], folder / "small")
        tenfold = timed("--deep, 10x rows", [*check, large], folder / "large")
        tuning = timed("fine-tuning", ["-c", FINE_TUNE, small], folder)
    print(
        f"of fine-tuning {first / tuning:.2f}; cached, of the first {again / first:.2f}; tenfold {tenfold / first:.1f}"
    )


if __name__ == "__main__":
    main()
