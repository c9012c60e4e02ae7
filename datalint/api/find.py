"""`datalint.find`."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from datalint.api.check import check
from datalint.api.report import Report
from datalint.audit.rules import RULES
from datalint.corpus import Data


def find(triggers: str | Iterable[str], data: Data, **options: Any) -> Report:
    """List every row that holds a known trigger, in any text field.

    Args:
        triggers: A word or phrase, or several. Each is matched as whole words, in any letter case and spacing.
        data: In any form that `check` takes.
        options: Those of `check` that say how to read the data and where to run.

    Raises:
        DatalintError: The data could not be read whole, or a trigger is blank.
    """
    return check(data, **searching(triggers), **options)


def searching(triggers: str | Iterable[str]) -> dict[str, Any]:
    """The options that make a check a search, whatever the project's settings say."""
    listed = [triggers] if isinstance(triggers, str) else list(triggers)
    rule = replace(RULES.find("known-trigger"), settings={"triggers": listed})
    return {"select": rule, "fail_on": "error", "baseline": ""}
