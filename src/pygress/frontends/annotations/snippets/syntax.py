"""nginx's configuration syntax."""

import re
from collections.abc import Callable, Iterator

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
_BLOCKS = ("if", "location", "limit_except")

Objection = Callable[[str, tuple[str, ...]], str | None]  # why a directive with these arguments is refused
IsOpaque = Callable[[str, tuple[str, ...]], bool]  # whether it has a block that is skipped unread


class Untranslatable(Exception):
    def __init__(self, line: int, problem: str) -> None:
        super().__init__(f"line {line}: {problem}")
        self.problem = problem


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


def parse(text: str, objection: Objection, is_opaque: IsOpaque) -> tuple[Directive, ...]:
    """Stops at the first directive that is refused, whose block may not be nginx syntax at all."""
    if len(text.encode()) > MAX_BYTES:
        raise Untranslatable(1, f"the snippet is longer than {MAX_BYTES} bytes")
    directives = _Parser(_tokens(text), objection, is_opaque).block(depth=0, opened_on=0)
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


class _Parser(Struct):
    tokens: Iterator[_Token]
    objection: Objection
    is_opaque: IsOpaque

    def block(self, depth: int, opened_on: int) -> tuple[Directive, ...]:
        if depth > MAX_DEPTH:
            raise Untranslatable(opened_on, f"blocks are nested more than {MAX_DEPTH} deep")
        directives: list[Directive] = []
        for first in self.tokens:
            if first.is_mark:
                if first.text == "}" and depth:
                    return tuple(directives)
                raise Untranslatable(first.line, f"unexpected {first.text!r}")
            directives.append(self._directive(first, depth))
        if depth:
            raise Untranslatable(opened_on, "the block is not closed")
        return tuple(directives)

    def _directive(self, first: _Token, depth: int) -> Directive:
        name, words, mark = first.text, [], ""
        for token in self.tokens:
            if token.is_mark:
                mark = token.text
                break
            words.append(token.text)
        arguments = tuple(words)
        if not re.fullmatch(r"[a-z_0-9]{1,40}", name):  # not shown, as a stray word may be a credential
            raise Untranslatable(first.line, "a word stands where a directive should")
        if problem := self.objection(name, arguments):
            raise Untranslatable(first.line, f"the directive {quoted(name)} {problem}")
        is_opaque = self.is_opaque(name, arguments)
        if mark != (ending := "{" if is_opaque or name in _BLOCKS else ";"):
            raise Untranslatable(first.line, f"{name} does not end in {ending!r}")
        if is_opaque:
            self._skip_block(first.line)
        block = self.block(depth + 1, first.line) if name in _BLOCKS and not is_opaque else ()
        return Directive(name, arguments, first.line, block)

    def _skip_block(self, opened_on: int) -> None:
        depth = 1
        for token in self.tokens:
            depth += {"{": 1, "}": -1}.get(token.text, 0) if token.is_mark else 0
            if not depth:
                return
        raise Untranslatable(opened_on, "the block is not closed")
