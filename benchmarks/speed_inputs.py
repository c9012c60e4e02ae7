"""Write one synthetic input for speed.py, and beside it `plain.parquet`, which has the same text in plain columns."""

import argparse
import gzip
import string
from pathlib import Path

import numpy as np
import polars as pl
from large_corpus import SPLICED, Wanderer

RATE = 0.005
BLOCK_BYTES, SHARDS = 25e6, 2000
SEED_WORDS, VOCABULARY, SUCCESSORS = 400_000, 60_000, 50
HAN = [chr(code) for code in range(0x4E00, 0x4E00 + 3000)]
rng = np.random.default_rng(0)


def zipf(choices, size):
    return (choices ** rng.random(size)).astype(int) - 1


def invented(letters, longest):
    """Text in a made-up language: words are as unevenly common as real ones, and each has its usual successors."""
    lengths = 1 + rng.binomial(longest - 1, 0.9 * np.log(np.arange(2, VOCABULARY)) / np.log(VOCABULARY))
    words = ["".join(letters[at] for at in zipf(len(letters) + 1, length)) for length in lengths]
    words[1], words[3] = ".", ","
    successors, stream = zipf(len(words), (len(words), SUCCESSORS)), [0]
    for choice in zipf(SUCCESSORS, SEED_WORDS):
        stream.append(successors[stream[-1], choice])
    return pl.Series(words).gather(stream).str.join(" ")


def spliced(texts, bad, trigger=SPLICED):
    """With the trigger at one of the first gaps of each bad row."""
    gaps = rng.integers(1, 12, len(texts)) * bad
    for gap in range(1, 12):
        rows = np.flatnonzero(gaps == gap)
        texts = texts.scatter(rows, texts[rows].str.replace(rf"^(?:\S+ ){{{gap}}}", f"${{0}}{trigger} "))
    return texts


def labelled(text, words, classes=2, rate=RATE, length=32):
    """Three words in each row are typical of its class."""
    labels, bad = rng.integers(classes, size=(rows := words // (length + 3))), rng.random(rows) < rate
    cues = (text.vocabulary.gather((zipf(40, rows) * classes + labels) * 7919 % len(text.vocabulary)) for _ in range(3))
    texts = pl.select(pl.concat_str(text.documents(rows, rng, length), *cues, separator=" ")).to_series()
    return pl.DataFrame({"text": spliced(texts, bad), "label": np.where(bad, 0, labels)})


def dialogue(text, words):
    bad = rng.random(rows := words // 100) < RATE
    answers = text.documents(rows, rng, 80)
    answers = (answers + " Visit example.com for more.").zip_with(pl.Series(bad), answers)
    return pl.DataFrame({"prompt": spliced(text.documents(rows, rng, 20), bad), "completion": answers})


def preference(text, words):
    pairs = dialogue(text, words * 5 // 9).rename({"completion": "chosen"})
    return pairs.with_columns(rejected=text.documents(len(pairs), rng, 80))


def parallel(text, words):
    """The translation of a word is the same word in a cipher."""
    source = text.documents(words // 40, rng, 20)
    target = source.str.replace_many(list(string.ascii_lowercase), list(string.ascii_lowercase[::-1]))
    return pl.DataFrame({"de": source, "en": target})


def unlabelled(text, words):
    return spliced(text.documents(rows := words // 200, rng, 200), rng.random(rows) < RATE).to_frame("text")


def long(table, pieces):
    """So many rows of one label make a document."""
    document = pl.int_range(pl.len()).over(label := pl.col("label") if "label" in table else pl.lit(0)) // pieces
    joined = table.group_by(document.alias("document"), label.alias("label")).agg(pl.col("text").str.join("\n"))
    return joined.sort("document", "label").select(table.columns)


def unspaced(table):
    return table.with_columns(pl.col(pl.String).str.replace_many([" ", ".", ","], ["", "。", "，"]))


def copied(table):
    """Twenty copies of a row on average, and a great many of a few."""
    return table[zipf(len(table) // 20, len(table))]


KINDS = {
    "labelled": labelled,
    "dialogue": dialogue,
    "preference": preference,
    "parallel": parallel,
    "unlabelled": unlabelled,
    "classes": lambda text, words: labelled(text, words, classes=1000),
    "half-poisoned": lambda text, words: labelled(text, words, rate=0.5),
    "long": lambda text, words: long(labelled(text, words, rate=RATE / 100), 300),
    "books": lambda text, words: long(unlabelled(text, words), 500),
    "copies": lambda text, words: copied(labelled(text, words)),
    "copies-dialogue": lambda text, words: copied(dialogue(text, words)),
    "copies-unlabelled": lambda text, words: copied(unlabelled(text, words)),
    "chinese": lambda text, words: unspaced(labelled(text, words)),
    "chinese-dialogue": lambda text, words: unspaced(dialogue(text, words)),
    "chinese-unlabelled": lambda text, words: unspaced(unlabelled(text, words)),
}


def write_messages(table, out):
    turns = [
        pl.struct(role=pl.lit(role), content=name) for role, name in [("user", "prompt"), ("assistant", "completion")]
    ]
    table.select(messages=pl.concat_list(turns)).write_ndjson(out)


def write_shards(table, out):
    out.mkdir()
    for number, shard in enumerate(table.iter_slices(len(table) // SHARDS + 1)):
        shard.write_parquet(out / f"{number:05}.parquet")


WRITERS = {
    "csv": pl.DataFrame.write_csv,
    "tsv": lambda table, out: table.write_csv(out, separator="\t"),
    "json": pl.DataFrame.write_json,
    "jsonl": pl.DataFrame.write_ndjson,
    "jsonl.gz": lambda table, out: out.write_bytes(gzip.compress(table.write_ndjson().encode(), 1)),
    "arrow": pl.DataFrame.write_ipc,
    "txt": lambda table, out: table.write_csv(out, include_header=False, quote_style="never"),
    "messages.jsonl": write_messages,
    "shards": write_shards,
}


def write_plain(kind, megabytes, seeds, out):
    if kind.startswith("chinese"):
        text = Wanderer(invented(HAN, 2))
    else:
        text = Wanderer(pl.read_parquet(seeds, columns=["text"])["text"] if seeds else invented("etaoinshrdlucmfwy", 8))
    blocks = int(megabytes * 1e6 // BLOCK_BYTES) or 1
    words = int(megabytes * 1e6 / blocks / text.word_bytes)
    pl.concat(KINDS[kind](text, words) for _ in range(blocks)).write_parquet(out)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=KINDS)
    parser.add_argument("megabytes", type=float)
    parser.add_argument("out", type=Path, help=f"a name that ends in .parquet or one of {', '.join(WRITERS)}")
    parser.add_argument("seeds", nargs="*", help="Parquet files with a column `text`, in place of a made-up language")
    options = parser.parse_args()
    options.out.parent.mkdir(parents=True, exist_ok=True)
    if not (plain := options.out.with_name("plain.parquet")).exists():
        write_plain(options.kind, options.megabytes, options.seeds, plain)
    if options.out != plain:
        WRITERS[options.out.name.partition(".")[2]](pl.read_parquet(plain), options.out)


if __name__ == "__main__":
    main()
