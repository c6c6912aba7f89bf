"""Prints the tables that end docs/configmap.md."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

from pygress.diagnostics import Effect
from pygress.frontends.annotations.configmap import inert
from pygress.frontends.annotations.configmap.catalog import ANNOTATION_DEFAULTS, GLOBAL_AUTH, GROUPS
from pygress.frontends.annotations.declaration import Option, Verdict

MARKER = "<!-- The rest is generated: python -m pygress.frontends.annotations.configmap.reference -->"


def markdown() -> str:
    sections = [
        MARKER,
        "## Defaults for annotations",
        "Each applies to every Ingress that lacks the [annotation](annotations.md) of the same name:",
        f"{_listed(ANNOTATION_DEFAULTS)}.",
        "## Global auth",
        "Each means what the annotation without `global-` does. They apply to the default backend, and to "
        "every Ingress that has neither `auth-url` nor `enable-global-auth: false`:",
        f"{_listed(GLOBAL_AUTH)}.",
    ]
    for title, options in GROUPS.items():
        sections += [f"## {title}", _table("| Key | Value | Meaning |", map(_row, options))]
    sections += ["## Reported, and not acted on", _table("| Keys | Verdict | Why |", _inert_rows())]
    return "\n\n".join(sections)


def _listed(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _table(head: str, rows: Iterable[str]) -> str:
    return "\n".join([head, "|---|---|---|", *rows])


def _row(option: Option[Any]) -> str:
    meaning = [option.doc] if option.doc else []
    if option.note:
        label = "Unsupported" if option.verdict is Verdict.UNSUPPORTED else "Differs"
        meaning.append(f"{label}: {option.note}.")
    if option.on_error is Effect.ROUTE_DENIED:
        meaning.append("A guard.")
    return f"| `{option.name}` | {option.kind.description} | {' '.join(meaning)} |"


def _inert_rows() -> Iterator[str]:
    for (verdict, note), options in groupby(inert.KEYS, lambda option: (option.verdict, option.note)):
        yield f"| {_listed(option.name for option in options)} | {verdict} | {note} |"


if __name__ == "__main__":
    print(markdown())
