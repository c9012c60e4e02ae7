"""The report as SARIF 2.1.0: one result for each finding, within the limits of GitHub's code scanning."""

import json
import os
import re
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from typing import Any
from urllib.parse import quote

import datalint
from datalint.audit.baseline import apart, key_of
from datalint.audit.config import repository
from datalint.audit.rules import Rule
from datalint.audit.run import Audit
from datalint.corpus import Source
from datalint.corpus.remote import Remote
from datalint.detectors.base import EXAMPLES, LOCATION, Example, Finding
from datalint.render.visible import visible
from datalint.render.wording import LONGEST_TRIGGER, count, excerpt, head

SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
LEVELS = {"error": "error", "warning": "warning", "accepted": "note"}
MOST_RESULTS = 1000  # so that the longest fit into GitHub's 10 MB
MOST_NOTIFICATIONS = 100
LONGEST = 400  # characters of a sentence
LONGEST_DESCRIPTION = 1000
CONTEXT = 50
# SARIF's links and placeholders, the end of a code span, tags, and what viewers take for an address.
_ACTIVE = re.compile(r"[\[\]{}`<]|:(?=//)|(?<=www)\.", re.IGNORECASE)
_PROSE = re.compile(r"(?:[A-Za-z0-9 ,;%()=+-]|: |(?<=\d)\.(?=\d))*")


def as_sarif(audit: Audit) -> str:
    corpus, rules = audit.plan.corpus, [rule.name for rule in audit.plan.rules]
    top = repository() or Path.cwd()
    uris = {source.name: _uri(source, top) for source in corpus.sources}
    driver = {"name": "datalint", "version": datalint.__version__, "rules": list(map(_rule, audit.plan.rules))}
    run = {
        "tool": {"driver": driver},
        "invocations": [
            {"executionSuccessful": not corpus.failures, "toolExecutionNotifications": [*_notifications(audit, uris)]}
        ],
        "results": [_result(rule, rules.index(rule), each, uris) for rule, each in audit.findings[:MOST_RESULTS]],
        "properties": {"passed": audit.passed, "rows": corpus.rows, "findings": len(audit.findings)},
    }
    return json.dumps({"$schema": SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _rule(rule: Rule) -> dict[str, Any]:
    explanation = rule.explanation.strip() or rule.summary
    return {
        "id": rule.name,
        "shortDescription": {"text": _own(head(rule.summary, LONGEST_DESCRIPTION))},
        "fullDescription": {"text": _own(head(explanation.split("\n\n")[0], LONGEST_DESCRIPTION))},
        "help": {"text": _own(explanation)},
        "defaultConfiguration": {"level": rule.severity},
        "properties": {"tags": ["security", "data-poisoning"]},
    }


def _result(rule: str, index: int, finding: Finding, uris: dict[str, str]) -> dict[str, Any]:
    examples = finding.examples[:EXAMPLES] or [
        Example(file, row, line, "") for file, row, line in finding.rows.select(LOCATION).head(EXAMPLES).iter_rows()
    ]
    locations = [_location(example, uris[example.file]) for example in examples]
    target = "" if finding.target is None else f" -> {_code(finding.target, LONGEST_TRIGGER)}"
    pattern = f"{_code(finding.trigger, LONGEST_TRIGGER)}{target}, {count(finding.rows.height, 'row')}"
    # GitHub reads only this fingerprint. It is of the pattern, so an alert stays one alert when its rows move.
    fingerprint = sha256(json.dumps(sorted(key_of(rule, part) for part in apart(finding))).encode()).hexdigest()[:16]
    result = {
        "ruleId": rule,
        "ruleIndex": index,
        "level": LEVELS[finding.severity],
        "message": {"text": f"{'Accepted: ' * bool(finding.reason)}{pattern}: {_prose(finding.evidence)}."},
        "locations": locations[:1],
        "relatedLocations": [{"id": place, **each} for place, each in enumerate(locations[1:], 1)],
        "occurrenceCount": max(finding.rows.height, 1),
        "partialFingerprints": {"primaryLocationLineHash": f"{fingerprint}:1"},
    }
    if finding.reason:
        result["suppressions"] = [{"kind": "external", "status": "accepted", "justification": _prose(finding.reason)}]
    return result


def _location(example: Example, uri: str) -> dict[str, Any]:
    """A format without lines gets line 1, since GitHub wants one."""
    text = "".join(piece for piece, _ in excerpt(example.text, example.spans, CONTEXT))
    turn = "" if example.turn is None else f", turn {example.turn}"
    return {
        "physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": example.line or 1}},
        "message": {"text": f"Row {example.row}{turn}" + (f": {_code(text, LONGEST_TRIGGER)}" if text else "")},
    }


def _notifications(audit: Audit, uris: dict[str, str]) -> Iterator[dict[str, Any]]:
    failures = list(audit.plan.corpus.failures.items())
    for name, error in failures[:MOST_NOTIFICATIONS]:
        location = {"physicalLocation": {"artifactLocation": {"uri": uris[name]}}}
        yield {"level": "error", "message": {"text": f"Not read: {_code(error, LONGEST)}"}, "locations": [location]}
    for kind, total, most in (
        ("unread files", len(failures), MOST_NOTIFICATIONS),
        ("findings", len(audit.findings), MOST_RESULTS),
        ("notes", len(audit.notes), MOST_NOTIFICATIONS),
    ):
        if total > most:
            text = f"Only the first {most:,} of {total:,} {kind} are listed; --format json has them all."
            yield {"level": "warning", "message": {"text": text}}
    yield from ({"level": "note", "message": {"text": _prose(note)}} for note in audit.notes[:MOST_NOTIFICATIONS])


def _uri(source: Source, top: Path) -> str:
    """From the top of the repository, as GitHub expects."""
    path = source.table.files[0].path
    if path is None or isinstance(path, Remote):
        return quote(source.name, safe="/:")
    path = path.parent.resolve() / path.name
    return quote(os.fsencode(path.relative_to(top).as_posix())) if path.is_relative_to(top) else path.as_uri()


def _code(text: str, length: int) -> str:
    """Untrusted text, inert whether a viewer reads the message as SARIF's plain text or as Markdown."""
    spelled = _ACTIVE.sub(lambda match: f"<U+{ord(match[0]):04X}>", head(text, length))
    return f"`{visible(spelled) or ' '}`"


def _prose(text: str) -> str:
    """A sentence of ours, which may quote the data."""
    return text if len(text) <= LONGEST and _PROSE.fullmatch(text) else _code(text, LONGEST)


def _own(text: str) -> str:
    return re.sub(r"[\[\]]", r"\\\g<0>", text).replace("{", "{{").replace("}", "}}")
