"""A request as the gateway would see it."""

import ipaddress
import re
from collections.abc import Mapping
from urllib.parse import quote

from msgspec import Struct

from pygress.model import regex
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
from pygress.model.text import Source, Text, Variable

OTHER_PATH = "the path does not fit"

_SUBJECTS = {METHOD: "a method", SCHEME: "a scheme", ":authority": "a host", "": "a path"}
_VERBS = {
    Comparison.EXACT: ("is", "is not"),
    Comparison.PREFIX: ("starts with", "does not start with"),
    Comparison.REGEX: ("matches", "does not match"),
}
_URL = re.compile(r"(?:(https?)://|(?![a-z]+://))([^/?#\s]+)([^#\s]*)(?:#.*)?", re.IGNORECASE)


class RequestSpec(Struct, frozen=True):
    url: str
    method: str = "GET"
    headers: Mapping[str, str] = {}
    client: str = "127.0.0.1"


class Seen:
    """Raises ValueError for a request that cannot be sent."""

    def __init__(self, request: RequestSpec) -> None:
        if not (matched := _URL.fullmatch(request.url)):
            raise ValueError("the URL must look like http://host/path")
        self.client = ipaddress.ip_address(request.client)
        self.scheme = (matched[1] or "http").lower()
        self.target: str = matched[3] if matched[3].startswith("/") else f"/{matched[3]}"
        sent_path, _, query = self.target.partition("?")
        self.query: str = query
        self.path = cleaned(sent_path)
        headers = {name.lower(): value for name, value in request.headers.items() if "_" not in name}
        authority = headers.pop("host", matched[2])
        self.headers = headers | {":authority": authority, ":scheme": self.scheme, SCHEME: self.scheme}
        self.headers |= {
            SERVER: "tls" * (self.scheme == "https"),
            METHOD: request.method.upper(),
            ":path": f"{self.path}?{self.query}".removesuffix("?"),
        }
        self.host = re.sub(r":\d*$", "", authority).lower().removesuffix(".")

    def mismatch(self, match: Match) -> str:
        """Why the request does not fit; empty if it does."""
        if not _path_fits(match.path, self.path or ""):
            return OTHER_PATH
        failed = next((condition for condition in match.conditions if not self._holds(condition)), None)
        return f"it needs {describe_condition(failed)}" if failed else ""

    def is_in(self, ranges: tuple[str, ...]) -> bool:
        return any(self.client in ipaddress.ip_network(text) for text in ranges)

    def expand(self, text: Text, groups: tuple[str, ...] = ()) -> str:
        """A variable that only a live connection has stays a placeholder."""
        return "".join(part if isinstance(part, str) else self._value(part, groups) for part in text)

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


def describe_condition(condition: Condition) -> str:
    if condition.name == SERVER:
        return "the HTTPS listener" if condition.negate else "the HTTP listener"
    kind = "query parameter" if condition.subject is Subject.QUERY else "header"
    subject = _SUBJECTS.get(condition.name, f"a {kind} {condition.name}")
    return f"{subject} that {_VERBS[condition.comparison][condition.negate]} {condition.value!r}"


def _pair(pairs: list[str], name: str) -> str | None:
    return next((value for key, _, value in (pair.partition("=") for pair in pairs) if key == name), None)


def _variable(pairs: list[str], name: str) -> str | None:
    """As nginx reads `$arg_` and `$cookie_`: the name in any case, and only with an equals sign."""
    parts = (pair.partition("=") for pair in pairs)
    return next((value for key, sign, value in parts if sign and key.lower() == name.lower()), None)


def _path_fits(match: PathMatch, path: str) -> bool:
    if match.kind is PathKind.REGEX:
        return regex.captured(match.value, path) is not None
    value, path = (match.value.lower(), path.lower()) if match.ignore_case else (match.value, path)
    if match.kind is PathKind.PREFIX:
        return path.startswith(value)
    return path == value or (match.kind is PathKind.SEGMENTS and path.startswith(f"{value}/"))
