"""A request as the gateway would see it."""

import re
from collections.abc import Mapping, Sequence
from urllib.parse import quote, unquote

from msgspec import Struct

from pygress.explain.forwarding import address_of, client_behind, is_within
from pygress.explain.wording import describe_condition, is_lookahead
from pygress.model import regex
from pygress.model.credentials import Carrier, RequestField
from pygress.model.matching import (
    METHOD,
    SCHEME,
    SERVER,
    Comparison,
    Condition,
    Match,
    PathKind,
    PathMatch,
    Subject,
)
from pygress.model.paths import cleaned
from pygress.model.routes import Route
from pygress.model.settings import Forwarding, GatewaySettings
from pygress.model.text import Source, Text, Variable

OTHER_PATH = "the path does not fit"

_URL = re.compile(r"(?:(https?)://|(?![a-z]+://))([^/?#\s]+)([^#\s]*)(?:#.*)?", re.IGNORECASE)


class RequestSpec(Struct, frozen=True):
    """As sent over HTTP/1.1. The URL's host is the TLS server name, and `client` the connection's address."""

    url: str
    method: str = "GET"
    headers: Mapping[str, str | Sequence[str]] = {}  # a sequence is several lines
    client: str = "127.0.0.1"


class Seen:
    """Raises ValueError for a request that cannot be sent."""

    def __init__(self, request: RequestSpec, settings: GatewaySettings | None = None) -> None:
        if not (matched := _URL.fullmatch(request.url)):
            raise ValueError("the URL must look like http://host/path")
        settings = settings or GatewaySettings()
        self.peer = self.client = address_of(request.client)
        self.scheme = (matched[1] or "http").lower()
        self.is_tls = self.scheme == "https"
        self.server_name, self.port = _name_and_port(matched[2], 443 if self.is_tls else 80)
        self.target: str = matched[3] if matched[3].startswith("/") else f"/{matched[3]}"
        sent_path, _, query = self.target.partition("?")
        self.sent_path: str = sent_path
        self.query: str = query
        self.path = cleaned(self.sent_path)
        self._lines: dict[str, list[str]] = {}
        for name, value in request.headers.items():
            if "_" not in name or settings.clients.allows_underscores:
                self._lines.setdefault(name.lower(), []).extend([value] if isinstance(value, str) else value)
        self.headers = {name: ",".join(lines) for name, lines in self._lines.items() if lines}
        length = self.headers.get("content-length", "")
        self.body_bytes = float(length) if length.isascii() and length.isdigit() else 0
        self.believed = self._believe(settings.forwarding)
        authority = re.sub(r"\.(?=(:[0-9]*)?$)", "", self.headers.pop("host", matched[2]))
        self.headers |= {":authority": authority, ":scheme": self.scheme, SCHEME: self.scheme}
        self.headers |= {
            SERVER: "tls" * self.is_tls,
            METHOD: request.method.upper(),
            ":path": f"{self.path}?{self.query}".removesuffix("?"),
        }
        self.host = _name_and_port(authority, 0)[0]

    def mismatch(self, route: Route, match: Match) -> str:
        """Why the request does not fit; empty if it does."""
        if not path_fits(match.path, self.path or ""):
            return OTHER_PATH
        failed = next((condition for condition in match.conditions if not self._holds(condition)), None)
        if failed and is_lookahead(route, failed):
            return "its lookahead excludes the path"
        return f"it needs {describe_condition(failed)}" if failed else ""

    def is_in(self, ranges: tuple[str, ...]) -> bool:
        return is_within(self.client, ranges)

    def carries(self, field: RequestField) -> bool:
        if field.carrier is Carrier.HEADER:
            value = self.headers.get(field.name, "")
            return bool(value) and value.lower().startswith(field.prefix.lower())
        if field.carrier is Carrier.PARAMETER:
            return field.name in (unquote(pair.partition("=")[0]) for pair in self.query.split("&"))
        return any(f"{field.name}=" in line for line in self._lines.get("cookie", ()))

    def expand(self, text: Text, groups: tuple[str, ...] = ()) -> str:
        """A variable that only a live connection has stays a placeholder."""
        return "".join(part if isinstance(part, str) else self._value(part, groups) for part in text)

    def _believe(self, forwarding: Forwarding) -> tuple[str, ...]:
        """Returns the headers that made a difference. The PROXY protocol takes the address header's place."""
        sent_scheme = self.scheme
        if forwarding.trusts_scheme_and_host:
            self.scheme = self.headers.get(SCHEME) or self.scheme
        if not forwarding.proxy_protocol:
            chain = self.headers.get(forwarding.address_header, "")
            self.client = client_behind(self.peer, chain, forwarding.trusted_ranges)
        changed = {forwarding.address_header: self.client != self.peer, SCHEME: self.scheme != sent_scheme}
        return tuple(filter(changed.get, changed))

    def _holds(self, condition: Condition) -> bool:
        if condition.subject is Subject.QUERY:
            value = _pair(self.query.split("&"), condition.name)
        else:
            value = self.path if condition.subject is Subject.PATH else self.headers.get(condition.name, "")
        if value is None:
            return False
        if condition.comparison is Comparison.REGEX:
            return (regex.captured(condition.value, value) is not None) != condition.negate
        if condition.comparison is Comparison.PREFIX:
            return value.startswith(condition.value) != condition.negate
        return (value == condition.value) != condition.negate

    def _value(self, variable: Variable, groups: tuple[str, ...]) -> str:
        name = variable.name
        values = {
            Source.HOST: self.host,
            Source.SCHEME: self.scheme,
            Source.METHOD: self.headers[METHOD],
            Source.REQUEST_URI: self.target,
            Source.ESCAPED_REQUEST_URI: quote(self.target, safe=""),
            Source.TRIMMED_REQUEST_URI: self.target.removesuffix("/"),
            Source.PATH: self.path,
            Source.QUERY: self.query,
            Source.QUERY_MARK: "?" * bool(self.query),
            Source.QUERY_TAIL: self.query and f"&{self.query}",
            Source.CLIENT_ADDRESS: str(self.client),
            Source.HEADER: self.headers.get(name),
            Source.ARGUMENT: _variable(self.query.split("&"), name),
            Source.COOKIE: _variable(re.split(r";\s*", self.headers.get("cookie", "")), name),
            Source.CAPTURE: dict(zip("123456789", groups, strict=False)).get(name),
        }
        return values.get(variable.source, str(variable)) or ""


def _name_and_port(authority: str, usual: int) -> tuple[str, int]:
    name, *port = re.split(r":([0-9]{0,9})$", authority.lower())
    return name, int("".join(port) or usual)


def _pair(pairs: list[str], name: str) -> str | None:
    return next((value for key, _, value in (pair.partition("=") for pair in pairs) if key == name), None)


def _variable(pairs: list[str], name: str) -> str | None:
    """As nginx reads `$arg_` and `$cookie_`: the name in any case, and only with an equals sign."""
    parts = (pair.partition("=") for pair in pairs)
    return next((value for key, sign, value in parts if sign and key.lower() == name.lower()), None)


def path_fits(match: PathMatch, path: str) -> bool:
    if match.kind is PathKind.REGEX:
        return regex.captured(match.value, path) is not None
    value, path = (match.value.lower(), path.lower()) if match.ignore_case else (match.value, path)
    if match.kind is PathKind.PREFIX:
        return path.startswith(value)
    return path == value or (match.kind is PathKind.SEGMENTS and path.startswith(f"{value}/"))
