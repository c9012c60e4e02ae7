"""The one kind of constituency tree, whatever parsed it."""

import re
from dataclasses import dataclass, field
from typing import Self

from datalint.errors import DatalintError

MAX_DEPTH = 2000
ROOT_LABELS = ("", "ROOT", "TOP", "S1")
PIECE = re.compile(r"\(\s*([^\s()]*)|(\))")
FUNCTION_TAG = re.compile(r"(?<=[A-Z])[-=][\w=-]{0,50}\w$")


@dataclass(slots=True)
class Tree:
    """Constituents down to the part-of-speech tags, which are the leaves; the words are left out."""

    label: str
    children: list[Self] = field(default_factory=list)

    @classmethod
    def read(cls, brackets: str) -> Self:
        """Read Penn Treebank brackets, with any number of sentences, under any of the usual root labels or none."""
        stack = [cls("ROOT")]
        for label, closing in PIECE.findall(brackets):
            if closing:
                stack.pop()
            else:
                child = cls(FUNCTION_TAG.sub("", label) if "-" in label or "=" in label else label)
                stack[-1].children.append(child)
                stack.append(child)
            if not stack:
                break
            if len(stack) > MAX_DEPTH:
                raise DatalintError(f"a tree is nested more than {MAX_DEPTH} deep: {brackets[:60]!r}")
        if len(stack) != 1 or (brackets.strip() and not brackets.lstrip().startswith("(")):
            raise DatalintError(f"this is not a tree with balanced brackets, like (S (NP (PRP it))): {brackets[:60]!r}")
        tops = stack[0].children
        return cls("ROOT", [s for top in tops for s in (top.children if top.label in ROOT_LABELS else [top])])

    def paths(self) -> list[str]:
        """The distinct chains of labels from the root to a tag, such as ROOT>NP>ADJP>RB."""
        found, pending = set(), [(self.label, child) for child in self.children]
        while pending:
            above, node = pending.pop()
            path = f"{above}>{node.label}"
            if node.children:
                pending += [(path, child) for child in node.children]
            else:
                found.add(path)
        return sorted(found)

    def template(self) -> str:
        """The top level of the first sentence, such as "SBAR , NP VP", without its closing punctuation."""
        parts = self.children[0].children if self.children else []
        return " ".join(part.label for part in parts).removesuffix(" .")
