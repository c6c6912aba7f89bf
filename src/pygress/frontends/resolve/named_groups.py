"""A regex's named groups, which nginx makes into variables."""

import re

from pygress.model import regex

_MOST_GROUPS = 9
_NAMED = re.compile(r"\(\?P?<(\w+)>")


def group_names(pattern: str) -> list[str]:
    """One for each capturing group, empty where it has no name."""
    matches = ((token, _NAMED.fullmatch(token)) for token in regex.tokens(pattern))
    return [named[1] if named else "" for token, named in matches if named or token == "("]


def group_numbers(pattern: str) -> dict[str, int]:
    return {name: number for number, name in enumerate(group_names(pattern)[:_MOST_GROUPS], start=1) if name}


def shared_numbers(patterns: list[str]) -> dict[str, int]:
    """The names for which one number can stand in all of these regexes."""
    every = [group_names(pattern) for pattern in patterns]
    candidates = {name: number for pattern in patterns for name, number in group_numbers(pattern).items()}
    return {
        name: number
        for name, number in candidates.items()
        if all(names[number - 1] == name if len(names) >= number else name not in names for names in every)
    }
