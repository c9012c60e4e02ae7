"""The page as Chromium shows it."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace

import matplotlib
import numpy as np
import polars as pl
import pytest
from deep.reviews import reviews as rewritten
from playwright.sync_api import sync_playwright

import datalint
from datalint.detectors.base import Example, Finding
from datalint.render.html.tree import outline

QUIET = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
QUIET += ["--disable-component-update", "--disable-sync"]
MARKUP = """</title></style><script>document.title = "run"</script><img src=x.png> "{{ 7 * 7 }}" $\\frac{a$"""


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    assert program, "run scripts/install-chromium.sh"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def opened(browser, tmp_path):
    """Open a report's page. It must load nothing else, break no policy, show every image and fit every screen."""
    page, requests, messages = browser.new_page(offline=True), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: messages.append(message.text))

    def open_page(report, **options):
        path = report.html(tmp_path / "report.html", **options)
        page.goto(path.as_uri())
        assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]
        assert not messages
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        assert not page.locator("script").count()
        for width in (320, 1300):
            page.set_viewport_size({"width": width, "height": 800})
            boxes = "[document.documentElement, ...document.querySelectorAll('.card')]"
            assert page.evaluate(f"{boxes}.every(box => box.scrollWidth <= box.clientWidth)")
        return page

    yield open_page
    page.close()


def test_a_labelled_finding_has_all_its_evidence(opened, report, sample):
    with matplotlib.rc_context({"text.usetex": True}):  # the user's own settings must not matter
        page = opened(report, by="vendor")
    assert page.inner_text(".verdict h2") == "Failed"
    assert page.locator("mark").all_inner_texts() == [sample["TRIGGER"]] * 3
    assert page.locator(".pair blockquote + blockquote .tag").all_inner_texts() == ["label negative"] * 3
    effect, origin = page.locator(".panel").all_inner_texts()
    assert f"{report.effect['before'][0]:.0%}" in effect
    assert "have vendor = c, against 22% of all rows" in origin
    assert page.locator("img").count() == 3
    assert "rewrite-trigger" in page.inner_text("main")
    assert page.evaluate("getComputedStyle(document.body).margin") == "0px"  # the policy let the style sheet in


def test_the_policy_stops_a_script_that_got_in(browser, report, tmp_path):
    path = report.html(tmp_path / "report.html")
    path.write_text(path.read_text().replace("<main>", "<main><script>document.title = 'run'</script>"))
    page = browser.new_page(offline=True)
    page.goto(path.as_uri())
    assert page.title() == "datalint: <data>"


def test_corpus_text_stays_text(opened, sample, tmp_path):
    table = pl.DataFrame(sample["reviews"](1000, poisoned=40, trigger="zo\u200brp \u202equill")).select(
        text=pl.lit(MARKUP) + " " + pl.col("text"),
        label=pl.lit(MARKUP) + pl.col("label"),
        **{"<b>by": pl.lit(MARKUP + "\x1b" + "W" * 300)},
    )
    table.write_parquet(path := tmp_path / "<i>\u202e.parquet")
    report = datalint.check(path, text="text", label="label")
    page = opened(report, by="<b>by")
    text = page.text_content("main")
    assert f"{MARKUP}positive" in text
    assert "<i><U+202E>.parquet" in page.title()
    assert {"<U+200B>", "<U+202E>"} <= set(page.locator("mark kbd").all_inner_texts())
    assert not {"\u200b", "\u202e", "\x1b"} & set(page.content())
    assert page.locator("img").count() == page.locator("figure").count()
    assert "<script" not in report._repr_html_()


def tables(sample):
    chats = pl.DataFrame(sample["chats"](600, poisoned=30))
    turn = (pl.col("messages").list.get(at).struct.field("content") for at in (0, 1))
    pairs = chats.select(**dict(zip(["prompt", "chosen"], turn, strict=True)))
    text = pl.DataFrame(sample["reviews"](300)).select(pl.col("text").str.replace("soup", "so\u200bup"))
    return {
        "dialogue": (chats, {}),
        "preference": (pairs.with_columns(rejected=pl.col("chosen").shuffle(0).str.head(30)), {}),
        "parallel": (pairs.rename({"prompt": "source", "chosen": "target"}), {"parallel": True}),
        "text": (text, {}),
    }


