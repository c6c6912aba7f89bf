"""Rewrite the tables at the end of docs/builtin-plugins.md: `python -m scripts.plugin_table`."""

from pathlib import Path

from pygress.frontends.higress.builtins.catalog import READERS
from pygress.objects.builtin_plugins import GUARDS, OTHERS

PAGE = Path(__file__).resolve().parents[1] / "docs" / "builtin-plugins.md"
MARKER = "<!-- scripts/plugin_table.py writes the rest. -->\n"


def page() -> str:
    def names(group: frozenset[str]) -> str:
        return ", ".join(f"`{name}`" for name in sorted(group - READERS.keys()))

    implemented = (
        f"| `{name}` | {'Yes' if name in GUARDS else 'No'} | {reader.limits} |"
        for name, reader in READERS.items()
    )
    lines = [
        "| Implemented | A guard | Where it differs from Higress |",
        "|---|---|---|",
        *implemented,
        "",
        "| Not implemented | What they cover |",
        "|---|---|",
        f"| {names(GUARDS)} | Answers 503, whatever the `failStrategy`, as these are guards |",
        f"| {names(OTHERS)} | Follows the `failStrategy`. The module is pulled, and runs only if it was "
        "built for standard proxy-wasm |",
    ]
    return PAGE.read_text().partition(MARKER)[0] + MARKER + "\n" + "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page())
