from pathlib import Path

from pygress.frontends.annotations import reference


def test_the_page_is_current():
    page = Path(__file__).parents[2] / "docs" / "annotations.md"
    assert page.read_text() == reference.markdown(), "regenerate it as its first lines say"
