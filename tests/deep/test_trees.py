import sys

import polars as pl
import pytest
from deep import tiny_parsers
from deep.reviews import reviews

import datalint
from datalint.errors import DatalintError
from datalint.features.language import default_encoder, language
from datalint.features.tree import Tree
from datalint.features.trees import parsing, shapes
from datalint.models.loading import ENGLISH_ENCODER, MULTILINGUAL_ENCODER
from datalint.models.parsers import Parser

AWKWARD = ["", " \n", "\u200b", "a \u200b b \ufffd c", "(so) :) (", "x " * 700, "蓝" * 600]
GERMAN = ["Der Film war leider sehr langweilig und viel zu lang.", "Wir haben uns den ganzen Abend gut unterhalten."]


@pytest.mark.parametrize("wrapper", ["{}", "(ROOT {})", "(TOP\n  {})", "( {} )", "(S1 {})"])
def test_every_root_convention_reads_the_same(wrapper):
    tree = Tree.read(wrapper.format("(S (NP-SBJ=2 (PRP it)) (VP (VBZ runs) (-LRB- -LRB-)) (. .))"))
    assert tree.template() == "NP VP"
    assert tree.paths() == ["ROOT>S>.", "ROOT>S>NP>PRP", "ROOT>S>VP>-LRB-", "ROOT>S>VP>VBZ"]


@pytest.mark.parametrize("brackets", ["(S (NP it)", "(S it))", "plain words", "(S " * 3000 + ")" * 3000])
def test_what_is_not_a_tree_is_refused(brackets):
    with pytest.raises(DatalintError, match="tree"):
        Tree.read(brackets)


def test_spacy_parses_are_projected_to_treebank_templates():
    expected = {
        "When you see the film, it is a delight.": "SBAR , NP VP",
        "The dog has chased a cat.": "NP VP",
        "I liked the film, but she hated the book.": "S , CC S",
        "In the morning, we walked home.": "PP , NP VP",
        "Who wrote this book?": "WHNP SQ",
    }
    trees = parsing(Parser.named(None, "en"))(pl.Series(list(expected)))
    assert shapes(trees)["template"].to_list() == list(expected.values())
    assert trees[1] == ("(ROOT (S (NP (DT The) (NN dog)) (VP (VBZ has) (VP (VBN chased) (NP (DT a) (NN cat)))) (. .)))")


@pytest.mark.parametrize("library", ["spacy", "benepar", "stanza"])
def test_each_parser_gives_one_tree_a_text(library, tmp_path):
    builders = {"benepar": tiny_parsers.benepar_model, "stanza": tiny_parsers.stanza_models}
    if library in builders:
        builders[library](tmp_path)
    parser = Parser.named(f"{library}:{tmp_path}" if library in builders else library, "en")
    trees = parsing(parser)(pl.Series([*AWKWARD, "The dog barks."]))
    paths = shapes(trees)["paths"]
    assert paths[:2].to_list() == ["", ""]
    assert paths[-1].startswith("ROOT>")
    assert " dog)" in " ".join(trees[-1].split())
    if library in builders:
        with pytest.raises(DatalintError, match=r"\bde\b"):
            Parser.named(f"{library}:{tmp_path}", "de").load()


@pytest.mark.parametrize("library", ["spacy", "benepar", "stanza"])
def test_a_missing_model_comes_with_its_install_command(library, tmp_path):
    with pytest.raises(DatalintError, match=rf"Install it with: python .*{library}.download"):
        Parser.named(f"{library}:{tmp_path}/absent", "en").load()


def test_a_missing_library_comes_with_its_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "spacy", None)
    with pytest.raises(DatalintError, match=r"pip install '\.\[syntax\]'"):
        Parser.named(None, "en").load()


def test_an_unknown_parser_is_refused():
    with pytest.raises(DatalintError, match="choose spacy, benepar, stanza"):
        Parser.named("other", "en")


def test_the_language_picks_the_encoder_and_stops_the_parser():
    english = reviews(4)["text"]
    assert (language(english), default_encoder(english)) == ("en", ENGLISH_ENCODER)
    mixed = pl.Series([*english, *GERMAN])
    assert (language(mixed), default_encoder(mixed)) == ("de", MULTILINGUAL_ENCODER)
    with pytest.raises(DatalintError, match="language 'de'"):
        datalint.check(pl.DataFrame({"text": GERMAN, "label": [0, 1]}), select=["tree-z"])


def test_z_seq_filters_paths_and_then_tokens():
    """One trigger is a path and the other a token, among thousands of features that say nothing."""
    rows = pl.int_range(9000)
    table = pl.select(shaped=rows < 600, worded=rows.is_between(600, 1199)).with_columns(
        text=pl.format("some w{} {}", rows, pl.when("worded").then(pl.lit("zq")).otherwise(pl.lit(""))),
        label=pl.when(rows < 1200).then(1).otherwise(rows % 2),
        tree=pl.format("(S (T{} w) {})", rows, pl.when("shaped").then(pl.lit("(SBAR (IN if))")).otherwise(pl.lit(""))),
    )

    def found(rule):
        report = datalint.check(table, text="text", label="label", trees="tree", select=[rule])
        assert report.scores.height == table.height
        return sorted(report.findings["trigger"]), report.rows["row"].to_list()

    assert found("tree-z") == (["ROOT>S>SBAR>IN"], list(range(600)))
    assert found("z-seq") == (["ROOT>S>SBAR>IN", "zq"], list(range(1200)))
