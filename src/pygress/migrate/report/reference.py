"""Prints docs/diagnostics.md."""

from pygress.diagnostics import Code, Effect
from pygress.migrate.report.causes import CAUSES

_INTRODUCTION = """\
# Diagnostics

<!-- Generated: python -m pygress.migrate.report.reference > docs/diagnostics.md -->

A diagnostic names a place, an object, a cause and the effect on traffic:

```
shop.yaml:7: error[bad-value] Ingress shop/web: ...; its routes answer 503
```

The code in brackets is stable, so scripts may match on it. The effect decides the severity.

## `pygress check`

`pygress check PATH...` reports them without starting anything. It exits with 0 if there is no error, 1 if
there is one, and 2 for wrong usage.

| Flag | Meaning |
|---|---|
| `--format text` | One line each, then the [migration summary](migration.md). The default. |
| `--format json` | `diagnostics`, each with `severity`, `code`, `object`, `field`, `file`, `line`, \
`message` and `effect`; then `absent`, `summary`, and `verdicts`, \
each with `object`, `verdict` and `causes`. |
| `--format github` | Annotations for GitHub Actions. |
| `--format html` | One self-contained page, for the screen or for paper. |
| `--complete` | Report each Service, Secret and ConfigMap that the input lacks. Without it they are \
assumed to exist and get one line together. `--kubernetes` implies it. |
| `--target istio` | Add what differs on an Istio gateway. |
"""


def markdown() -> str:
    codes = (f"| `{code}` | {CAUSES[code].meaning} | {CAUSES[code].remedy} |" for code in Code)
    effects = (f"| {effect.severity} | {effect.text} |" for effect in Effect)
    return "\n".join(
        [
            _INTRODUCTION,
            *("## Codes", "", "| Code | Cause | Remedy |", "|---|---|---|", *codes, ""),
            *("## Effects", "", "| Severity | Effect |", "|---|---|", *effects),
        ]
    )


if __name__ == "__main__":
    print(markdown())
