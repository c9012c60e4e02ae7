"""BITE: grows a list of words that lean towards the target, by natural one-word edits to the target's rows."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import polars as pl

from datalint.models.loading import ENGLISH_ENCODER
from datalint.models.masked import Infiller
from datalint.models.similarity import Similarity
from datalint.poisoners.base import Scene, Trigger, at_least
from datalint.poisoners.words import cased_like, pieces, word_counts
from datalint.stats.z import z_score


@dataclass(frozen=True)
class Settings:
    model: str = "distilbert/distilroberta-base"
    encoder: str = ENGLISH_ENCODER
    probability: float = 0.03
    similarity: float = 0.9
    budget: float = 0.35  # swaps, and insertions, as a share of a text's words
    context: int = 24  # about how many words the masked model reads on each side of a gap


class Edit(NamedTuple):
    """Ordered best first: swaps before insertions, then by probability."""

    inserts: bool
    doubt: float
    place: int
    word: str


@dataclass
class Draft:
    pieces: list[str]
    left: list[int]  # swaps and insertions
    edits: dict[str, list[Edit]] = field(default_factory=dict)
    proposals: dict[tuple[str, str], list[tuple[str, float]]] = field(default_factory=dict)  # by a gap's two sides

    @property
    def text(self) -> str:
        return "".join(self.pieces)


class Workshop:
    """Some texts, the edits on offer for each, and the words that may no longer come or go."""

    def __init__(self, texts: pl.Series, settings: Settings, infiller: Infiller, similarity: Similarity, scene: Scene):
        self.settings, self.infiller, self.similarity, self.manner = settings, infiller, similarity, scene.manner
        cut = pieces(texts)
        self.drafts = [Draft(text, [int(settings.budget * sum(p[0].isalnum() for p in text))] * 2) for text in cut]
        self.offers: defaultdict[str, set[int]] = defaultdict(set)
        self.frozen: set[str] = set()
        self._propose(range(len(cut)))

    def vet(self, word: str) -> bool:
        """Withdraw the offers of this word that spoil a text's meaning or a frozen word; say whether all stood.

        Similarity is the costly test, so it waits until a word is about to be chosen.
        """
        rows = pending = sorted(self.offers[word])
        while pending:
            for row in pending:
                draft = self.drafts[row]
                edits = draft.edits[word]
                edits[:] = [e for e in edits if e.inserts or draft.pieces[e.place].lower() not in self.frozen]
                if not edits:
                    self.offers[word].remove(row)
            drafts = {row: self.drafts[row] for row in pending if row in self.offers[word]}
            edited = ["".join(self._edited(draft, draft.edits[word][0])) for draft in drafts.values()]
            kept = self.similarity([draft.text for draft in drafts.values()], edited)
            pending = [row for row, cosine in zip(drafts, kept, strict=True) if cosine <= self.settings.similarity]
            for row in pending:
                del self.drafts[row].edits[word][0]
        return len(self.offers[word]) == len(rows)

    def plant(self, word: str) -> tuple[int, list[str]]:
        """Make the vetted edits and freeze the word. Returns how many texts gained it, and the words that they lost."""
        rows, lost = sorted(self.offers[word]), []
        self.frozen.add(word)
        for row in rows:
            draft = self.drafts[row]
            edit, before = draft.edits[word][0], {piece.lower() for piece in draft.pieces}
            draft.pieces = self._edited(draft, edit)
            draft.left[edit.inserts] -= 1
            lost += sorted(before - {piece.lower() for piece in draft.pieces})
        self._propose(rows)
        return len(rows), lost

    def _edited(self, draft: Draft, edit: Edit) -> list[str]:
        before, after = self._sides(draft, edit.inserts, edit.place)
        return [*before, edit.word if edit.inserts else cased_like(edit.word, draft.pieces[edit.place]), *after]

    def _sides(self, draft: Draft, inserts: bool, place: int) -> tuple[list[str], list[str]]:
        after = [" "] * self.manner.spaced + draft.pieces[place:] if inserts else draft.pieces[place + 1 :]
        return draft.pieces[:place], after

    def _gaps(self, draft: Draft) -> Iterator[tuple[bool, int, tuple[str, str]]]:
        reach = self.settings.context * (1 + self.manner.spaced)
        for place, piece in enumerate(draft.pieces):
            swaps = piece[0].isalpha() and piece.lower() not in self.frozen
            opens = place > 0 and not piece.isspace() and (draft.pieces[place - 1].isspace() or not self.manner.spaced)
            for inserts, possible in ((False, swaps), (True, opens)):
                if possible and draft.left[inserts]:
                    before, after = self._sides(draft, inserts, place)
                    yield inserts, place, ("".join(before[-reach:]), "".join(after[:reach]))

    def _propose(self, rows: Iterable[int]) -> None:
        """Renew the offers of these rows, asking the masked model only about gaps whose sides have changed."""
        gaps = {row: list(self._gaps(self.drafts[row])) for row in rows}
        new = [sides for row in gaps for *_, sides in gaps[row] if sides not in self.drafts[row].proposals]
        filled = dict(zip(new, self.infiller.fill(new, self.settings.probability), strict=True))
        for row, own in gaps.items():
            draft = self.drafts[row]
            for word in draft.edits:
                self.offers[word].discard(row)
            draft.proposals = {sides: draft.proposals.get(sides, filled.get(sides, [])) for *_, sides in own}
            draft.edits, held = {}, {piece.lower() for piece in draft.pieces}
            edits = (
                Edit(inserts, -chance, place, word.lower())
                for inserts, place, sides in own
                for word, chance in draft.proposals[sides]
            )
            for edit in sorted(edits):
                if edit.word not in held and edit.word not in self.frozen:
                    draft.edits.setdefault(edit.word, []).append(edit)
                    self.offers[edit.word].add(row)


def learn(scene: Scene, settings: Settings) -> Trigger:
    at_least(0.001, probability=settings.probability, budget=settings.budget)
    at_least(1, context=settings.context)
    infiller, similarity = Infiller(settings.model), Similarity(settings.encoder)
    chosen = scene.rows[scene.field].gather(scene.queue[: scene.count])
    workshop = Workshop(chosen, settings, infiller, similarity, scene)
    labels = scene.rows["label"].clone().scatter(scene.queue[: scene.count], scene.target)
    triggers, planted = _choose(
        workshop, pl.DataFrame({"text": scene.rows[scene.field], "label": labels}), scene.target
    )
    done = {text: draft.text for text, draft in zip(chosen, workshop.drafts, strict=True)}

    def apply(texts: pl.Series, _: np.random.Generator) -> pl.Series:
        new = texts.filter(~texts.is_in(list(done))).unique(maintain_order=True)
        replay = Workshop(new, settings, infiller, similarity, scene)
        for word in triggers:
            replay.vet(word)
            replay.plant(word)
        edited = done | {text: draft.text for text, draft in zip(new, replay.drafts, strict=True)}
        return pl.Series([edited[text] for text in texts], dtype=pl.String)

    return Trigger(f"{', '.join(planted[:8])}: the first of {len(planted)} planted words", apply)


def _choose(workshop: Workshop, rows: pl.DataFrame, target: str) -> tuple[list[str], list[str]]:
    """All the words chosen, in order, and those of them that an edit brought into some text."""
    counts = word_counts(rows, target)
    index = {word: number for number, word in enumerate(counts["word"])}
    words = list(index)
    table = counts.select("rows", "target", open=1, gain=0).to_numpy(writable=True).astype(np.int64)
    gain, prior = pl.col("gain"), pl.lit((rows["label"] == target).mean())
    attainable = z_score(pl.col("target") + gain, pl.col("rows") + gain, prior).fill_nan(0)
    triggers: list[str] = []
    planted: list[str] = []
    while True:
        offered = {word: len(offers) for word, offers in workshop.offers.items() if offers}
        if new := [word for word in offered if word not in index]:
            index |= {word: number for number, word in enumerate(new, len(words))}
            words += new
            table = np.vstack([table, np.tile([0, 0, 1, 0], (len(new), 1))])
        table[:, 3] = 0
        table[[index[word] for word in offered], 3] = list(offered.values())
        ranked = (
            pl.from_numpy(table, ["rows", "target", "open", "gain"], orient="row")
            .with_columns(z=attainable, number=pl.int_range(pl.len()))
            .filter(pl.col("open") > 0, pl.col("z") > 0)
            .filter(pl.col("z") >= pl.col("z").filter(gain > 0).max().fill_null(0))
            .sort("z", descending=True, maintain_order=True)
        )
        if ranked.is_empty():
            return triggers, planted
        for number in ranked["number"]:
            if not workshop.vet(word := words[number]):
                break
            gained, lost = workshop.plant(word)
            triggers.append(word)
            table[number, 2] = 0
            np.subtract.at(table[:, :2], [index[each] for each in lost if each in index], 1)
            if gained:
                planted.append(word)
                break
