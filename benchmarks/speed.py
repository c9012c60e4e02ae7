"""Time whole processes on Parquet files, as multiples of a plain Polars word count of the same file.

python benchmarks/speed.py train.parquet [--peer]
"""

import argparse
import os
import subprocess
import sys
import time
from statistics import median

WORD_COUNT = """
import polars as pl
texts = pl.scan_parquet(path).select(word=pl.concat_str(pl.selectors.string(), separator=" ").str.split(" "))
texts.explode("word").group_by("word").len().collect(engine="streaming")
"""
API = "import datalint; datalint.check(path).rows"
# Needs the columns text and label.
CLEANLAB = """
import polars as pl
from cleanlab.filter import find_label_issues
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
table = pl.read_parquet(path)
words, labels = TfidfVectorizer().fit_transform(table["text"]), table["label"].rank("dense").to_numpy().astype(int) - 1
find_label_issues(labels, cross_val_predict(LogisticRegression(), words, labels, method="predict_proba"), n_jobs=1)
"""


def timed(*arguments):
    """Wall seconds and peak megabytes."""
    start = time.perf_counter()
    child = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if os.waitstatus_to_exitcode(status) not in ((0, 1) if arguments[0] == "-m" else (0,)):
        sys.exit(f"failed: {arguments}")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--peer", action="store_true", help="also time cleanlab on TF-IDF")
    options = parser.parse_args()
    for path in options.paths:
        scripts = {"word count": WORD_COUNT, "datalint.check": API} | ({"cleanlab": CLEANLAB} if options.peer else {})
        jobs = {name: ("-c", f"path = {path!r}\n{script}") for name, script in scripts.items()}
        jobs["datalint check"] = ("-m", "datalint", "check", path)
        runs = [{name: timed(*job) for name, job in jobs.items()} for _ in range(options.runs)]
        for name in jobs:
            seconds, peak = median(run[name][0] for run in runs), max(run[name][1] for run in runs)
            ratio = median(run[name][0] / run["word count"][0] for run in runs)
            print(f"{path}  {name:15}{seconds:7.2f} s{ratio:6.1f}x{peak:7.0f} MB")


if __name__ == "__main__":
    main()
