"""A plan from options laid over a project's settings."""

import json
from collections.abc import Mapping
from dataclasses import fields, replace
from os import PathLike, fspath
from pathlib import Path
from typing import Any, get_args

from datalint.audit.baseline import Baseline
from datalint.audit.config import Config, FailOn, Settings, Tuning
from datalint.audit.plan import Plan, prepare
from datalint.audit.rules import RULES, Rule, choose
from datalint.corpus import Data
from datalint.corpus.discovery import as_items
from datalint.declarations import unknown
from datalint.detectors.base import Resources
from datalint.errors import DatalintError

# An option also sets aside the settings that would clash with it.
DISPLACES = {
    "text": ("prompt", "response"),
    "label": ("prompt", "response", "parallel"),
    "prompt": ("text", "label"),
    "response": ("text", "label"),
    "parallel": ("label",),
    "select": ("extend_select", "deep"),
    "encoder": ("vectors",),
    "vectors": ("encoder",),
    "parser": ("trees",),
    "trees": ("parser",),
}


def configure(data: Data, config: Config | None, options: Mapping[str, Any], dataset: str | None = None) -> Plan:
    """`options` has keys of `Settings`, with None for those not given. The data's own `dataset` is looked up."""
    options = {key: value for key, value in options.items() if value is not None}
    items = as_items(data)
    data = items[0] if len(items) == 1 else items  # a generator can be read only once
    if config is None:
        return _plan(data, options, None)
    dataset = dataset or _dataset(config, items)
    layers: list[Settings] = [config, *([config.datasets[dataset]] if dataset else [])]
    settled: dict[str, Any] = {}
    for layer in layers:
        settled = _over(settled, config.located(layer))
    values = _over(settled, options)
    tunings = {} if isinstance(options.get("select"), Rule) else _tunings(layers)  # a ready rule runs as it is
    taken = {key: value for key, value in values.items() if key not in options}
    note = _note(config, dataset, taken, tunings)
    try:
        rules = _rules(values, tunings, "select" in options, config.located(config) | settled)
        plan = _plan(data, values, rules, strict="select" in options)
    except DatalintError as error:
        raise DatalintError(f"{error}\nwith {note}") from error
    return replace(plan, config=config.path, notes=(*plan.notes, note))


def _plan(data: Data, values: dict[str, Any], rules: list[Rule] | None, strict: bool = True) -> Plan:
    """Unless `strict`, a selected rule may fit no source, since settings serve data of many kinds."""
    values = {key: value for key, value in values.items() if key != "extend_select"}
    if (fail_on := values.pop("fail_on", "error")) not in get_args(FailOn):
        raise DatalintError(unknown("fail_on", str(fail_on), get_args(FailOn)))
    name, select = fspath(values.pop("baseline", "")), values.pop("select", None)
    baseline = Baseline.read(Path(name).expanduser()) if name else None
    models = [each.name for each in fields(Resources) if each.name != "clean"]
    plan = prepare(
        data,
        select=select if strict else None,
        rules=rules,
        deep=values.pop("deep", False),
        resources=Resources(**{key: fspath(values.pop(key)) for key in models if key in values}),
        clean=values.pop("clean", None),
        **values,
    )
    return replace(plan, baseline=baseline, fail_on=fail_on)


def _dataset(config: Config, items: list[Any]) -> str | None:
    if not items or not all(isinstance(item, str | PathLike) for item in items):
        return None
    first, *others = config.owners([fspath(item) for item in items])
    return next((name for name in first if all(name in owners for owners in others)), None)


def _over(below: dict[str, Any], above: dict[str, Any]) -> dict[str, Any]:
    displaced = {other for key, others in DISPLACES.items() if above.get(key) for other in others}
    return {key: value for key, value in below.items() if key not in displaced} | above


def _tunings(layers: list[Settings]) -> dict[str, Tuning]:
    tunings: dict[str, Tuning] = {}
    for name, above in (item for layer in layers for item in layer.rules.items()):
        below = tunings.get(name, Tuning())
        tunings[name] = Tuning(above.severity or below.severity, below.settings | above.settings)
    return tunings


def _rules(values: dict[str, Any], tunings: dict[str, Tuning], named: bool, settled: dict[str, Any]) -> list[Rule]:
    """Rules that were `named` in an option run even if the settings switch them off."""
    rules = choose(values.get("select"), deep=values.get("deep", False))
    rules = choose([*rules, *values.get("extend_select", ())])
    own = [each.stem for key in ("select", "extend_select") for each in settled.get(key, ()) if isinstance(each, Path)]
    known = dict.fromkeys([*(rule.name for rule in (*RULES.all(), *rules)), *own] if tunings else ())
    for name in tunings:
        if name not in known:
            raise DatalintError(f"[rules]: {unknown('rule', name, known)}")
    tuned = [(rule, tunings.get(rule.name, Tuning())) for rule in rules]
    if rules := [_tuned(rule, tuning) for rule, tuning in tuned if named or tuning.severity != "off"]:
        return rules
    raise DatalintError("every rule is off")


def _tuned(rule: Rule, tuning: Tuning) -> Rule:
    rule = replace(rule, settings=rule.settings | tuning.settings)
    if tuning.severity is None or tuning.severity == "off":
        return rule
    return replace(rule, severity=tuning.severity, least_severity=tuning.severity)


def _note(config: Config, dataset: str | None, taken: dict[str, Any], tunings: dict[str, Tuning]) -> str:
    """Every setting is stated, so that none weakens a check unseen."""
    for name, tuning in tunings.items():
        taken = taken | {f"{name}.{key}": value for key, value in tuning.settings.items()}
        taken |= {f"{name}.severity": tuning.severity} if tuning.severity else {}
    scope = f", data set {dataset}" if dataset else ", outside its data sets" * bool(config.datasets)
    listed = ", ".join(f"{key} = {json.dumps(value, default=str, ensure_ascii=False)}" for key, value in taken.items())
    return f"settings from {config.path}{scope}: {listed or 'none that apply'}"
