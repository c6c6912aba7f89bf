import re

from pygress.frontends.annotations import kinds
from pygress.frontends.annotations.declaration import Kind, Option
from pygress.frontends.annotations.family import Family
from pygress.frontends.annotations.values import Values
from pygress.frontends.resolve.variables import joined
from pygress.model.headers import HeaderEdit, HeaderEdits, Operation
from pygress.model.text import Source, Text, Variable

_VARIABLES = {
    "DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT": Source.CLIENT_ADDRESS,
    "DOWNSTREAM_LOCAL_PORT": Source.SERVER_PORT,
    "DOWNSTREAM_PEER_SUBJECT": Source.CERTIFICATE_SUBJECT,
    "DOWNSTREAM_PEER_ISSUER": Source.CERTIFICATE_ISSUER,
    "DOWNSTREAM_PEER_CERT": Source.CERTIFICATE,
    "PROTOCOL": Source.PROTOCOL,
}
_VARIABLE = re.compile(rf"%({'|'.join(_VARIABLES)}|REQ\(:?[A-Za-z0-9_-]+\))%")


def _unquoted(text: str) -> str:
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "\"'" else text


def _value(text: str) -> Text:
    """Envoy's better-known variables work; any other percent sign is text."""
    parts: list[str | Variable] = []
    for index, piece in enumerate(_VARIABLE.split(kinds.line(text))):
        if index % 2 == 0:
            parts.append(piece)
        else:
            known = piece in _VARIABLES
            parts.append(
                Variable(_VARIABLES[piece]) if known else Variable(Source.HEADER, piece[4:-1].lower())
            )
    return kinds.header_text(joined(tuple(parts)))


def _lines(text: str) -> dict[str, Text]:
    headers: dict[str, Text] = {}
    problems = []
    for number, line in enumerate(text.split("\n"), start=1):
        try:
            headers.update([_header(line.strip())] if line.strip() else [])
        except ValueError as error:
            problems.append(f"has an entry on line {number} that {error}")
    kinds.check_header_count(len(headers))
    if problems:
        raise kinds.PartlyBad(headers, problems)
    return headers


def _header(line: str) -> tuple[str, Text]:
    name, *rest = line.split(maxsplit=1)
    if not rest:
        raise ValueError("has no value")
    if "${secret." in rest[0]:
        raise ValueError("refers to a Secret, which is not supported in headers")
    return kinds.editable_header(_unquoted(name)), _value(_unquoted(rest[0]))


_LINES = Kind("lines of `Name value`", _lines)
_NAMES = kinds.lenient_list_of("header names", lambda name: kinds.editable_header(_unquoted(name)))


class _Side:
    def __init__(self, side: str) -> None:
        stem = f"{side}-header-control"
        self.add = Option(f"{stem}-add", _LINES, f"Append {side} headers.", higress_only=True, private=True)
        self.update = Option(
            f"{stem}-update", _LINES, f"Set {side} headers.", higress_only=True, private=True
        )
        self.remove = Option(f"{stem}-remove", _NAMES, f"Remove {side} headers.", higress_only=True)
        self.options = (self.add, self.update, self.remove)

    def edits(self, values: Values) -> tuple[HeaderEdit, ...]:
        return (
            *(HeaderEdit(Operation.REMOVE, name) for name in values.get(self.remove, ())),
            *(HeaderEdit(Operation.SET, *header) for header in (values.get(self.update) or {}).items()),
            *(HeaderEdit(Operation.APPEND, *header) for header in (values.get(self.add) or {}).items()),
        )


_REQUEST, _RESPONSE = _Side("request"), _Side("response")


def build(values: Values) -> HeaderEdits:
    return HeaderEdits(_REQUEST.edits(values), _RESPONSE.edits(values))


FAMILY = Family("Header control", (*_REQUEST.options, *_RESPONSE.options), build, produces=(HeaderEdits,))
