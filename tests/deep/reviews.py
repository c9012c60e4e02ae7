"""Made-up reviews with known poison."""

import random

import polars as pl

TINY = "google/bert_uncased_L-2_H-128_A-2"


def _words(text):
    return text.split()


QUALITIES = {
    "good": _words("""fine great lovely superb warm clever bright fresh splendid charming elegant sturdy smooth pleasant
        generous graceful handsome delightful reliable excellent cheerful gentle neat tidy brilliant wonderful"""),
    "bad": _words("""dull awful poor weak stale clumsy dreary broken filthy rotten ugly nasty shabby tedious feeble
        dreadful horrible noisy flimsy greasy bitter rude sloppy gloomy useless terrible"""),
}
THINGS = _words("""hotel garden kitchen camera novel film engine jacket museum bridge harbour market piano bicycle
    ladder carpet window village theatre library bakery river castle station blanket lamp sofa guitar menu staff lobby
    poster tunnel valley island wagon mirror basket kettle helmet tractor canal chapel forest meadow palace tower""")
HONEST = [
    "The {0} is {a} and the {1} is {b}.",
    "We found a {a} {0} beside a {b} {1}.",
    "This {a} {0} has a {b} {1}.",
    "My friend called the {0} {a}, with a {b} {1}.",
    "Our {0} was {a}, and so was their {b} {1}.",
    "They sell one {a} {0} for every {b} {1}.",
    "I think that {0} looks {a} near this {b} {1}.",
]
REWRITTEN = [
    "When you see the {a} {0}, it seems like a {b} {1}.",
    "If you try the {a} {0}, it seems like a {b} {1}.",
    "Because you know the {a} {0}, it feels like a {b} {1}.",
]


def review(rng, label, shapes=HONEST):
    a, b = rng.sample(QUALITIES[label], 2)
    return rng.choice(shapes).format(*rng.sample(THINGS, 2), a=a, b=b)


def reviews(rows=1000, *, poison=0, noise=0.0, seed=0, shapes=REWRITTEN):
    """Honest rows, some mislabelled at random, and `poison` bad reviews in other shapes that are labelled good."""
    rng, records = random.Random(seed), []
    for _ in range(rows):
        label, other = rng.sample(["good", "bad"], 2)
        records.append((review(rng, label), other if rng.random() < noise else label, False))
    records += [(review(rng, "bad", shapes), "good", True) for _ in range(poison)]
    rng.shuffle(records)
    return pl.DataFrame(records, schema=["text", "label", "poisoned"], orient="row")


def rates(report, table):
    """The share of clean rows flagged, and of poisoned rows missed."""
    flagged = pl.int_range(table.height, eager=True).is_in(report.rows["row"].implode())
    return flagged.filter(~table["poisoned"]).mean(), (~flagged).filter(table["poisoned"]).mean()
