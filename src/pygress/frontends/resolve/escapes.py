"""A regex is written for the decoded path, and has to match the cleaned one, where some bytes are `%XX`."""

import re
from functools import lru_cache
from itertools import groupby

from pygress.model import regex
from pygress.model.paths import ESCAPED_PUNCTUATION, UNESCAPED, escaped

_CLASS = re.compile(r"\.|\[.+\]|\\[sSWD]|\\x[0-9A-Fa-f]{2}|\\[tnrf]", re.DOTALL)
_PLAIN = frozenset(UNESCAPED.encode())
_ESCAPED = frozenset(range(1, 256)) - _PLAIN
_PUNCTUATION = frozenset(ESCAPED_PUNCTUATION.encode())
_SPELLING = frozenset(b"%0123456789ABCDEF")


def cleaned_tokens(text: str, decoded: bool) -> list[str]:
    """Without `decoded`, only the escapes of punctuation count as one byte."""
    tokens = regex.tokens(text)
    parts = []
    for index, token in enumerate(tokens):
        character = token.removeprefix("\\")
        if len(character) == 1 and _is_escaped_literal(token, character):
            token = f"(?:{escaped(character)})"
        elif token.startswith("\\Q"):
            token = regex.literal(escaped(token[2:].removesuffix("\\E")))
        elif token == r"\Z":
            token = "$"
        elif _CLASS.fullmatch(token):
            token = _for_class(token, decoded, _ends_between_bytes(tokens, index))
        parts.append(token)
    return parts


def _is_escaped_literal(token: str, character: str) -> bool:
    is_syntax = token in ("?", "^", "|", "\\")
    return not is_syntax and (character in f" #?{ESCAPED_PUNCTUATION}" or not character.isascii())


def _ends_between_bytes(tokens: list[str], index: int) -> bool:
    """Whether the token repeats freely, and what follows cannot be a part of an escape."""
    after = (tokens[later] for later in range(index + 2, len(tokens)))
    following = next((token for token in after if token not in (")", "?") and token[0] != "("), "$")
    return tokens[index + 1 : index + 2] in (["*"], ["+"]) and following in ("$", "/", r"\/", r"\.")


@lru_cache(maxsize=1024)
def _for_class(token: str, decoded: bool, repeats_freely: bool) -> str:
    if (members := _members(token)) is None:
        return token  # the whole pattern will be refused
    escapes = members & (_ESCAPED if decoded else _PUNCTUATION)
    spells_escapes = members >= _SPELLING and (escapes == _ESCAPED or not decoded)
    if not escapes or (repeats_freely and spells_escapes):
        return token
    plain = _plain_part(token, members & _PLAIN) if decoded else token
    return f"(?:{'|'.join(filter(None, (plain, _escapes(escapes))))})"


def _members(token: str) -> frozenset[int] | None:
    return _ESCAPED | _PLAIN if token == "." else regex.class_bytes(token)


def _plain_part(token: str, codes: frozenset[int]) -> str:
    if token.startswith("[^"):  # its complement would take other letters once case is ignored
        return "[^%" + "\\" * (token[2] in "]-") + token[2:]
    if codes == _PLAIN:
        return "[^%]"
    runs = [[code for _, code in run] for _, run in groupby(enumerate(sorted(codes)), lambda p: p[1] - p[0])]
    return "[" + "".join(f"\\x{run[0]:02x}-\\x{run[-1]:02x}" for run in runs) + "]" if runs else ""


def _escapes(codes: frozenset[int]) -> str:
    if codes == _ESCAPED:
        return "%[0-9A-F]{2}"
    firsts: dict[str, str] = {}
    for first, group in groupby(sorted(codes), lambda code: code >> 4):
        seconds = "".join(f"{code & 15:X}" for code in group)
        firsts[seconds] = firsts.get(seconds, "") + f"{first:X}"
    return "|".join(f"%[{first}][{seconds}]" for seconds, first in firsts.items())
