"""Which requests a route takes. Paths are matched in their cleaned form: see `model.paths`."""

from enum import StrEnum

from msgspec import Struct

METHOD = ":method"
SCHEME = "x-forwarded-proto"  # the gateway sets it; `:scheme` is whatever an HTTP/2 client claims
SERVER = "x-pygress-server"  # the gateway sets it on requests whose TLS it has ended itself
# Any other upgrade gets 403. These are WebSockets, kubectl exec, Docker and Tailscale.
UPGRADES = ("websocket", "spdy/3.1", "tcp", "derp", "tailscale-control-protocol")


class PathKind(StrEnum):
    EXACT = "exact"
    SEGMENTS = "segments"  # the path or anything below it; the value has no final slash
    PREFIX = "prefix"
    REGEX = "regex"  # RE2, against the whole path


class PathMatch(Struct, frozen=True, gc=False):
    kind: PathKind
    value: str
    ignore_case: bool = False  # never set for a regex, which says `(?i)` itself


class Subject(StrEnum):
    HEADER = "header"
    QUERY = "query"
    PATH = "path"  # only with `Comparison.REGEX`


class Comparison(StrEnum):
    EXACT = "exact"
    PREFIX = "prefix"
    REGEX = "regex"  # RE2, against the whole value


class Condition(Struct, frozen=True, order=True):
    """An absent header compares as empty. An absent query parameter fails, and cannot be negated."""

    subject: Subject
    name: str
    comparison: Comparison
    value: str
    negate: bool = False


class Match(Struct, frozen=True, gc=False):
    path: PathMatch
    conditions: tuple[Condition, ...] = ()

    def narrowed(self, *conditions: Condition) -> "Match":
        return Match(self.path, self.conditions + conditions)


ANY_PATH = PathMatch(PathKind.PREFIX, "/")
EVERYTHING = Match(ANY_PATH)
PLAIN_HTTP = Condition(Subject.HEADER, SCHEME, Comparison.EXACT, "http")
WITHOUT_TLS = Condition(Subject.HEADER, SERVER, Comparison.EXACT, "")
WITH_TLS = Condition(Subject.HEADER, SERVER, Comparison.EXACT, "", negate=True)
