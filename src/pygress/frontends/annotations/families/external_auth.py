import re
from collections.abc import Mapping

from msgspec import Struct

from pygress.diagnostics import Code, Effect
from pygress.frontends.annotations import kinds
from pygress.frontends.annotations.declaration import Kind, Option, Verdict, reported_apart
from pygress.frontends.annotations.family import Family
from pygress.frontends.annotations.header_maps import header_map
from pygress.frontends.annotations.values import Values, Written
from pygress.frontends.resolve import variables
from pygress.frontends.resolve.urls import Url, parse_url
from pygress.model.guards import AnswerCache, Authentication
from pygress.model.text import Source, Text, Variable, describe

_METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS")
_UNIT_SECONDS = {"ms": 0, "s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
_DEFAULT_LIFETIMES = ((200, 300), (202, 300), (401, 300))


def _url(text: str) -> Url:
    url = parse_url(kinds.template(text))
    # A request may never choose where its auth call goes, so only the rule's own host may stand here.
    own_host = tuple(
        "host" if part in (variables.HOST, variables.AUTHORITY) else part for part in url.authority
    )
    Url(url.secure, own_host, url.path).host_and_port()
    return url


def _lifetimes(text: str) -> tuple[tuple[int, int], ...]:
    lifetimes = []
    for entry in filter(str.strip, text.split(",")):
        statuses = [
            0 if word == "any" else int(word)
            for word in entry.split()
            if re.fullmatch(r"[1-5][0-9]{2}|any", word)
        ]
        spans = re.findall(r"\b([0-9]{1,6})(ms|[smhdw])\b", entry)
        if not spans or len(statuses) + len(spans) != len(entry.split()):
            raise ValueError("is not statuses followed by a duration, such as '200 202 10m'")
        seconds = sum(int(count) * _UNIT_SECONDS[unit] for count, unit in spans)
        lifetimes += [(status, seconds) for status in statuses or (200, 301, 302)]
    return tuple(lifetimes)


URL = Option(
    "auth-url",
    Kind("URL with variables", _url),
    "Ask this service about each request: 2xx admits, 401 and 403 are passed on, anything else is 500.",
    note="the only variable in its host is `$host`, and not on a wildcard or default host",
    differs_if=reported_apart,
    private=True,
)
METHOD = Option("auth-method", kinds.one_of(*_METHODS), "The method of that call.", on_error=Effect.IGNORED)
RESPONSE_HEADERS = Option(
    "auth-response-headers",
    kinds.EDITABLE_HEADERS,
    "Copy these from the answer to the backend. The client's own are always removed.",
)
SIGN_IN = Option(
    "auth-signin",
    Kind(kinds.TEMPLATE.description, kinds.line),
    "Redirect here in place of a 401. It may use the variables that the Ingress's snippets set.",
    on_error=Effect.IGNORED,
)
SIGN_IN_PARAMETER = Option(
    "auth-signin-redirect-param",
    kinds.matching("parameter name", r"[\w.-]+"),
    "The parameter of the sign-in URL that holds the way back; `rd` by default.",
    on_error=Effect.IGNORED,
)
REQUEST_REDIRECT = Option(
    "auth-request-redirect", kinds.TEMPLATE, "The call's X-Auth-Request-Redirect.", on_error=Effect.IGNORED
)
SET_HEADERS = Option("auth-proxy-set-headers", kinds.OBJECT_NAME, "A ConfigMap of headers for the call.")
ALWAYS_SET_COOKIE = Option(
    "auth-always-set-cookie",
    kinds.BOOLEAN,
    "Pass on the service's cookies even when the backend answers with an error.",
    on_error=Effect.IGNORED,
)
CACHE_KEY = Option(
    "auth-cache-key",
    kinds.TEMPLATE,
    "Reuse a path's answers for requests with the same value of this.",
    note="each Envoy worker has its own cache",
    on_error=Effect.IGNORED,
)
CACHE_DURATION = Option(
    "auth-cache-duration",
    Kind("statuses and durations", _lifetimes),
    "How long to reuse them; `200 202 401 5m` by default.",
    on_error=Effect.IGNORED,
)
KEEPALIVE = Option(
    "auth-keepalive",
    kinds.COUNT,
    "",
    verdict=Verdict.NEEDLESS,
    note="calls are always pooled",
    on_error=Effect.IGNORED,
)
SHARE_VARIABLES = Option(
    "auth-keepalive-share-vars",
    kinds.BOOLEAN,
    "",
    verdict=Verdict.NEEDLESS,
    note="the call always sees the request's variables",
    on_error=Effect.IGNORED,
)
KEEPALIVE_REQUESTS = Option(
    "auth-keepalive-requests",
    kinds.integer(1),
    "Calls on one connection to the service.",
    on_error=Effect.IGNORED,
)
KEEPALIVE_TIMEOUT = Option(
    "auth-keepalive-timeout",
    kinds.seconds(1),
    "Seconds before an idle one is closed.",
    on_error=Effect.IGNORED,
)
GLOBAL = Option(
    "enable-global-auth",
    kinds.BOOLEAN,
    "`false` exempts the Ingress from the controller's `global-auth-url`.",
    on_error=Effect.IGNORED,
)
SATISFY = Option(
    "satisfy",
    kinds.choice({"all": False, "any": True}),
    "With `any`, one of the allow list, the password and the auth service is enough.",
    on_error=Effect.IGNORED,
)


class AuthCall(Struct, frozen=True):
    """An `AuthService` that still lacks its backend, which may depend on the host."""

    written: Written
    url: Url
    method: str
    headers: tuple[tuple[str, Text], ...]
    copied_headers: tuple[str, ...]
    sign_in: Text
    always_set_cookie: bool
    cache: AnswerCache | None
    max_requests: int | None
    idle_timeout: int | None
    names_port: bool  # in the Host header


class ExternalAuth(Struct, frozen=True):
    call: AuthCall | None
    any_suffices: bool


def build(values: Values, own_variables: Mapping[str, Text] | None = None) -> ExternalAuth:
    if not values.has(URL):
        values.report_inactive((SIGN_IN, RESPONSE_HEADERS, SET_HEADERS), "auth-url", Effect.NOT_ENFORCED)
    url = values.get(URL)
    return ExternalAuth(
        _call(url, _sign_in_url(values, own_variables), values) if url else None, values.get(SATISFY, False)
    )


def _sign_in_url(values: Values, own_variables: Mapping[str, Text] | None) -> Text:
    try:
        return variables.parse_text(values.get(SIGN_IN, ""), own_variables)
    except ValueError as error:
        values.report(SIGN_IN, Code.BAD_VALUE, str(error))
        return ()


def _call(url: Url, sign_in: Text, values: Values) -> AuthCall:
    key = values.get(CACHE_KEY)
    headers: dict[str, Text] = {
        "x-original-url": (variables.SCHEME, "://", variables.AUTHORITY, variables.REQUEST_URI),
        "x-original-method": (Variable(Source.METHOD),),
        "x-original-uri": (variables.REQUEST_URI,),
        "x-sent-from": ("nginx-ingress-controller",),
        "x-scheme": (variables.SCHEME,),
        "x-forwarded-host": (variables.AUTHORITY,),
        "x-real-ip": (variables.CLIENT_ADDRESS,),
        "x-forwarded-for": (variables.CLIENT_ADDRESS,),
        "x-auth-request-redirect": values.get(REQUEST_REDIRECT, (variables.REQUEST_URI,)),
    }
    return AuthCall(
        values.where(URL)._replace(text=""),
        url,
        values.get(METHOD, "GET"),
        tuple((headers | (values.config_map(SET_HEADERS, header_map) or {})).items()),
        values.get(RESPONSE_HEADERS, ()),
        _sign_in(sign_in, values.get(SIGN_IN_PARAMETER, "rd")),
        values.get(ALWAYS_SET_COOKIE, False),
        AnswerCache(key, values.get(CACHE_DURATION, _DEFAULT_LIFETIMES)) if key else None,
        values.get(KEEPALIVE_REQUESTS),
        values.get(KEEPALIVE_TIMEOUT),
        not values.dialect.nginx_semantics,
    )


def _sign_in(url: Text, parameter: str) -> Text:
    _, query = variables.partitioned(url, "?")
    if not url or re.search(rf"(?:^|&){re.escape(parameter)}=[^&]", describe(query or ())):
        return url
    way_back = (variables.SCHEME, "://", variables.AUTHORITY, Variable(Source.ESCAPED_REQUEST_URI))
    return variables.joined((*url, f"{'?' if query is None else '&'}{parameter}=", *way_back))


FAMILY = Family(
    "External auth",
    (
        *(URL, METHOD, RESPONSE_HEADERS, SIGN_IN, SIGN_IN_PARAMETER, REQUEST_REDIRECT, SET_HEADERS),
        *(ALWAYS_SET_COOKIE, CACHE_KEY, CACHE_DURATION, KEEPALIVE, SHARE_VARIABLES, KEEPALIVE_REQUESTS),
        *(KEEPALIVE_TIMEOUT, GLOBAL, SATISFY),
    ),
    build,
    produces=(Authentication,),
    on_error=Effect.ROUTE_DENIED,
)
