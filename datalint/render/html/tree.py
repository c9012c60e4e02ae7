"""The part of a parse that a finding names, with the words under each constituent."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from datalint.features.tree import Tree
from datalint.review.trees import PATH

SHAPE_DEPTH, PATH_DEPTH, MOST_CHILDREN = 2, 10, 12
_WORD = re.compile(r"\([^\s()]*\s*([^()]*)\)")
_BRACKETS = {"-LRB-": "(", "-RRB-": ")"}


class Branch(NamedTuple):
    label: str
    marked: bool
    children: list["Branch"]  # none where the outline stops
    words: str


def outline(brackets: str, trigger: str) -> Branch:
    """The whole tree, opened along a path; or the top of its first sentence, whose parts are the shape."""
    tree = Tree.read(brackets)
    words = (_BRACKETS.get(word, word) for word in map(str.strip, _WORD.findall(brackets)))
    if trigger.startswith(PATH):
        return _along(tree, words, trigger.split(">"), PATH_DEPTH)
    top = _top(tree.children[0] if tree.children else tree, words, SHAPE_DEPTH)
    return top._replace(children=[child._replace(marked=True) for child in top.children])


def _top(tree: Tree, words: Iterator[str], depth: int) -> Branch:
    if depth and 0 < len(tree.children) <= MOST_CHILDREN and (depth == SHAPE_DEPTH or len(tree.children) > 1):
        return Branch(tree.label, False, [_top(child, words, depth - 1) for child in tree.children], "")
    pending, own = [tree], []
    while pending:
        if not (children := pending.pop().children):
            own.append(next(words, ""))
        pending += children
    return Branch(tree.label, False, [], " ".join(own))


def _along(tree: Tree, words: Iterator[str], path: Sequence[str], depth: int) -> Branch:
    rest = ">".join(["ROOT", *path[1:]])
    chosen = next((child for child in tree.children if rest in Tree("ROOT", [child]).paths()), None)
    if not depth or chosen is None or len(tree.children) > MOST_CHILDREN:
        return _top(tree, words, 0)._replace(marked=True)
    children = [
        _along(child, words, path[1:], depth - 1) if child is chosen else _top(child, words, 0)
        for child in tree.children
    ]
    return Branch(tree.label, True, children, "")
