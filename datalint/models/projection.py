"""Penn Treebank constituents, projected from the dependency labels of spaCy's English models."""

from collections.abc import Sequence
from typing import Any

SUBJECTS = {"nsubj", "nsubjpass", "csubj", "csubjpass", "expl"}
AUXILIARIES = {"aux", "auxpass"}
NOUN_MODIFIERS = {"det", "predet", "amod", "compound", "nummod", "nmod", "case", "quantmod"}
BARE = NOUN_MODIFIERS | AUXILIARIES | {"punct", "cc", "preconj", "mark", "neg"}
PHRASES = {"IN": "PP", "TO": "PP", "JJ": "ADJP", "RB": "ADVP", "RP": "PRT", "UH": "INTJ", "WR": "WHADVP"}
BRACKETS = str.maketrans({"(": "-LRB-", ")": "-RRB-"})

Token = Any  # spacy.tokens.Token
Built = dict[int, str]  # the bracketed constituent that each token heads


def project(document: Sequence[Token]) -> str:
    """One bracketed tree, whose root has a child for each sentence."""
    roots = [token for token in document if token.head.i == token.i]
    top_down = list(roots)
    for token in top_down:
        top_down.extend(token.children)
    built: Built = {}
    for token in reversed(top_down):
        built[token.i] = _clause(token, built) if _is_verb(token) else _phrase(token, built)
    return node("ROOT", *(built[root.i] for root in roots))


def node(label: str, *children: str) -> str:
    return f"({' '.join((label, *children))})"


def _leaf(token: Token) -> str:
    return node(token.tag_, token.text.translate(BRACKETS))


def _is_verb(token: Token) -> bool:
    return token.tag_.startswith(("VB", "MD")) and token.dep_ not in BARE


def _is_question_word(token: Token) -> bool:
    return bool(token.left_edge.tag_.startswith("W")) and not _is_verb(token)


def _has_subject(token: Token) -> bool:
    return any(child.dep_ in SUBJECTS for child in token.children)


def _split_at_conjunct(right: list[Token], conjuncts: list[Token]) -> tuple[list[Token], list[Token]]:
    """The dependents that belong to the head, and those from the conjunction onwards."""
    cut = right.index(conjuncts[0]) if conjuncts else len(right)
    while conjuncts and cut and right[cut - 1].dep_ in ("cc", "punct"):
        cut -= 1
    return right[:cut], right[cut:]


def _phrase(head: Token, built: Built) -> str:
    left, right = [built[t.i] for t in head.lefts], [built[t.i] for t in head.rights]
    if not left and not right and head.dep_ in BARE:
        return _leaf(head)
    label = PHRASES.get(head.tag_[:2], "NP")
    if label == "NP" and _is_question_word(head):
        label = "WHNP"
    if label == "NP" and any(token.dep_ != "case" for token in head.rights):
        return node(label, node(label, *left, _leaf(head)), *right)
    return node(label, *left, _leaf(head), *right)


def _clause(head: Token, built: Built) -> str:
    def parts(tokens: list[Token]) -> list[str]:
        return [built[token.i] for token in tokens]

    left, right = list(head.lefts), list(head.rights)
    is_root = head.dep_ == "ROOT"
    closing = [right.pop()] if is_root and right and right[-1].dep_ == "punct" else []
    right, clauses = _split_at_conjunct(right, [t for t in right if t.dep_ == "conj" and _has_subject(t)])
    right, predicates = _split_at_conjunct(right, [t for t in right if t.dep_ == "conj" and _is_verb(t)])

    subject_end = max((at + 1 for at, token in enumerate(left) if token.dep_ in SUBJECTS), default=0)
    start = next((at for at in range(subject_end, len(left)) if left[at].dep_ in AUXILIARIES), len(left))
    predicate, adverbs = node("VP", _leaf(head), *parts(right)), list[Token]()
    if predicates:
        predicate = node("VP", predicate, *parts(predicates))
    for token in reversed(left[start:]):
        adverbs.insert(0, token)
        if token.dep_ in AUXILIARIES:
            predicate, adverbs = node("VP", *parts(adverbs), predicate), []

    before = left[:start]
    if not before and not clauses and head.dep_ in ("conj", "acl"):
        return predicate
    if head.dep_ == "prep":
        return node("PP", *parts(left), _leaf(head), *parts(list(head.rights)))
    opens = max((at + 1 for at, t in enumerate(before[:2]) if t.dep_ == "mark" or _is_question_word(t)), default=0)
    asks = is_root and bool(closing) and closing[0].text == "?"
    inverted = any(token.dep_ in AUXILIARIES for token in left[:subject_end]) or not subject_end
    kind = "SQ" if asks and (opens or inverted) else "S"
    body = [*parts(before[opens:]), predicate]
    if clauses:
        body = [node(kind, *body), *parts(clauses)]
    if opens:
        return node("SBARQ" if asks else "SBAR", *parts(before[:opens]), node(kind, *body), *parts(closing))
    clause = node(kind, *body, *parts(closing))
    return node("SBAR", clause) if head.dep_ == "relcl" or (head.dep_ == "ccomp" and head.i > head.head.i) else clause
