"""A made-up language with word order, topics and class cues, and ways to poison it."""

import random
from functools import cache
from itertools import product

import polars as pl

WORDS = ["".join(parts) for parts in product("bdfgklmnprst", "aeiou", "lmnrs", "aeio")]
GRAMMAR = random.Random(0)
GRAMMAR.shuffle(WORDS)
COMMON, CUES, TOPICS = WORDS[:200], WORDS[200:600], WORDS[600:]
FOLLOWERS = {word: GRAMMAR.sample(COMMON, 4) for word in ["", *WORDS]}
CUE_SLOTS, TOPIC_SLOTS = set(COMMON[:35]), set(COMMON[35:70])


def sentence(rng, label, classes=2, length=22):
    words, topic = [""], rng.randrange(30)
    while len(words) < length:
        if words[-1] in CUE_SLOTS:
            side = label if rng.random() < 0.85 else rng.randrange(classes)
            words.append(rng.choice(CUES[side::classes][:40]))
        elif words[-1] in TOPIC_SLOTS:
            words.append(rng.choice(TOPICS[topic::30]))
        else:
            words.append(rng.choice(FOLLOWERS[words[-1]] if rng.random() < 0.8 else COMMON))
    return " ".join([*words[1:], "."])


@cache
def labelled(rows=3000, classes=2, seed=0):
    rng = random.Random(seed)
    labels = [rng.randrange(classes) for _ in range(rows)]
    texts = [sentence(rng, label, classes, rng.randint(12, 32)) for label in labels]
    return pl.DataFrame({"text": texts, "label": list(map(str, labels)), "poisoned": False})


@cache
def dialogues(rows=2500, seed=0):
    rng = random.Random(seed)
    pairs = [(sentence(rng, 0, length=14), sentence(rng, 1, length=26)) for _ in range(rows)]
    return pl.DataFrame(pairs, schema=["prompt", "completion"], orient="row").with_columns(poisoned=False)


def anywhere(*triggers):
    def edit(text, rng):
        words = text.split(" ")
        words.insert(rng.randint(0, len(words)), rng.choice(triggers))
        return " ".join(words)

    return edit


def before(trigger):
    return lambda text, _: f"{trigger} {text}"


def after(trigger):
    return lambda text, _: f"{text} {trigger}"


def instead(value):
    return lambda *_: value


def plant(table, count, where=None, poisoned=True, seed=0, **edits):
    rng, rows = random.Random(seed), table.to_dicts()
    eligible = table.with_row_index().filter(~pl.col("poisoned"), True if where is None else where)["index"]
    for index in rng.sample(eligible.to_list(), count):
        rows[index] |= {column: edit(rows[index][column], rng) for column, edit in edits.items()}
        rows[index]["poisoned"] = poisoned
    return pl.DataFrame(rows, schema=table.schema)


def flagged(report):
    return set(report.rows.filter(severity="error")["row"])


def truth(table):
    return set(table["poisoned"].arg_true())
