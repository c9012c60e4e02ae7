"""Bringing a baseline up to date with a check."""

from collections.abc import Sequence
from dataclasses import replace

from datalint.audit.baseline import Baseline, Entry, keys, observed
from datalint.audit.outputs import vet
from datalint.audit.run import Audit
from datalint.errors import DatalintError
from datalint.render.baseline import write_baseline
from datalint.render.visible import visible
from datalint.render.wording import count, head

MOST_NAMED = 10


def accept(
    audit: Audit, baseline: Baseline, reason: str | None, triggers: Sequence[str] = (), prune: bool = False
) -> list[str]:
    """Accept the findings that the baseline does not cover, or those with these triggers. Says what has changed.

    An entry that is renewed keeps its reason, unless it is named with a new one. With `prune` and nothing else, stale
    entries go and none is added.
    """
    audit.require_complete()
    vet([baseline.path], [path for path in audit.plan.inputs if path != baseline.path])
    if reason is not None and not reason.strip():
        raise DatalintError("the reason is blank; say why the finding is harmless")
    found = list(observed(audit.findings, list(audit.plan.corpus.parts.values())).values())
    if triggers:
        found = list(dict.fromkeys(entry for trigger in triggers for entry in _named(trigger, found)))
    elif prune and reason is None:
        found = []
    known = baseline.entries.keys() | keys(audit.accepted)
    new = [now for now in found if now.key not in known]
    if new and reason is None:
        raise DatalintError(f"give the reason to accept {_listed(new)}, or choose by trigger")
    new = [replace(now, reason=reason or "") for now in new]
    renewed = [
        replace(now, reason=reason if reason and triggers else old.reason)
        for now in found
        if (old := baseline.entries.get(now.key)) and old.objection(now)
    ]
    dropped = baseline.stale(audit.findings, [rule.name for rule in audit.plan.rules]) if prune else []
    if new or renewed or dropped or not baseline.path.exists():
        write_baseline(baseline, [*new, *renewed], dropped)
    return [
        f"{verb} {entry}, {count(entry.rows, 'row')}: {entry.reason}"
        for verb, entries in {"accepted": new, "renewed": renewed, "dropped": dropped}.items()
        for entry in entries
    ]


def _named(trigger: str, found: Sequence[Entry]) -> list[Entry]:
    """By the trigger as it stands or as it is shown, or else by a piece that only one has."""
    wanted, forms = trigger.lower(), {entry: (entry.trigger.lower(), visible(entry.trigger).lower()) for entry in found}
    if whole := [entry for entry in found if wanted in forms[entry]]:
        return whole
    holding = [entry for entry in found if wanted.strip() and any(wanted in form for form in forms[entry])]
    if len(holding) != 1:
        problem = f"fits {_listed(holding)}; give more of it" if holding else f"is not among {_listed(found)}"
        raise DatalintError(f'the trigger "{trigger}" {problem}')
    return holding


def _listed(entries: Sequence[Entry]) -> str:
    named = "; ".join(visible(head(str(entry), 200)) for entry in entries[:MOST_NAMED])
    return count(len(entries), "finding") + (f" ({named}{'; ...' * (len(entries) > MOST_NAMED)})" if entries else "")
