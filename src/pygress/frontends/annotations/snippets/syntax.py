"""nginx's configuration syntax."""

import re
from collections.abc import Container, Iterator

from msgspec import Struct

from pygress.diagnostics import quoted

MAX_BYTES = 64 << 10
MAX_DEPTH = 4
MAX_DIRECTIVES = 500

_TOKEN = re.compile(
    r"""(?P<gap>\s+|\#[^\n]*) | (?P<mark>[;{}])
      | "(?P<double>(?:[^"\\]|\\.)*+)" | '(?P<single>(?:[^'\\]|\\.)*+)'
      | (?P<bare>(?!["'])(?:\$\{|\\.|[^\s;{\\])++)""",
    re.VERBOSE | re.DOTALL | re.ASCII,
)
_ESCAPE = re.compile(r"""\\(["'\\trn])""")
_ESCAPED = {"t": "\t", "r": "\r", "n": "\n"}
_BLOCKS = ("if", "location")


class Untranslatable(Exception):
    def __init__(self, line: int, problem: str) -> None:
        super().__init__(f"line {line}: {problem}")


class Directive(Struct, frozen=True):
    name: str
    arguments: tuple[str, ...]
    line: int
    block: tuple["Directive", ...] = ()

    def refusal(self, problem: str) -> Untranslatable:
        return Untranslatable(self.line, f"{self.name} {problem}")

    def expect(self, least: int, most: int | None = None) -> tuple[str, ...]:
        if not least <= len(self.arguments) <= (most or least):
            raise self.refusal("has the wrong number of arguments")
        return self.arguments


class _Token(Struct):
    text: str
    is_mark: bool
    line: int


def parse(text: str, known: Container[str]) -> tuple[Directive, ...]:
    """Stops at the first directive that is not `known`, whose block may not be nginx syntax at all."""
    if len(text.encode()) > MAX_BYTES:
        raise Untranslatable(1, f"the snippet is longer than {MAX_BYTES} bytes")
    directives = _block(_tokens(text), known, depth=0, opened_on=0)
    if sum(1 for _ in walk(directives)) > MAX_DIRECTIVES:
        raise Untranslatable(1, f"the snippet has more than {MAX_DIRECTIVES} directives")
    return directives


def walk(directives: tuple[Directive, ...]) -> Iterator[Directive]:
    for directive in directives:
        yield directive
        yield from walk(directive.block)


def _tokens(text: str) -> Iterator[_Token]:
    position, line = 0, 1
    while position < len(text):
        if not (matched := _TOKEN.match(text, position)):
            raise Untranslatable(line, "a quote or an escape is not finished")
        if matched.lastgroup != "gap":
            word = _ESCAPE.sub(
                lambda escape: _ESCAPED.get(escape[1], escape[1]), matched[matched.lastgroup or 0]
            )
            yield _Token(word, matched.lastgroup == "mark", line)
        position, line = matched.end(), line + matched[0].count("\n")


def _block(
    tokens: Iterator[_Token], known: Container[str], depth: int, opened_on: int
) -> tuple[Directive, ...]:
    if depth > MAX_DEPTH:
        raise Untranslatable(opened_on, f"blocks are nested more than {MAX_DEPTH} deep")
    directives: list[Directive] = []
    for first in tokens:
        if first.is_mark:
            if first.text == "}" and depth:
                return tuple(directives)
            raise Untranslatable(first.line, f"unexpected {first.text!r}")
        if first.text not in known:
            # Only what could be a directive's name is shown, as a stray word may be a credential.
            name = quoted(first.text) if re.fullmatch(r"[a-z_0-9]{1,40}", first.text) else "here"
            raise Untranslatable(first.line, f"the directive {name} is not supported")
        directives.append(_directive(first, tokens, known, depth))
    if depth:
        raise Untranslatable(opened_on, "the block is not closed")
    return tuple(directives)


def _directive(first: _Token, tokens: Iterator[_Token], known: Container[str], depth: int) -> Directive:
    arguments = []
    ending = "{" if first.text in _BLOCKS else ";"
    for token in tokens:
        if not token.is_mark:
            arguments.append(token.text)
        elif token.text == ending:
            block = _block(tokens, known, depth + 1, first.line) if ending == "{" else ()
            return Directive(first.text, tuple(arguments), first.line, block)
        else:
            break
    raise Untranslatable(first.line, f"{first.text} does not end in {ending!r}")