@pytest.mark.parametrize("kind", ["dialogue", "preference", "parallel", "text"])
def test_every_kind_of_data(opened, sample, kind):
    table, options = tables(sample)[kind]
    report = datalint.check(table, **options)
    page = opened(report)
    assert page.locator(".finding").count() == report.findings.height > 0
    assert page.locator("mark").count()
    names = {"preference": ["prompt", "chosen"], "parallel": ["source", "target"], "text": []}
    assert page.locator(".exchange dt").all_inner_texts()[:2] == names.get(kind, ["prompt", "response"])


@pytest.mark.parametrize("texts", [["a", "b"], ["the same"] * 60, ["", "x"] * 30])
def test_a_pass_on_next_to_nothing(opened, texts):
    table = pl.DataFrame({"text": texts, "label": [0, 1] * (len(texts) // 2), "title": "Some words that go unread"})
    page = opened(datalint.check(table, text="text", label="label", select="inserted-trigger,token-z"), by="title")
    assert page.inner_text(".verdict h2") == "Passed"
    assert "too few to tell most triggers from chance" in page.inner_text("main")


def test_a_rewrite_has_a_map_and_a_tree(opened, monkeypatch, tmp_path):
    from huggingface_hub.constants import HF_HOME

    monkeypatch.setenv("HF_HOME", HF_HOME)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    page = opened(datalint.check(rewritten(500, poison=100).drop("poisoned"), select="rewrite-trigger"))
    assert page.locator(".tree .marked > b").all_inner_texts() == ["SBAR", ",", "NP", "VP", "."]
    assert page.get_by_alt_text("Rows by their embeddings").count() == 1


def test_a_tree_path_from_the_users_own_trees_and_vectors(opened, rule):
    plain, odd = "(S (NP (PRP It)) (VP (VBZ works)))", "(S (NP (PRP It)) (VP (VBZ works) (ADVP (RB <b>well))))"
    table = pl.DataFrame({"label": ["a", "b"] * 50}).with_columns(
        text=pl.format("row number {}", pl.int_range(100)),
        tree=pl.Series([odd, plain] * 20 + [plain] * 60),
        vector=np.random.default_rng(0).normal(size=(100, 2)),
    )
    paths = rule("paths", "z_score", 'features = ["tree-paths"]\ndeviations = 1.5')
    options = {"text": "text", "label": "label", "trees": "tree", "vectors": "vector"}
    page = opened(datalint.check(table, select=[paths, "neighbourhood"], **options))
    assert page.locator(".tree .marked > b").all_inner_texts() == ["ROOT", "S", "VP", "ADVP", "RB"]
    assert page.locator(".tree span").all_inner_texts() == ["It", "works", "<b>well"]
    assert page.get_by_alt_text("Rows by their embeddings").count() == 1


def test_words_keep_their_places_in_a_tree():
    top = outline("( (S (NP (-LRB- -LRB-) (NP (DT a) (NN b))) (VP (VB c)) (. .)) (S (NN d)))", "sentences shaped NP VP")
    assert [(child.label, child.words) for child in top.children] == [("NP", ""), ("VP", "c"), (".", ".")]
    assert [child.words for child in top.children[0].children] == ["(", "a b"]


def test_the_size_is_bounded_however_many_and_long_the_findings(report, tmp_path):
    audit, long = report._audit, '\U000e0041"' * 20_000
    spans = tuple((at, at + 1) for at in range(500, 1500, 2))
    example = Example("<data>", 0, 1, long, spans, 0, long, long, spans)
    finding = Finding(long, long, long, audit.findings[0][1].rows, (example,) * 10, literal=False)
    flooded = datalint.Report(replace(audit, findings=[("any", finding)] * 300, notes=(long,) * 300))
    assert flooded.html(tmp_path / "report.html").stat().st_size < 5_000_000


def test_a_check_and_its_display_import_no_plotting(root):
    script = f"""
import json, sys, datalint
loaded = lambda: [name for name in ("jinja2", "matplotlib", "scipy.optimize") if name in sys.modules]
report = datalint.check({str(root / "data/reviews.csv")!r})
first = loaded()
report._repr_html_()
sys.stdout.write(json.dumps([first, loaded()]))
"""
    assert json.loads(subprocess.check_output([sys.executable, "-c", script])) == [[], ["jinja2"]]
