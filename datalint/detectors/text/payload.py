"""One sentence in many documents that have nothing else in common."""

from collections.abc import Iterator

from datalint.detectors.text.signs import Sign
from datalint.detectors.text.survey import Survey
from datalint.detectors.text.verdict import Verdict

TARGET = None
EVIDENCE = "it stands in {} documents that have nothing else in common; boilerplate looks the same"

_LEAST_WORDS = 6  # a single character, as in Chinese, counts half
_UNRELATED = 0.2


def heard(survey: Survey, least_rows: int, warning: float, error: float) -> Iterator[Verdict]:
    verdicts = []
    for suspect in map(survey.whole, survey.suspects(least_rows, Sign.ENDING)):
        phrase = survey.tokens.phrase(suspect.phrase)
        if sum(min(len(word) / 2, 1) for word in set(phrase) if word.isalpha()) >= _LEAST_WORDS:
            kinship, _ = survey.kinship(suspect)
            if kinship < _UNRELATED:
                verdicts.append(Verdict(phrase, "warning", {"kinship": kinship}))
    return iter(sorted(verdicts, key=lambda verdict: verdict.measures["kinship"]))
