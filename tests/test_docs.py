"""The manual's links lead somewhere, and its API example runs."""

import re
import shutil
import subprocess
import sys
from itertools import pairwise
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

from tests.support import PROJECT

PAGES = [PROJECT / "README.md", *sorted((PROJECT / "docs").glob("*.md"))]


def blocks(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def anchors(page):
    """As GitHub makes them from headings."""
    tokens, found = blocks(page), set()
    for opening, text in pairwise(tokens):
        if opening.type == "heading_open":
            words = "".join(child.content for child in text.children)
            slug = re.sub(r"[^\w\- ]", "", words.lower()).replace(" ", "-")
            choices = (slug, *(f"{slug}-{number}" for number in range(1, len(found) + 1)))
            found.add(next(choice for choice in choices if choice not in found))
    return found


def broken_links(page):
    for child in (child for block in blocks(page) for child in block.children or ()):
        link = child.attrs.get("href") or child.attrs.get("src")
        if link and not (parts := urlsplit(link)).scheme:
            target = page.parent / unquote(parts.path) if parts.path else page
            if not target.exists() or (parts.fragment and parts.fragment not in anchors(target)):
                yield link


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_relative_link_resolves(page):
    assert list(broken_links(page)) == []


def test_a_broken_link_would_be_found(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# `a` b.c\n[x](#a-bc) [y](page.md#d) ![z](gone.png)", encoding="utf-8")
    assert list(broken_links(page)) == ["page.md#d", "gone.png"]


def test_the_api_example_runs(tmp_path):
    (example,) = (one.content for one in blocks(PROJECT / "docs/api.md") if one.info == "python")
    (tmp_path / "example.py").write_text(example, encoding="utf-8")
    shutil.copy(PROJECT / "grading.yaml", tmp_path)
    for part in ("fixtures", "reference", "starter", "submissions/amara"):
        shutil.copytree(PROJECT / part, tmp_path / part)
    done = subprocess.run(
        [sys.executable, "example.py"], cwd=tmp_path, capture_output=True, encoding="utf-8"
    )
    assert done.stdout.splitlines() == [
        "10 10",
        "amara coingame 15 ['proof']",
        "amara takeaway 10 []",
    ], done.stderr
