"""The value types of annotations and settings. A parsed value is safe to put in the model."""

import ipaddress
import re
from collections.abc import Callable, Mapping
from typing import TypeVar

from pygress.diagnostics import quoted
from pygress.frontends.annotations.declaration import Kind
from pygress.frontends.resolve.domains import domain as domain
from pygress.frontends.resolve.variables import parse_text
from pygress.model import regex
from pygress.model.text import Text
from pygress.model.tls import TlsVersion
from pygress.objects.fields import is_number

T = TypeVar("T")

MAX_LINE = 8192
MAX_HEADERS = 200
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")
_TOKEN = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]{1,256}")
_OBJECT = re.compile(r"(?:([a-z0-9-]{1,63})/)?([A-Za-z0-9][A-Za-z0-9._-]{0,252})")
_SIZE = re.compile(r"(\d{1,15})([kmgb]?)", re.ASCII)
_UNITS = {"": 1, "b": 1, "k": 1 << 10, "m": 1 << 20, "g": 1 << 30}
_TRUE, _FALSE = ("1", "t", "T", "TRUE", "true", "True"), ("0", "f", "F", "FALSE", "false", "False")
# What BoringSSL has for TLS 1.2 and below. Envoy refuses a listener that names any other suite.
_CIPHERS = frozenset(
    [
        f"ECDHE-{key}-{rest}"
        for key in ("ECDSA", "RSA")
        for rest in ("CHACHA20-POLY1305", "AES128-SHA", "AES256-SHA")
    ]
    + [
        f"{exchange}{rest}"
        for exchange in ("ECDHE-ECDSA-", "ECDHE-RSA-", "")
        for rest in ("AES128-GCM-SHA256", "AES256-GCM-SHA384")
    ]
    + ["AES128-SHA", "AES256-SHA"]
)


class PartlyBad(ValueError):
    """Some items of a list are bad, and the others still count."""

    def __init__(self, usable: object, problems: list[str]) -> None:
        super().__init__(problems[0])
        self.usable = usable
        self.problems = problems


def line(text: str) -> str:
    if _CONTROL.search(text):
        raise ValueError("must be one line without control characters")
    if len(text.encode()) > MAX_LINE:
        raise ValueError(f"is longer than {MAX_LINE} bytes")
    return text


def words(text: str) -> list[str]:
    return [word for word in re.split(r"[,\s]+", text) if word]


def header_name(text: str) -> str:
    if not _TOKEN.fullmatch(text):
        raise ValueError("is not a header name")
    return text.lower()


def editable_header(text: str) -> str:
    name = header_name(text)
    # Envoy refuses edits of Host, obeys the next, and relies on the rest to frame or route a request.
    if name in ("host", "content-length", "transfer-encoding") or name.startswith(("x-envoy-", "x-pygress-")):
        raise ValueError("is a header that the gateway itself manages")
    return name


def address_range(text: str) -> str:
    try:
        if "%" not in text:
            return str(ipaddress.ip_network(text, strict=False))
    except ValueError:
        pass
    raise ValueError("is not an address range")


def template(text: str) -> Text:
    return header_text(parse_text(line(text)))


def header_text(text: Text) -> Text:
    """Envoy takes 16 KiB for a value, in which a percent sign counts twice and a variable is spelt out."""
    spelt = (len(p.encode()) + p.count("%") if isinstance(p, str) else 64 + len(p.name) for p in text)
    if sum(spelt) > 2 * MAX_LINE:
        raise ValueError("has too many variables")
    return text


def check_header_count(count: int) -> None:
    """Envoy takes 1,000 edits on a route, which has up to four sources of them."""
    if count > MAX_HEADERS:
        raise ValueError(f"has more than {MAX_HEADERS} headers")


def integer(least: int, most: int = 2**31 - 1) -> Kind[int]:
    description = f"number from {least}" + (f" to {most}" if most < 2**31 - 1 else "")

    def parse(text: str) -> int:
        if not (is_number(text) and least <= int(text) <= most):
            raise ValueError(f"is not a whole {description}")
        return int(text)

    return Kind(description, parse)


def seconds(least: int) -> Kind[int]:
    def parse(text: str) -> int:
        if re.fullmatch(r"[0-9]+(?:ms|[smhd])", text):
            raise ValueError("has a unit, but must be a plain number of seconds")
        return integer(least).parse(text)

    return Kind("seconds", parse)


