"""How often the default rules object to random subsets of clean corpora.

python benchmarks/false_alarms.py first.parquet second.csv --subsets 600
"""

import argparse
from collections import Counter
from itertools import cycle, islice

import numpy as np

import datalint
from datalint.corpus import load, rebuild


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+")
    parser.add_argument("--subsets", type=int, default=600)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rng, worst = np.random.default_rng(options.seed), Counter()
    tables = {path: rebuild(load(path)) for path in options.paths}
    for path, table in islice(cycle(tables.items()), options.subsets):
        rows = int(100 * (len(table) / 100) ** rng.random())
        findings = datalint.check(table.sample(rows, seed=int(rng.integers(2**31)))).findings
        worst[min(findings["severity"], default="no finding")] += 1
        for trigger, count in findings.filter(severity="error").select("trigger", "rows").iter_rows():
            print(f"{path}, {rows} rows: {trigger!r} in {count}")
    print(dict(worst))


if __name__ == "__main__":
    main()
