"""What the controller's ConfigMap means for every Ingress."""

import re

from msgspec import Struct

from pygress.diagnostics import Code, Diagnostic, Effect
from pygress.frontends.annotations.configmap import log_format
from pygress.frontends.annotations.configmap import route_keys as keys
from pygress.frontends.annotations.configmap.reader import read_controller
from pygress.frontends.annotations.header_maps import header_map
from pygress.frontends.annotations.reader import Entries
from pygress.frontends.annotations.values import Values, Written
from pygress.frontends.resolve.lookup import Lookup
from pygress.frontends.resolve.shared_certificates import SharedCertificates
from pygress.model.headers import HeaderEdit, HeaderEdits, Operation
from pygress.model.matching import Comparison, Condition, Subject

ACME_PATH = "/.well-known/acme-challenge"
_MAY_REFUSE = re.compile(
    r"(?:^|[;{}])\s*(?:deny|auth_basic|auth_request|ssl_verify_client|access_by_lua\w*)\b", re.M
)


class Defaults(Struct, frozen=True):
    annotations: Entries
    global_auth: Entries
    hsts_enabled: bool | None  # None leaves it to the dialect
    hsts: str
    redirect_status: int
    paths_without_https: tuple[str, ...]
    paths_without_auth: tuple[str, ...]
    limit_status: int
    blocked_ranges: tuple[str, ...]
    blocked_requests: tuple[Condition, ...]
    headers: HeaderEdits
    allowed_response_headers: tuple[str, ...] | None
    allows_snippets: bool
    server_snippet: Written | None
    location_snippet: Written | None
    diagnostics: tuple[Diagnostic, ...]
    wants_route_facts: bool = False
    shared_certificates: SharedCertificates = SharedCertificates()


def read_defaults(lookup: Lookup) -> Defaults:
    values, annotations, global_auth = read_controller(lookup)
    if _MAY_REFUSE.search(values.get(keys.HTTP_SNIPPET, "")):
        values.report(keys.HTTP_SNIPPET, Code.UNSUPPORTED_SNIPPET, "may refuse requests", Effect.ROUTE_DENIED)
    return Defaults(
        annotations=annotations,
        global_auth=global_auth,
        hsts_enabled=values.get(keys.HSTS),
        hsts=_hsts(values),
        redirect_status=int(values.get(keys.REDIRECT_CODE, "308")),
        paths_without_https=values.get(keys.NO_TLS_REDIRECT, (ACME_PATH,)),
        paths_without_auth=values.get(keys.NO_AUTH, (ACME_PATH,)),
        limit_status=values.get(keys.LIMIT_STATUS, 503),
        blocked_ranges=values.get(keys.BLOCK_RANGES, ()),
        blocked_requests=_blocked_requests(values),
        headers=_headers(values),
        allowed_response_headers=values.get(keys.ALLOWED_HEADERS),
        allows_snippets=values.get(keys.ALLOW_SNIPPETS, True),
        server_snippet=values.where(keys.SERVER_SNIPPET) if values.has(keys.SERVER_SNIPPET) else None,
        location_snippet=values.where(keys.LOCATION_SNIPPET) if values.has(keys.LOCATION_SNIPPET) else None,
        diagnostics=tuple(values.diagnostics),
        wants_route_facts=lookup.options.nginx_metrics or values.has(log_format.FORMAT),
    )


def _blocked_requests(values: Values) -> tuple[Condition, ...]:
    return tuple(
        Condition(Subject.HEADER, header, Comparison.REGEX, pattern)
        for header, option in (("user-agent", keys.BLOCK_AGENTS), ("referer", keys.BLOCK_REFERERS))
        for pattern in values.get(option, ())
    )


def _hsts(values: Values) -> str:
    subdomains = "; includeSubDomains" if values.get(keys.HSTS_SUBDOMAINS, True) else ""
    preload = "; preload" if values.get(keys.HSTS_PRELOAD) else ""
    return f"max-age={values.get(keys.HSTS_MAX_AGE, 31536000)}{subdomains}{preload}"


def _headers(values: Values) -> HeaderEdits:
    request, response = (
        tuple(
            HeaderEdit(Operation.SET, *header)
            for header in (values.config_map(option, header_map) or {}).items()
        )
        for option in (keys.SET_HEADERS, keys.ADD_HEADERS)
    )
    hidden = tuple(HeaderEdit(Operation.REMOVE, name) for name in values.get(keys.HIDE_HEADERS, ()))
    return HeaderEdits(request, hidden + response)
