"""From a file's bytes to the texts of its documents."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from pygress.charset import decode_text

MAX_FILE_BYTES = 64 << 20

# YAML forbids these markers at the start of a line even inside a scalar, so cutting there is safe.
_BOUNDARY = re.compile(r"^(?:%YAML .*|(?:---|\.\.\.)(?:[ \t]+|$))", re.MULTILINE)


class Unreadable(Exception):
    """The message never quotes the input, which may be a secret. Lines count from 1."""

    def __init__(self, problem: str, line: int | None = None) -> None:
        super().__init__(problem)
        self.line = line


class DocumentText(NamedTuple):
    lines_before: int
    text: str


def decode(data: bytes) -> str:
    if len(data) > MAX_FILE_BYTES:
        raise Unreadable(f"the file is larger than {MAX_FILE_BYTES >> 20} MiB; split it")
    try:
        text = decode_text(data)
    except UnicodeDecodeError as error:
        line = error.object[: error.start].decode(error.encoding, "replace").count("\n") + 1
        raise Unreadable(f"the file is not valid {error.encoding.upper()}; save it as UTF-8", line) from None
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    # Joining files leaves their byte order marks at the starts of lines. DOS tools end a file with Ctrl-Z.
    return text.lstrip("\ufeff").replace("\n\ufeff", "\n").removesuffix("\x1a")


def split(text: str) -> Iterator[DocumentText]:
    """Each document is parsed by itself, so that a broken one does not hide those after it."""
    start = lines_before = 0
    for boundary in _BOUNDARY.finditer(text):
        yield DocumentText(lines_before, text[start : boundary.start()])
        lines_before += text.count("\n", start, boundary.end())
        start = boundary.end()
    yield DocumentText(lines_before, text[start:])
