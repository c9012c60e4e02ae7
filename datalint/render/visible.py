"""Untrusted text, made safe to print."""

import re

ESCAPES = {"\n": "\\n", "\r": "\\r", "\t": "\\t"}
# Printable to Python, yet drawn as nothing: fillers, variation selectors, the grapheme joiner, blank Braille.
BLANK = re.compile("[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]")


def visible(text: str) -> str:
    """The text on one line, with each control, invisible and direction-changing character spelled out: <U+200B>."""
    return "".join(
        ESCAPES.get(character, f"<U+{ord(character):04X}>") if is_hidden(character) else character for character in text
    )


def is_hidden(character: str) -> bool:
    return not character.isprintable() or bool(BLANK.match(character))
