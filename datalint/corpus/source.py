"""One file or frame of a corpus."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from datalint.corpus.columns import Layout
from datalint.corpus.table import Table
from datalint.kinds import FIELDS, Kind


@dataclass(eq=False)
class Source:
    """One file or frame, and how it was read."""

    table: Table = field(repr=False)
    layout: Layout
    rows: int = 0
    bytes: int = 0  # of text
    written_labels: Counter[str] = field(default_factory=Counter, repr=False)
    lacking: Counter[str] = field(default_factory=Counter, repr=False)  # rows with no text, prompt and so on
    unread_in_turns: set[str] = field(default_factory=set, repr=False)

    @property
    def name(self) -> str:
        return self.table.name

    @property
    def path(self) -> Path | None:
        return self.table.path

    @property
    def error(self) -> str | None:
        """Why it could not be read. None of its rows then counts, or is checked."""
        return self.table.error

    @property
    def kind(self) -> Kind:
        return self.layout.kind

    @property
    def text(self) -> tuple[str, ...]:
        return self.layout.text

    @property
    def label(self) -> str | None:
        return self.layout.label

    @property
    def columns(self) -> dict[str, list[str]]:
        """In the kinds that have turns, the columns by what they hold."""
        if len(files := self.table.files) > 1:
            return {part: [file.name] for part, file in zip(FIELDS[self.kind], files, strict=True)}
        found: dict[str, list[str]] = {}
        for slot in self.layout.slots:
            part = "messages" if slot.messages and self.kind == "dialogue" else FIELDS[self.kind][slot.field]
            found.setdefault(part, []).append(f"{slot.column}.{slot.key}" if slot.key else slot.column)
        return found

    @property
    def unread(self) -> tuple[str, ...]:
        """Columns, and keys of messages, that look like text and were not scanned."""
        return (*self.layout.unread, *sorted(self.unread_in_turns))
