"""The keys that act on every route. `defaults` reads them."""

from pygress.diagnostics import Effect
from pygress.frontends.annotations import kinds
from pygress.frontends.annotations.declaration import Kind, Option, Verdict
from pygress.model import regex

_SHUTS = Effect.ROUTE_DENIED
_MOST_PATTERNS = 1000


def _header_pattern(item: str) -> str:
    """nginx's map syntax: exact text in any case, `~regex` or `~*regex`."""
    kinds.line(item)
    if not item.startswith("~"):
        return regex.check(f"(?i:{regex.literal(item)})")
    flags = "(?i)" if item.startswith("~*") else ""
    return regex.check(regex.containing(regex.check(flags + item[1:].removeprefix("*"))))


def _alternatives(patterns: list[str]) -> tuple[str, ...]:
    """As few regexes as the limit on their size allows, since each is a route of every host."""
    try:
        return (regex.check("|".join(patterns)),)
    except ValueError:
        middle = len(patterns) // 2
        return _alternatives(patterns[:middle]) + _alternatives(patterns[middle:])


def _header_patterns(text: str) -> tuple[str, ...]:
    items = [item for part in text.split(",") if (item := part.strip().strip("\"'"))]
    if not 0 < len(items) <= _MOST_PATTERNS:
        raise ValueError(f"must list from 1 to {_MOST_PATTERNS} entries")
    return _alternatives([kinds.item_of(_header_pattern, item, len(items) > 1) for item in items])


_PATTERNS = Kind("texts or ~regexes", _header_patterns)
_PATHS = kinds.list_of("paths", kinds.matching("path", "/.*").parse)

BLOCK_RANGES = Option(
    "block-cidrs", kinds.ADDRESS_RANGES, "Refuse these clients, whatever an Ingress allows.", on_error=_SHUTS
)
BLOCK_AGENTS = Option("block-user-agents", _PATTERNS, "Refuse these User-Agents.", on_error=_SHUTS)
BLOCK_REFERERS = Option("block-referers", _PATTERNS, "Refuse these Referers.", on_error=_SHUTS)
NO_AUTH = Option(
    "no-auth-locations", _PATHS, "Rules under these paths skip basic and external auth; ACME's by default."
)
LIMIT_STATUS = Option(
    "limit-req-status-code", kinds.integer(400, 599), "For `limit-rps` and `limit-rpm`; 503 by default."
)
ACCESS = (BLOCK_RANGES, BLOCK_AGENTS, BLOCK_REFERERS, NO_AUTH, LIMIT_STATUS)

HSTS = Option("hsts", kinds.BOOLEAN, "Send Strict-Transport-Security over TLS; the dialect decides if unset.")
HSTS_MAX_AGE = Option("hsts-max-age", kinds.SECONDS, "Its max-age; a year by default.")
HSTS_SUBDOMAINS = Option("hsts-include-subdomains", kinds.BOOLEAN, "`false` leaves out includeSubDomains.")
HSTS_PRELOAD = Option("hsts-preload", kinds.BOOLEAN, "Add preload.")
REDIRECT_CODE = Option(
    "http-redirect-code",
    kinds.one_of("301", "302", "307", "308"),
    "For HTTPS and www redirects; 308 by default.",
)
NO_TLS_REDIRECT = Option(
    "no-tls-redirect-locations", _PATHS, "Rules under these paths are not sent to HTTPS; ACME's by default."
)
HTTPS = (HSTS, HSTS_MAX_AGE, HSTS_SUBDOMAINS, HSTS_PRELOAD, REDIRECT_CODE, NO_TLS_REDIRECT)

ADD_HEADERS = Option("add-headers", kinds.OBJECT_NAME, "A ConfigMap of headers for responses.")
SET_HEADERS = Option("proxy-set-headers", kinds.OBJECT_NAME, "A ConfigMap of headers for requests.")
HIDE_HEADERS = Option("hide-headers", kinds.EDITABLE_HEADERS, "Remove these from responses.")
ALLOWED_HEADERS = Option(
    "global-allowed-response-headers",
    kinds.EDITABLE_HEADERS,
    "The only names that `custom-headers` may set; any by default.",
    on_error=Effect.NOT_ENFORCED,
)
HEADERS = (ADD_HEADERS, SET_HEADERS, HIDE_HEADERS, ALLOWED_HEADERS)

ALLOW_SNIPPETS = Option(
    "allow-snippet-annotations",
    kinds.BOOLEAN,
    "`false` shuts the routes of Ingresses with snippets.",
    on_error=_SHUTS,
)
SERVER_SNIPPET = Option(
    "server-snippet", kinds.ANYTHING, "A snippet for every host.", on_error=_SHUTS, private=True
)
LOCATION_SNIPPET = Option(
    "location-snippet", kinds.ANYTHING, "A snippet for every path.", on_error=_SHUTS, private=True
)
HTTP_SNIPPET = Option(
    "http-snippet",
    kinds.ANYTHING,
    "",
    verdict=Verdict.UNSUPPORTED,
    note="one that may refuse requests shuts all routes",
    on_error=Effect.NOT_ENFORCED,
    private=True,
)
SNIPPETS = (ALLOW_SNIPPETS, SERVER_SNIPPET, LOCATION_SNIPPET, HTTP_SNIPPET)
