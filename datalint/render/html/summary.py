"""What a page says of an audit without reading the data again."""

from typing import Any

from datalint.audit.rules import RULES
from datalint.audit.run import Audit
from datalint.detectors.base import EXAMPLES
from datalint.kinds import FIELDS
from datalint.render.text import source_lines
from datalint.review.sample import MOST_FINDINGS

MOST_LISTED = 100  # findings in the overview
MOST_LINES = 40  # of sources, and of notes


def summary(audit: Audit) -> dict[str, Any]:
    corpus, ran = audit.plan.corpus, {rule.name for rule in audit.plan.rules}
    return {
        "audit": audit,
        "corpus": corpus,
        "findings": [(number, *each) for number, each in enumerate(audit.findings)],
        "kinds": {source.name: source.kind for source in corpus.sources},
        "source_lines": list(source_lines(corpus)),
        "unused": [rule for rule in RULES.all() if rule.name not in ran and corpus.parts.keys() & rule.kinds],
        "fields": FIELDS,
        "most": {"detailed": MOST_FINDINGS, "listed": MOST_LISTED, "lines": MOST_LINES, "examples": EXAMPLES},
    }
