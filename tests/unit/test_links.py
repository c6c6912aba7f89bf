"""Every link between the manual's pages leads to a file, and to a heading that it has."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("tests/*/README.md")]


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_no_link_is_broken():
    links = [
        (page, *link)
        for page in PAGES
        for link in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text())
    ]
    assert len(links) > 100
    broken = []
    for page, path, anchor in links:
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []
