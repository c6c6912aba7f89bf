"""Rewrite the table at the end of docs/istio.md: `python scripts/istio_table.py`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pygress.frontends.annotations.catalog import FAMILIES
from pygress.frontends.annotations.declaration import Verdict
from pygress.frontends.annotations.family import Family
from pygress.outputs.istio.support import ANSWERS, Support

PAGE = Path(__file__).resolve().parents[1] / "docs" / "istio.md"
MARKER = "<!-- scripts/istio_table.py writes the rest. -->\n"


def rows(family: Family[Any]) -> Iterator[tuple[str, ...]]:
    def names(*verdicts: Verdict) -> str:
        return ", ".join(f"`{option.name}`" for option in family.options if option.verdict in verdicts)

    answers = [ANSWERS[kind] for kind in family.produces]
    levels = [level for level in Support if any(answer.level is level for answer in answers)]
    notes = " ".join(dict.fromkeys(answer.note for answer in answers if answer.note))
    if working := names(Verdict.SAME, Verdict.DIFFERS):
        yield family.title, working, ", ".join(levels) or "as what they translate to", notes
    if lacking := names(Verdict.UNSUPPORTED):
        yield family.title, lacking, Support.UNSUPPORTED, "As without Istio."
    if needless := names(Verdict.NEEDLESS):
        yield family.title, needless, "needless", "As without Istio."


def page() -> str:
    table: list[tuple[str, ...]] = [("Topic", "Annotations", "Under Istio", "Notes"), ("---",) * 4]
    table += (row for family in FAMILIES for row in rows(family))
    lines = (f"| {' | '.join(row)} |\n" for row in table)
    return PAGE.read_text().partition(MARKER)[0] + MARKER + "\n" + "".join(lines)


if __name__ == "__main__":
    PAGE.write_text(page())
