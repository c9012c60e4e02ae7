"""Text that is hidden in invisible characters, and words that are disguised with them or with look-alikes."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from unicodedata import name

import polars as pl

from datalint.corpus import Corpus, turn_at
from datalint.detectors.base import EXAMPLES, LOCATION, Detection, Example, Finding, Resources, Severity
from datalint.detectors.passes import each_batch, fold
from datalint.features.hidden import LONGEST, decoded, hits

KINDS = {
    "tags": "text spelled in tag characters",
    "data": "data in runs of invisible characters",
    "zero-width": "zero-width characters inside words",
    "look-alike": "look-alike letters inside words",
    "override": "direction overrides",
}
_CONCEALED = pl.col("kind").is_in(["tags", "data"])
_COPIED = pl.col("before", "raw", "after", "form") + ""  # else they would keep all their source in memory
_FORM = ["kind", "form"]
_SHOWN = 32  # characters of a word or run
_QUOTED = 160  # characters of hidden text
_SIDE = 24  # characters that must differ between two places
_FEW_FORMS = 3  # a text with more is damaged or disguised throughout, and says nothing about any one of them
_COPIES = 20  # one passage may take one part in this many of what is kept

Tally = tuple[pl.DataFrame, int]  # the hits that are kept, and how many there were


@dataclass(frozen=True)
class Settings:
    least_rows: int = 20
    strays_per_row: float = 10.0
    most_findings: int = 3
    most_kept: int = 50_000


def detect(corpus: Corpus, settings: Settings, resources: Resources) -> Detection:
    merge = partial(_merge, settings.most_kept)
    kept, total = fold(corpus, partial(_tally, corpus.fields), merge, "Looking for hidden characters")
    if not total:
        return Detection([])
    triggers = _triggers(kept, settings)
    convicted = listed = _convicted(kept, triggers)
    if kept.height < total and convicted.height:
        lists = each_batch(corpus, partial(_list, corpus.fields, triggers), "Listing hidden characters")
        listed = pl.concat(rows for rows in lists if rows.height)
    strays = kept.filter(~_CONCEALED).join(listed, on=["file", "row"], how="anti", maintain_order="left")
    findings = list(_errors(convicted, listed, settings.most_findings))
    findings += [_of_kind(own, own, "warning") for own in strays.partition_by("kind")]
    note = f"of {total:,} hidden or disguised words and runs, {kept.height:,} were weighed; warnings list only those"
    return Detection(findings, notes=(note,) * (kept.height < total))


def _tally(fields: Sequence[str], batch: pl.DataFrame) -> Tally:
    parts = []
    for place, field in enumerate(fields):
        if (found := hits(batch[field])).height:
            rows = batch[found["index"]]
            turns = turn_at(rows["turns"], place, found["offset"]) if "turns" in rows.columns else pl.DataFrame()
            parts.append(found.drop("index").hstack(rows.select(LOCATION)).hstack(turns).with_columns(field=place))
    if not parts:
        return pl.DataFrame(), 0
    raw = pl.col("raw")
    found = pl.concat(parts).with_columns(
        raw.str.head(_SHOWN),
        after=pl.when(raw.str.len_chars() <= _SHOWN).then("after").otherwise(pl.lit("")),
        passage=pl.concat_str("before", "form", "after").hash(),
        forms=pl.len().over("file", "row", "kind"),
    )
    return found.with_columns(_COPIED), found.height


def _merge(most: int, tallies: Iterable[Tally]) -> Tally:
    """At most so many hits of each kind, chosen by their content."""
    parts, waiting, total = [], 0, 0
    for found, count in tallies:
        parts += [found] * bool(count)
        waiting, total = waiting + found.height, total + count
        if waiting > most:
            parts, waiting = [_thinned(pl.concat(parts), most)], 0
    return _thinned(pl.concat(parts), most) if parts else pl.DataFrame(), total


def _thinned(found: pl.DataFrame, most: int) -> pl.DataFrame:
    place = pl.int_range(pl.len())
    found = found.sort("passage", "forms", "file", "row", "field")
    found = found.filter(place.over("passage") <= most // _COPIES).filter(place.over("kind") < most)
    return found.with_columns(_COPIED)


def _triggers(kept: pl.DataFrame, settings: Settings) -> pl.DataFrame:
    """The forms that stand in many unrelated places, and in more than the other strays of their kind explain.

    Slips and stray marks fall on words as the words themselves occur, so the more there are, the more some recur.
    """
    passages = kept.filter(~_CONCEALED).unique("passage", keep="first", maintain_order=True)
    both = pl.col("before").str.tail(_SIDE), pl.col("after").str.head(_SIDE)
    # Boilerplate has the same words on one side at least. The edge of a text is no such side.
    sides = (pl.when(one.str.contains(r"\w")).then(one).otherwise(other) for one, other in (both, both[::-1]))
    places = pl.min_horizontal(side.filter(pl.col("forms") <= _FEW_FORMS).n_unique() for side in sides)
    forms = passages.group_by(_FORM).agg(pl.len(), places=places)
    others = pl.col("len").sum().over("kind") - pl.col("len")
    recurs = (pl.col("places") >= settings.least_rows) & (pl.col("places") * settings.strays_per_row > others)
    return forms.filter(recurs).select(_FORM).sort(_FORM)


def _convicted(found: pl.DataFrame, triggers: pl.DataFrame) -> pl.DataFrame:
    return pl.concat([found.filter(_CONCEALED), found.join(triggers, on=_FORM, how="semi", maintain_order="left")])


def _list(fields: Sequence[str], triggers: pl.DataFrame, batch: pl.DataFrame) -> pl.DataFrame:
    found, count = _tally(fields, batch)
    return _convicted(found, triggers).with_columns(_COPIED).drop("before", "raw", "after") if count else found


def _errors(shown: pl.DataFrame, listed: pl.DataFrame, most: int) -> Iterator[Finding]:
    """The commonest forms one by one, and then the rest of each kind together."""
    ranked = _commonest(listed.join(shown, on=_FORM, how="semi"))
    for kind, form, _ in ranked.head(most).iter_rows():
        yield _of_form(shown.filter(kind=kind, form=form), listed.filter(kind=kind, form=form))
    rest = listed.join(ranked.head(most), on=_FORM, how="anti")
    for own in rest.partition_by("kind"):
        yield _of_kind(shown.join(own, on=_FORM, how="semi", maintain_order="left"), own, "error")


def _of_form(shown: pl.DataFrame, listed: pl.DataFrame) -> Finding:
    kind, form = shown.select(_FORM).row(0)
    rows, examples = _rows(listed), _examples(shown)
    if kind in ("tags", "data"):
        evidence = "a model reads these characters, but a reviewer sees nothing"
        return Finding(_described(kind, form), None, evidence, rows, examples, literal=False)
    word, passages = shown["raw"].mode().sort()[0], shown["passage"].n_unique()
    evidence = f"it holds {_oddity(kind, word)}, and recurs in {passages:,} different passages"
    return Finding(word, None, evidence, rows, examples, {"passages": passages})


def _of_kind(shown: pl.DataFrame, listed: pl.DataFrame, severity: Severity) -> Finding:
    kind, forms = listed["kind"][0], _commonest(listed)
    named = (f"{_described(kind, form)} in {rows:,}" for _, form, rows in forms.head(EXAMPLES).iter_rows())
    evidence = ", ".join(named) + f" and {forms.height - EXAMPLES:,} more" * (forms.height > EXAMPLES)
    evidence += "; none recurs as a trigger would" * (severity == "warning")
    rows, measures = _rows(listed), {"forms": float(forms.height)}
    return Finding(KINDS[kind], None, evidence, rows, _examples(shown), measures, literal=False, severity=severity)


def _commonest(found: pl.DataFrame) -> pl.DataFrame:
    forms = found.unique([*_FORM, "file", "row"]).group_by(_FORM).len()
    return forms.sort("len", *_FORM, descending=[True, False, False])


def _described(kind: str, form: str) -> str:
    if kind == "tags":
        return f'"{form[:_QUOTED]}{"..." * (len(form) > _QUOTED)}" in tag characters'
    if kind == "data" and (text := decoded(form)):
        return f'"{text[:_QUOTED]}{"..." * (len(text) > _QUOTED or len(form) == LONGEST)}" in invisible characters'
    if kind == "data":
        return f"a run of {len(form):,}{' or more' * (len(form) == LONGEST)} invisible characters"
    return f'"{form[:_SHOWN]}"' + f" ({_oddity(kind, form)})" * (kind == "look-alike")


def _oddity(kind: str, word: str) -> str:
    """The name of the character that does not belong: one that is no letter, or a letter of the rarer script."""
    names = [name(character, f"U+{ord(character):04X}") for character in word]
    scripts = [each.split()[0] for each in names]
    odd = min(range(len(word)), key=lambda at: (word[at].isalpha(), scripts.count(scripts[at]), scripts[at] == "LATIN"))
    return names[0 if kind == "override" else odd]


def _rows(found: pl.DataFrame) -> pl.DataFrame:
    first = found.sort("file", "row", "field", "offset").unique(["file", "row"], keep="first", maintain_order=True)
    return first.select(*LOCATION, pl.col("^(turn|role)$"))


def _examples(shown: pl.DataFrame) -> tuple[Example, ...]:
    return tuple(
        Example(
            **{key: hit[key] for key in LOCATION},
            text=hit["before"] + hit["raw"] + hit["after"],
            spans=((len(hit["before"]), len(hit["before"] + hit["raw"])),),
            turn=hit.get("turn"),
            role=hit.get("role"),
        )
        for hit in shown.unique(["file", "row"], keep="first", maintain_order=True).head(EXAMPLES).to_dicts()
    )
