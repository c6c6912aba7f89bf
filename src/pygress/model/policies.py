"""Policies that shape the traffic of a route."""

from enum import StrEnum

from msgspec import Struct

from pygress.model.backends import Backend
from pygress.model.policy import Phase, Policy
from pygress.model.text import Text, describe


class Captures(Policy, frozen=True):
    """Gives the route's capture variables their values. RE2, and it matches the whole of every path taken."""

    pattern: str

    phase = Phase.CAPTURES

    def describe(self) -> str:
        return f"the groups of {self.pattern}"


class PathRewrite(Policy, frozen=True):
    path: Text
    query: Text = ()  # goes before the client's
    keep_query: bool = True

    phase = Phase.FORWARDING

    def describe(self) -> str:
        return f"the path becomes {describe(self.path)}"


class HostRewrite(Policy, frozen=True):
    host: Text

    phase = Phase.FORWARDING

    def describe(self) -> str:
        return f"the host becomes {describe(self.host)}"


class Timeouts(Policy, frozen=True):
    """In seconds. A route without this policy has no limit."""

    total: float | None = None
    idle: float | None = None

    phase = Phase.FORWARDING

    def describe(self) -> str:
        limits = {"in all": self.total, "of silence": self.idle}
        named = [f"at most {seconds:g} s {kind}" for kind, seconds in limits.items() if seconds]
        return " and ".join(named) or "no time limit"


# As in nginx, any other method is taken to be safe to repeat.
NON_IDEMPOTENT_METHODS = ("POST", "PATCH", "LOCK")


class Retry(Policy, frozen=True):
    """An unsent request is retried whatever its method. Without this policy nothing is retried."""

    retries: int
    on_failure: bool = True  # refused, reset or timed out
    statuses: tuple[int, ...] = ()
    non_idempotent: bool = False  # also repeat `NON_IDEMPOTENT_METHODS` once sent
    per_try_timeout: float | None = None
    backoff: float | None = None  # the base of the wait between tries

    phase = Phase.FORWARDING

    def describe(self) -> str:
        return f"up to {self.retries} retries"


class Cors(Policy, frozen=True):
    origins: tuple[str, ...]  # `*`, `scheme://host[:port]`, or that with `*.` for one label
    methods: str
    headers: str
    exposed_headers: str
    credentials: bool
    max_age: int
    answers_all_options: bool  # not only true preflights
    as_envoy: bool = False  # as Envoy's own filter: `*` echoes the origin, and `*.` covers many labels

    phase = Phase.PREPARATION

    @property
    def preflight_status(self) -> int:
        return 200 if self.as_envoy else 204

    def describe(self) -> str:
        return f"CORS for {', '.join(self.origins)}"


class Hashing(Policy, frozen=True):
    key: Text
    spread: int = 1  # one key goes to any of up to this many endpoints

    phase = Phase.FORWARDING

    def describe(self) -> str:
        return f"the endpoint is chosen by {describe(self.key)}"


class Affinity(Policy, frozen=True):
    """Stickiness by cookie: a hash of it, or with `pinned` the endpoint's own address."""

    cookie: str
    path: str
    max_age: int | None = None
    domain: str = ""
    same_site: str = ""
    secure: bool = False  # over TLS the cookie is secure anyway
    pinned: bool = False
    spare_old_browsers: bool = False  # leave out SameSite=None for those that mishandle it
    ends_with_browser: bool = False  # the gateway enforces `max_age`, and the cookie does not state it

    phase = Phase.FORWARDING

    def describe(self) -> str:
        return f"the cookie {self.cookie} keeps a client on its endpoint"


class McpSession(Policy, frozen=True):
    """Keeps a Model Context Protocol session on its endpoint, whose address travels in the session's id."""

    parameters: tuple[str, ...]  # the names that the id may have in an SSE stream's endpoint URL

    phase = Phase.FORWARDING

    def describe(self) -> str:
        return "an MCP session stays on its endpoint"


class Mirror(Policy, frozen=True):
    backend: Backend
    percent: float = 100.0
    host: str = ""  # empty keeps the request's

    phase = Phase.FORWARDING

    def backends(self) -> tuple[Backend, ...]:
        return (self.backend,)

    def describe(self) -> str:
        return f"{self.percent:g}% of requests are copied to {self.backend.address}"


class ErrorPages(Policy, frozen=True):
    """These statuses get their page from another backend, which is told `details` and the status."""

    statuses: tuple[int, ...]
    backend: Backend
    details: tuple[tuple[str, Text], ...]
    gateway_errors_only: bool = False
    relays_request: bool = False  # it also gets the request's query and headers

    phase = Phase.FORWARDING

    def backends(self) -> tuple[Backend, ...]:
        return (self.backend,)

    def describe(self) -> str:
        return f"pages for {', '.join(map(str, self.statuses))} come from {self.backend.address}"


class ResponsePart(StrEnum):
    COOKIE_DOMAIN = "cookie_domain"  # replaced if equal
    COOKIE_PATH = "cookie_path"  # its prefix is replaced
    COOKIE_FLAGS = "cookie_flags"  # the named cookie, or any, gets these attributes; a dash removes one
    HEADERS = "headers"  # those with this prefix are removed, but for the names listed
    LOCATION = "location"  # the prefix of Location, and of the URL in Refresh


class Replacement(Struct, frozen=True):
    part: ResponsePart
    old: Text
    new: Text


class ResponseRewrites(Policy, frozen=True):
    replacements: tuple[Replacement, ...]

    phase = Phase.FORWARDING

    def describe(self) -> str:
        return (
            f"the response's {', '.join(dict.fromkeys(each.part for each in self.replacements))} is rewritten"
        )


class RequestBuffering(Policy, frozen=True):
    """Read the whole body before contacting the backend."""

    max_bytes: int

    phase = Phase.BODY

    def describe(self) -> str:
        return f"a body of up to {self.max_bytes} bytes is read before it is sent on"


MOST_HELD_BYTES = 8 << 20


class SizedBody(Policy, frozen=True):
    """An HTTP/1 backend gets a body of up to `MOST_HELD_BYTES` with its length, and again on a retry."""

    phase = Phase.BODY

    def describe(self) -> str:
        return f"a body of up to {MOST_HELD_BYTES >> 20} MiB is sent on with its length"


class Bandwidth(Policy, frozen=True):
    """For all responses of the route together."""

    kibibytes_per_second: int

    phase = Phase.FORWARDING

    def describe(self) -> str:
        return f"responses share {self.kibibytes_per_second} KiB/s"


class Telemetry(Policy, frozen=True):
    access_log: bool = True
    tracing: bool | None = None  # None follows the gateway
    trusts_incoming_span: bool = True
    span_name: str = ""

    phase = Phase.FORWARDING

    def describe(self) -> str:
        tracing = {None: "as the gateway's", True: "on", False: "off"}[self.tracing]
        return f"the access log is {'on' if self.access_log else 'off'}, and tracing is {tracing}"
