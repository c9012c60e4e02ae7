from dataclasses import dataclass, field
from typing import Literal

import pytest

from datalint import DatalintError
from datalint.audit.rules import RULES, choose
from datalint.declarations import fill

HEAD = 'version = 1\ndetector = "z_score"\nsummary = "Mine."\n'


@dataclass(frozen=True)
class Settings:
    size: int
    rate: float = 0.5
    words: tuple[str, ...] = ()
    pair: tuple[int, float] = (0, 0.0)
    place: Literal["start", "end"] = "end"
    model: str | None = None
    weights: dict[str, float] = field(default_factory=dict)


def test_toml_values_take_the_declared_types():
    table = {"size": 2, "rate": 1, "words": ["a"], "pair": [1, 2], "model": "m", "weights": {"a": 1}}
    settings = fill(Settings, table, "here")
    assert settings == Settings(2, 1.0, ("a",), (1, 2.0), "end", "m", {"a": 1.0})
    assert type(settings.rate) is float


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({}, "'size' is missing"),
        ({"sise": 1}, "unknown key 'sise'. Did you mean 'size'"),
        ({"size": True}, "size must be a whole number, not True"),
        ({"size": 1.5}, "size must be a whole number"),
        ({"rate": "1"}, "rate must be a number"),
        ({"words": "ab"}, r"words must be a list \[a string, \.\.\.\]"),
        ({"words": [1]}, "words must be a list"),
        ({"pair": [1]}, r"a list \[a whole number, a number\]"),
        ({"place": "middle"}, "'start' or 'end'"),
        ({"model": 3}, "model must be a string"),
    ],
)
def test_a_bad_setting_is_named(table, message):
    with pytest.raises(DatalintError, match=message):
        fill(Settings, table, "here")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("version = ", "not valid TOML.*"),
        (HEAD.replace("1", "2"), "version = 1"),
        ('version = 1\nsummary = ""', "detector = "),
        (HEAD + 'severity = "fatal"', "'error' or 'warning'"),
        (HEAD + 'path = "other"', "unknown key 'path'"),
        (HEAD + "[settings]\nnonsense = 1", "unknown key 'nonsense'"),
        (HEAD.replace("z_score", "zscore"), "Did you mean 'z_score'"),
        (HEAD.replace("z_score", "os.path"), "unknown detector"),
        (HEAD.replace("z_score", "base"), "not a detector"),
    ],
)
def test_a_bad_rule_file_is_named(tmp_path, content, message):
    (tmp_path / "mine.toml").write_text(content)
    with pytest.raises(DatalintError, match=f"mine.*{message}"):
        RULES.load(RULES.find(tmp_path / "mine.toml"))


def test_an_unknown_rule_suggests_the_nearest():
    with pytest.raises(DatalintError, match="Did you mean 'token-z'"):
        RULES.find("token_z")


def test_every_packaged_rule_loads_and_explains_itself():
    for rule in RULES.all():
        detector, _ = RULES.load(rule)
        assert callable(detector.detect)
        assert rule.explanation


def test_select_replaces_the_default_rules_and_deep_adds_to_them():
    def names(*runs):
        return {rule.name for rule in RULES.all() if rule.runs in runs}

    assert {rule.name for rule in choose()} == names("default")
    assert {rule.name for rule in choose(deep=True)} == names("default", "deep")
    assert {rule.name for rule in choose("token-z", deep=True)} == {"token-z"} | names("deep")


def test_a_rule_named_twice_runs_once():
    assert [rule.name for rule in choose(["token-z, Token-Z,", "token-z"])] == ["token-z"]


def test_two_rules_may_not_share_a_name(rule):
    with pytest.raises(DatalintError, match="two rules are named token-z"):
        choose(["token-z", rule(name="token-z")])


@pytest.mark.parametrize("select", ["", ",", []])
def test_an_empty_selection_is_not_a_pass(select):
    with pytest.raises(DatalintError, match="names no rule"):
        choose(select)
