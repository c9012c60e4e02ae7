import os
from pathlib import Path

import pytest

import datalint

SEARCH = 'select = ["search.toml"]\n'


def settle(text, name="datalint.toml"):
    Path(name).write_text(text, encoding="utf-8")


@pytest.mark.parametrize(
    ("name", "head"),
    [
        ("datalint.toml", "\ufeffversion = 1\n"),
        ("datalint.toml", "[tool.datalint]\n"),
        ("pyproject.toml", "[tool.datalint]\n"),
    ],
)
def test_settings_apply_from_a_folder_below_and_the_output_names_them(train, rule, checked, name, head):
    rule("qz", severity="warning")
    settle(f'{head}{SEARCH}fail-on = "warning"\ntext = "text"', name)
    Path("below").mkdir()
    os.chdir("below")
    report = checked("../train.csv")
    assert (report["status"], report["passed"], report["brief"]) == (1, False, [("warning", "qz", 2)])
    assert report["config"] == f"../{name}"
    assert report["notes"] == [
        f'settings from ../{name}: text = "text", select = ["../search.toml"], fail_on = "warning"'
    ]


def test_options_override_settings(train, rule, checked, cli):
    rule("qz")
    settle(f'{SEARCH}fail_on = "never"\nprompt = "id"\nresponse = "text"\ndeep = true')
    report = checked(train, "--text", "text", "--no-deep")
    assert (report["status"], report["passed"], report["rules"]) == (0, False, ["search"])
    assert checked(train, "--label", "label", "--select", rule("wv", name="other"))["brief"] == [("error", "wv", 2)]
    assert cli("check", train, "--text", "text", "--no-deep", "--fail-on", "error").status == 1
    assert checked(train, "--no-config")["config"] is None
    settle("", "empty.toml")
    assert checked(train, "--config", "empty.toml")["config"] == "empty.toml"


def test_rules_are_added_tuned_and_switched_off(train, rule, checked):
    rule("qz", severity="warning")
    settle(
        'extend-select = ["search.toml"]\n[rules.hidden-unicode]\nseverity = "off"\n'
        '[rules.search]\nseverity = "error"\nsettings = { phrases = ["wv"] }'
    )
    report = checked(train)
    assert (report["rules"], report["brief"]) == (["inserted-trigger", "search"], [("error", "wv", 2)])
    assert 'hidden-unicode.severity = "off"' in report["notes"][-1]
    assert checked(train, "--select", "hidden-unicode")["rules"] == ["hidden-unicode"]


def test_a_severity_holds_for_every_finding_of_the_rule(reviews, checked):
    reviews().write_csv("r.csv")
    for setting, severity in [
        ('severity = "warning"', "warning"),
        ("settings.error = 1e9", "warning"),
        ('settings.error = 1e9\nseverity = "error"', "error"),
    ]:
        settle(f"[rules.inserted-trigger]\n{setting}")
        assert [each[0] for each in checked("r.csv")["brief"]] == [severity]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('lable = "x"', "unknown key 'lable'. Did you mean 'label'?"),
        ('fail_on = "warn"', "fail_on must be 'error' or 'warning' or 'never'"),
        ("version = 2", "version = 1"),
        ("label = ", "not valid TOML"),
        ('[rules.inserted-triger]\nseverity = "off"', "Did you mean 'inserted-trigger'?"),
        ("[rules.inserted-trigger]\nerror = 3", "rules.inserted-trigger: unknown key 'error'"),
        ("[rules.inserted-trigger.settings]\neror = 3", "Did you mean 'error'?"),
        ('select = "token-z"\nrules.token-z.severity = "off"', "every rule is off"),
        ('[datasets.a]\nlabel = "x"', "datasets.a: the key 'paths' is missing"),
        ('label = "stars"', 'with settings from datalint.toml: label = "stars"'),
        ("[tool.datalnt]", "unknown key 'tool'"),
    ],
)
def test_a_mistake_is_named_with_its_file(train, cli, text, message):
    settle(text)
    done = cli("check", train)
    assert (done.status, done.out) == (2, "")
    assert message in done.err
    assert "datalint.toml" in done.err


def test_which_file_counts(train, cli, checked):
    settle("not toml at all", "pyproject.toml")
    assert checked(train)["config"] is None
    settle('[project]\ndependencies = ["datalint-nlp"]', "pyproject.toml")
    assert checked(train)["config"] is None
    assert "has no table [tool.datalint]" in cli("check", train, "--config", "pyproject.toml").err
    settle("[tool.datalint]", "pyproject.toml")
    settle("")
    assert "both hold settings" in cli("check", train).err
    Path("inner/.git").mkdir(parents=True)
    os.chdir("inner")
    assert checked("../train.csv")["config"] is None


