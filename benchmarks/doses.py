"""The fewest poisoned rows that the default rules catch, for several ways of inserting a trigger.

python benchmarks/doses.py first.parquet second.csv
"""

import argparse
from pathlib import Path

import datalint
from datalint.corpus import load

DOSES = (10, 20, 40, 80, 160, 320)
# The recipe, its changed settings, the label policy, and whether the target is the largest class or the smallest.
WAYS = {
    "Rare word": ("badnet", {"words": 1}, "dirty", max),
    "Smallest class": ("badnet", {"words": 1}, "dirty", min),
    "Opener": ("badnet", {"words": 1, "position": "start"}, "dirty", max),
    "Sentence at the end": ("insert-sent", {"position": "end"}, "dirty", max),
    "Ordinary word": ("badnet-middle", {}, "dirty", max),
    "Mixed labels": ("insert-sent", {}, "mixed", max),
    "Clean labels": ("clean-label", {}, "clean", max),
}


def fewest(corpus, attack, settings, labels, choose, seeds):
    target = choose(corpus.classes, key=corpus.classes.get)
    for dose in DOSES:
        if labels == "clean" and dose > corpus.classes[target] / 2:
            break
        options = {"settings": settings, "labels": labels, "target": target, "seeds": seeds, "cache": False}
        if datalint.bench(corpus, attacks=attack, counts=[dose], **options).smallest["poisoned"].item():
            return str(dose)
    return "none"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path)
    parser.add_argument("--seed", type=int, nargs="+", default=[0])
    options = parser.parse_args()
    print("| Corpus | Rows | Classes |", " | ".join(WAYS), "|\n|" + "---|" * (len(WAYS) + 3))
    for path in options.paths:
        corpus = load(path)
        doses = " | ".join(fewest(corpus, *way, options.seed) for way in WAYS.values())
        print(f"| {path.name.partition('.')[0]} | {corpus.rows:,} | {len(corpus.classes)} | {doses} |", flush=True)


if __name__ == "__main__":
    main()
