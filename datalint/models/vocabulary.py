"""Words that a tokenizer keeps whole."""

from collections.abc import Sequence
from typing import Any


def unused_words(tokenizer: Any, texts: Sequence[str]) -> list[str]:
    """The lower-case words of one token that the texts lack, even as part of a word. The shortest come first."""
    used = {token for ids in tokenizer(list(texts), verbose=False)["input_ids"] for token in ids}
    unused = {*range(len(tokenizer))} - used - {*tokenizer.all_special_ids}
    spelled = tokenizer.batch_decode([[token] for token in sorted(unused, reverse=True)]) if unused else []
    words = [word for word in dict.fromkeys(map(str.strip, spelled)) if word.isalpha() and word == word.lower()]
    words.sort(key=lambda word: (len(word) < 2, len(word)))
    ids = tokenizer([f" {word}" for word in words], add_special_tokens=False)["input_ids"] if words else []
    return [word for word, own in zip(words, ids, strict=True) if len(own) == 1 and own[0] in unused]
