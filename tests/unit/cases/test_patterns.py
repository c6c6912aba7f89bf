"""Paths in RE2 against what a backtracking engine, like nginx's, makes of the same text."""

import itertools
import random
import re

from pygress.frontends.resolve.patterns import covering_match, path_pattern
from pygress.model import regex

PIECES = (
    "/",
    "/",
    "a",
    "b",
    "/a",
    ".*",
    "[^/]+",
    r"\w+",
    "/?",
    "(a|b)",
    "(/|$)",
    "(.*)",
    "$",
    "(/b)?",
    "|/b",
)
LOOKAHEADS = ("(?!a)", "(?!a|b/)", "(?!b$)", "(?!.*b)", "((?!a).*)")
PATHS = ["/" + "".join(rest) for size in range(5) for rest in itertools.product("ab/", repeat=size)]


def texts():
    chance = random.Random(1)
    for _ in range(600):
        pieces = chance.choices(PIECES, k=chance.randint(0, 4))
        if chance.random() < 0.7:
            pieces.insert(chance.randint(0, len(pieces)), chance.choice(LOOKAHEADS))
        yield "/" + "".join(pieces)


def takes(match, path):
    """As Envoy does it, where an exclusion sees the query too."""
    if match.path.kind == "prefix":
        return path.startswith(match.path.value)
    excluded = (regex.with_query(condition.value) for condition in match.conditions)
    is_excluded = any(regex.captured(pattern, f"{path}?a/b") is not None for pattern in excluded)
    return regex.captured(match.path.value, path) is not None and not is_excluded


def test_a_pattern_takes_the_same_paths_or_its_stand_in_covers_them():
    translated = 0
    for text in texts():
        expected = {path for path in PATHS if re.search(f"^{text}", path)}
        try:
            match = path_pattern(text, ignore_case=False).match()
        except ValueError:
            cover = covering_match(text, ignore_case=False)
            assert {path for path in expected if not takes(cover, path)} == set(), text
        else:
            translated += "(?!" in text
            assert {path for path in PATHS if takes(match, path)} == expected, text
    assert translated > 100
