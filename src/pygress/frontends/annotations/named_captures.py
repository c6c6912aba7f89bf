"""The named groups of an Ingress's paths, as variables in its annotations."""

import re
from typing import Any

from pygress.frontends.annotations.declaration import Option
from pygress.frontends.annotations.families import external_auth, redirect, rewrite, snippets
from pygress.frontends.annotations.values import Written
from pygress.frontends.resolve.named_groups import shared_numbers
from pygress.objects.ingress import Ingress

_USE_GROUPS = (rewrite.TARGET, rewrite.HOST, rewrite.FORWARDED_PREFIX, redirect.PERMANENT, redirect.TEMPORAL)
_VARIABLE = re.compile(r"\$(?:\{(\w+)\}|(\w+))", re.ASCII)


def number_captures(entries: dict[Option[Any], list[Written]], ingress: Ingress) -> None:
    """A name that has different numbers in different paths stays, and is reported as an unknown variable."""
    paths = [path.path for rule in ingress.rules for path in rule.paths]
    if not (entries and any("<" in path for path in paths)):
        return
    numbers = shared_numbers(paths)

    def numbered(variable: re.Match[str]) -> str:
        number = numbers.get(variable[1] or variable[2])
        return f"${number}" if number else variable[0]

    for option in entries.keys() & {*_USE_GROUPS, external_auth.URL, external_auth.SIGN_IN}:
        entries[option] = [
            entry._replace(text=_VARIABLE.sub(numbered, entry.text)) for entry in entries[option]
        ]
    if snippets.PATH in entries:  # in a snippet `$1` may come to mean another regex's group, so it is saved
        entry = entries[snippets.PATH][0]
        used = {variable[1] or variable[2] for variable in _VARIABLE.finditer(entry.text)}
        saved = "".join(f"set ${name} ${number}; " for name, number in numbers.items() if name in used)
        entries[snippets.PATH] = [entry._replace(text=saved + entry.text)]