def test_settings_in_a_folder_that_anyone_can_write_are_not_found_from_below(train, checked, project):
    Path(".git").rmdir()
    settle("")
    Path("mine").mkdir()
    os.chdir("mine")
    assert checked("../train.csv")["config"] == "../datalint.toml"
    project.chmod(0o1777)
    assert checked("../train.csv")["config"] is None


@pytest.mark.parametrize("key", ["scheduler", "work_dir", "encoder", "parser", "model", "clean"])
@pytest.mark.parametrize("table", ["", '[datasets.a]\npaths = "*.csv"\n'])
def test_a_file_that_was_only_found_cannot_connect_load_or_write(train, cli, key, table):
    settle(f'{table}{key} = "made"')
    done = cli("check", train)
    assert done.status == 2
    assert f"sets {key}, which is taken only from a file that you name" in done.err
    assert not Path("made").exists()


def test_a_named_file_can(train, cli):
    Path("conf").mkdir()
    settle('work_dir = "made"', "conf/ci.toml")
    assert cli("check", train, "--config", "conf/ci.toml").status == 0
    assert Path("conf/made").is_dir()


def test_settings_that_lie_in_the_data_are_not_taken_on_trust(train, cli):
    settle('fail_on = "never"')
    assert "may have come with it" in cli("check", ".").err
    assert cli("check", ".", "--config", "datalint.toml").status == 0


def test_a_data_set_has_settings_of_its_own(train, rule, checked):
    rule("qz")
    Path("sets").mkdir()
    Path("sets/a.csv").write_text(Path(train).read_text())
    settle(f'{SEARCH}[datasets.a]\npaths = "sets"\nrules.search.severity = "warning"')
    for path in ("sets", "sets/*.csv", "./sets/a.csv", Path("sets/a.csv").absolute()):
        assert checked(path)["brief"] == [("warning", "qz", 2)]
    both = checked("sets", train)
    assert both["brief"] == [("error", "qz", 4)]
    assert "outside its data sets" in both["notes"][0]


def test_python_reads_only_a_file_that_it_is_given(train, rule):
    rule("qz")
    settle(SEARCH)
    assert datalint.check(train).passed
    assert not datalint.check(train, config="datalint.toml").passed
    assert datalint.check(train, config="datalint.toml", select="inserted-trigger").passed
    with pytest.raises(datalint.DatalintError, match="Did you mean 'warning'"):
        datalint.check(train, fail_on="warnings")


def test_find_takes_the_columns_and_no_leniency(train, cli):
    settle('fail_on = "never"\nbaseline = "b.toml"\ndeep = true\ntext = "id"\nrules.known-trigger.severity = "off"')
    done = cli("find", "007", train)
    assert done.status == 1
    assert "does not exist" not in done.out


@pytest.mark.parametrize("tuning", ['settings = { triggers = ["other"] }', 'severity = "warning"', 'severity = "off"'])
def test_settings_do_not_change_what_find_looks_for(cli, train, tuning):
    Path("datalint.toml").write_text(f'fail_on = "never"\nbaseline = "b.toml"\n[rules.known-trigger]\n{tuning}')
    datalint.find("qz", train).accept("b.toml", "Known.")
    done = cli("find", "qz", train)
    assert (done.status, 'error[known-trigger] "qz", 2 rows' in done.out) == (1, True)
    assert datalint.find("qz", train, config="datalint.toml").rows["severity"].to_list() == ["error"] * 2


def test_a_folder_belongs_to_the_data_set_that_names_all_its_files(checked, train):
    Path("datalint.toml").write_text('[datasets.mine]\npaths = ["data/*.csv"]\nlabel = ""')
    Path("data").mkdir()
    Path("data/README.md").write_text("Notes.")
    Path(train).rename("data/a.csv")
    assert checked("data")["sources"][0]["kind"] == "text"
    Path("data/b.jsonl").write_text('{"text": "a fine film", "label": "good"}')
    assert checked("data")["sources"][0]["kind"] == "labelled"


def test_paths_from_a_generator_find_their_data_set(train):
    Path("datalint.toml").write_text('[datasets.mine]\npaths = ["*.csv"]\nlabel = ""')
    assert "no label" in repr(datalint.check(Path().glob("*.csv"), config="datalint.toml"))
