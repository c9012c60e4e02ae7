"""Where texts name people, by spaCy's entity recogniser."""

from collections.abc import Callable

from datalint.errors import DatalintError
from datalint.models.loading import require

MAX_CHARACTERS = 5000  # of each text
UNUSED = ["tagger", "parser", "lemmatizer", "senter", "attribute_ruler", "morphologizer"]


def people_finder(model: str) -> Callable[[list[str]], list[list[tuple[int, int]]]]:
    """The result gives the start and end of each name in each text."""
    spacy = require("spacy", "syntax")
    try:
        pipeline = spacy.load(model, exclude=UNUSED)
    except (OSError, ValueError) as error:
        raise DatalintError(
            f"cannot load the spaCy model {model}. Install it with: python -m spacy download {model}"
        ) from error

    def find(texts: list[str]) -> list[list[tuple[int, int]]]:
        return [
            [(found.start_char, found.end_char) for found in document.ents if found.label_ in ("PERSON", "PER")]
            for document in pipeline.pipe(text[:MAX_CHARACTERS] for text in texts)
        ]

    return find
