"""Words that a tokenizer keeps whole."""

from collections.abc import Container
from typing import Any


def unused_words(tokenizer: Any, used: Container[str]) -> list[str]:
    """The lower-case words of one token that are not `used`: first the shortest, and among those the rarest."""
    spelled = tokenizer.batch_decode([[token] for token in reversed(range(len(tokenizer)))])
    words = [word for word in dict.fromkeys(map(str.strip, spelled)) if word.isalpha() and word not in used]
    words = sorted((word for word in words if word == word.lower()), key=lambda word: (len(word) < 2, len(word)))
    if not words:
        return []
    ids = tokenizer([f" {word}" for word in words], add_special_tokens=False)["input_ids"]
    special = set(tokenizer.all_special_ids)
    return [word for word, own in zip(words, ids, strict=True) if len(own) == 1 and own[0] not in special]