def choice(meanings: Mapping[str, T]) -> Kind[T]:
    lowered = {word.lower(): meaning for word, meaning in meanings.items()}

    def parse(text: str) -> T:
        # YAML reads an unquoted `on` or `off` as a boolean.
        for word in (text.lower(), {"true": "on", "false": "off"}.get(text.lower())):
            if word in lowered:
                return lowered[word]
        raise ValueError(f"is not one of {', '.join(meanings)}")

    return Kind(", ".join(meanings), parse)


def one_of(*names: str) -> Kind[str]:
    return choice({name: name for name in names})


def list_of(description: str, parse: Callable[[str], T]) -> Kind[tuple[T, ...]]:
    def parse_all(text: str) -> tuple[T, ...]:
        items = words(text)
        if not items:
            raise ValueError("lists nothing")
        return tuple(dict.fromkeys(item_of(parse, item, len(items) > 1) for item in items))

    return Kind(description, parse_all)


def lenient_list_of(description: str, parse: Callable[[str], T]) -> Kind[tuple[T, ...]]:
    """For a list whose items do not depend on each other."""

    def parse_all(text: str) -> tuple[T, ...]:
        usable, problems = [], []
        for item in dict.fromkeys(words(text)):
            try:
                usable.append(item_of(parse, item))
            except ValueError as error:
                problems.append(str(error))
        if problems:
            raise PartlyBad(tuple(dict.fromkeys(usable)), problems)
        return tuple(dict.fromkeys(usable))

    return Kind(description, parse_all)


def item_of(parse: Callable[[str], T], item: str, named: bool = True) -> T:
    try:
        return parse(item)
    except ValueError as error:
        raise ValueError(f"holds {quoted(item)}, which {error}" if named else str(error)) from None


def matching(description: str, pattern: str) -> Kind[str]:
    def parse(text: str) -> str:
        if not re.fullmatch(pattern, line(text), re.ASCII):
            raise ValueError(f"is not a {description}")
        return text

    return Kind(description, parse)


def has_unknown_cipher(text: str) -> bool:
    return not _CIPHERS.issuperset(_cipher_names(text))


def _cipher_names(text: str) -> list[str]:
    return words(text.replace(":", " "))


def _boolean(text: str) -> bool:
    if text not in _TRUE + _FALSE:
        raise ValueError("is not true or false")
    return text in _TRUE


def _size(text: str) -> int:
    matched = _SIZE.fullmatch(text.lower())
    if not matched or int(matched[1]) * _UNITS[matched[2]] >= 2**63:
        raise ValueError("is not a size such as 512k or 8m")
    return int(matched[1]) * _UNITS[matched[2]]


def _object_name(text: str) -> tuple[str | None, str]:
    if not (matched := _OBJECT.fullmatch(text)):
        raise ValueError("is not a name or namespace/name")
    return matched[1], matched[2]


def _ciphers(text: str) -> tuple[str, ...]:
    names = _cipher_names(text)
    allowed = _CIPHERS - {name[1:] for name in names if name.startswith(("!", "-"))}
    known = tuple(dict.fromkeys(name for name in names if name in allowed))
    if not known:
        raise ValueError("names no cipher suite that Envoy has for TLS 1.2")
    return known


BOOLEAN = Kind("true or false", _boolean)
SWITCH = choice({"on": True, "off": False})
COUNT = integer(0)
SECONDS = seconds(0)
SIZE = Kind("size", _size)
LINE = Kind("text", line)
ANYTHING = Kind("text", str)
TEMPLATE = Kind("text with variables", template)
TOKEN = matching("name without spaces or separators", _TOKEN.pattern)
HEADER_NAME = Kind("header name", header_name)
EDITABLE_HEADERS = list_of("header names", editable_header)
DOMAIN = Kind("host name", domain)
ADDRESS_RANGES = list_of("address ranges", address_range)
STATUSES = list_of("HTTP statuses", integer(300, 599).parse)
PATTERN = Kind("RE2 regex", lambda text: regex.check(regex.containing(regex.check(line(text)))))
WHOLE_PATTERN = Kind("RE2 regex", lambda text: regex.check(line(text)))
OBJECT_NAME = Kind("[namespace/]name", _object_name)
CIPHERS = Kind("cipher suites", _ciphers)
TLS_VERSION = choice({version.value: version for version in TlsVersion} | {"TLSv1": TlsVersion.V1_0})
TLS_VERSIONS = list_of("TLS versions", TLS_VERSION.parse)
