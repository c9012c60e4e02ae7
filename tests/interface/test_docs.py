"""The manual: its generated pages are current, and its links lead somewhere."""

import re
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from datalint.render.reference import pages

ROOT = Path(__file__).parent.parent.parent
MANUAL = sorted(page for pattern in ("*.md", "docs/*.md", "data/*.md") for page in ROOT.glob(pattern))


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def anchors(page):
    """As GitHub makes them."""
    parsed = tokens(page)
    titles = [parsed[place + 1].content for place, token in enumerate(parsed) if token.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def local_links(page):
    inline = [child for token in tokens(page) for child in token.children or ()]
    links = [link for token in inline if (link := token.attrs.get("href") or token.attrs.get("src"))]
    return [link.partition("#")[::2] for link in links if "://" not in link]


def test_the_references_are_current():
    for name, page in pages().items():
        assert (ROOT / "docs" / name).read_text(encoding="utf-8") == page, "run `make docs`"


@pytest.mark.parametrize("page", MANUAL, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_resolves(page):
    for name, anchor in local_links(page):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"


def test_every_page_is_linked_from_another():
    linked = {(page.parent / name).resolve() for page in MANUAL for name, _ in local_links(page) if name}
    assert {page.resolve() for page in ROOT.glob("docs/*")} <= linked
