"""The annotation reference. `python -m pygress.frontends.annotations.reference` prints it."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from pygress.frontends.annotations.catalog import FAMILIES
from pygress.frontends.annotations.declaration import Option, Verdict
from pygress.frontends.annotations.family import Family, Reach
from pygress.frontends.annotations.higress_reading import DIFFERENCES, NOTES, SHARED

# ingress-nginx reads these, but its manual does not list them.
UNDOCUMENTED = frozenset(
    (
        *("allowlist-source-range", "limit-allowlist", "disable-proxy-intercept-errors", "fastcgi-index"),
        *("fastcgi-params-configmap", "opentelemetry-operation-name", "relative-redirects"),
        "use-port-in-redirects",
    )
)
_HIGRESS_ALIASES = frozenset(("ssl-cipher",))

_INTRODUCTION = """\
# Annotations

<!-- Generated: python -m pygress.frontends.annotations.reference > docs/annotations.md -->

Every name works under `nginx.ingress.kubernetes.io/` and under `higress.io/`; where both are written, the
first wins. Defaults depend on the [dialect](routing.md#dialects). A name that is not listed is reported. If
it looks like a guard (`auth-*`, `*-source-range`), its routes answer 503.

The verdict compares pygress with ingress-nginx 1.15: **same**, **differs**, **needless** on Envoy, or
**unsupported**. "Higress" marks the names that only Higress has. "Shuts" marks the guards: a value that is
wrong or cannot be honoured makes the routes, or the host, answer 503. Any other bad value is reported and
ignored. The last section compares the [higress dialect](#the-higress-dialect) with Higress.
"""


def nginx_names() -> Iterator[tuple[str, Option[Any]]]:
    for family in FAMILIES:
        for option in family.options:
            if not option.higress_only:
                yield from (
                    (name, option) for name in (option.name, *option.aliases) if name not in _HIGRESS_ALIASES
                )


def markdown() -> str:
    sections = (line for family in FAMILIES for line in _section(family))
    return "\n".join([_INTRODUCTION, *_totals(), *sections, *_higress()])


def _higress() -> Iterator[str]:
    yield "## The higress dialect\n"
    yield 'Higress 2.2 reads the names marked "Higress" and these, which have its meaning. Any other name'
    yield "acts as described above, and `check` reports that Higress does not honour it.\n"
    yield "| Annotation | Unlike the standard dialect | Unlike Higress |\n|---|---|---|"
    for name in sorted(SHARED):
        yield f"| `{name}` | {NOTES.get(name, '')} | {DIFFERENCES.get(name, ('', ''))[1]} |"
    yield ""


def _totals() -> Iterator[str]:
    yield f"| ingress-nginx's annotations | All | {' | '.join(verdict.capitalize() for verdict in Verdict)} |"
    yield "|---" * (len(Verdict) + 2) + "|"
    for label, documented in (("In its manual", True), ("Read, but not in its manual", False)):
        counts = Counter(
            option.overall_verdict
            for name, option in nginx_names()
            if (name not in UNDOCUMENTED) == documented
        )
        yield f"| {label} | {counts.total()} | {' | '.join(str(counts[verdict]) for verdict in Verdict)} |"
    yield ""


def _section(family: Family[Any]) -> Iterator[str]:
    yield f"## {family.title}\n"
    if family.scope is Reach.HOST:
        yield "These apply to the whole host, and the oldest Ingress that sets them wins.\n"
    yield "| Annotation | Value | What it does | Verdict | Shuts |\n|---|---|---|---|---|"
    for option in family.options:
        names = ", ".join(f"`{name}{'NAME' * name.endswith('-')}`" for name in (option.name, *option.aliases))
        verdict = (
            "Higress"
            if option.higress_only and option.overall_verdict is Verdict.SAME
            else option.overall_verdict.value
        )
        value = option.kind.description if option.doc else ""
        note = f": {option.note}" if option.note else ""
        cells = (names, value, option.doc, verdict + note, "yes" * family.guards(option))
        yield "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"
    yield ""


if __name__ == "__main__":
    print(markdown(), end="")
