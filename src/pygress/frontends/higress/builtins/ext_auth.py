"""ext-auth."""

import re
from itertools import product

from pygress.frontends.annotations.kinds import editable_header, header_name, line
from pygress.frontends.higress.builtins import match_list
from pygress.frontends.higress.builtins.effects import Effects
from pygress.frontends.higress.builtins.reading import (
    CONSUMER_HEADER,
    PluginReading,
    choice,
    entries,
    number,
    only_key,
    parsed,
    required,
    status,
    url_path,
)
from pygress.model.guards import AuthService
from pygress.model.policies import RequestBuffering
from pygress.model.screening import Consent, Screening
from pygress.model.text import Sensitive, Source, Text, Variable
from pygress.objects.fields import Fields, Malformed

_USUAL_BODY_BYTES = 10 << 20
_ENDPOINT_KEYS = ("service_name", "service_port", "service_host", "path_prefix", "request_method", "path")
# The cleaned path, so that the service judges what the routes have matched.
_TARGET = (Variable(Source.PATH), Variable(Source.QUERY_MARK), Variable(Source.QUERY))
_FORWARDED: tuple[tuple[str, Text], ...] = (
    *((name, (Variable(Source.METHOD),)) for name in ("x-original-method", "x-forwarded-method")),
    *((name, _TARGET) for name in ("x-original-uri", "x-forwarded-uri")),
    ("x-forwarded-proto", (Variable(Source.SCHEME),)),
    ("x-forwarded-host", (Variable(Source.HEADER, ":authority"),)),
)
_SIMPLE_REGEX = re.compile(r"(\^?)((?:[\w-]|\\-|\.\*)+)(\$?)", re.ASCII)


def ext_auth(config: Fields, reading: PluginReading) -> Effects:
    failure_keys = ("failure_mode_allow", "failure_mode_allow_header_add", "status_on_error")
    reading.known(config, "http_service", *failure_keys, *match_list.KEYS)
    http = config.child("http_service")
    request, response = http.child("authorization_request"), http.child("authorization_response")
    reading.known(
        http, "endpoint_mode", "endpoint", "timeout", "authorization_request", "authorization_response"
    )
    reading.known(request, "allowed_headers", "headers_to_add", "with_request_body", "max_request_body_bytes")
    reading.known(response, "allowed_upstream_headers", "allowed_client_headers")
    fails_open = config.flag("failure_mode_allow")
    tells_failure = fails_open and config.flag("failure_mode_allow_header_add")
    body_bytes = number(request, "max_request_body_bytes", 0, 0, 1 << 30) or _USUAL_BODY_BYTES
    consent = Consent(
        _service(http, reading),
        sent=("authorization", *_names(request, "allowed_headers")),
        added=_added(request.child("headers_to_add")),
        copied=_names(response, "allowed_upstream_headers"),
        returned=_names(response, "allowed_client_headers") or ("*",),
        max_body_bytes=body_bytes if request.flag("with_request_body") else 0,
        failure_status=None if fails_open else status(config, "status_on_error", 403),
        failure_header="x-envoy-auth-failure-mode-allowed" if tells_failure else "",
        consumer_header=CONSUMER_HEADER,
    )
    identity = (name for name in consent.copied if "*" not in name and name not in ("host", *consent.sent))
    buffering = [RequestBuffering(body_bytes)] if consent.max_body_bytes else []
    return Effects(
        (Screening((consent,)), *buffering), selection=match_list.selection(config, reading, identity)
    )


def _service(http: Fields, reading: PluginReading) -> AuthService:
    endpoint = http.child("endpoint")
    reading.known(endpoint, *_ENDPOINT_KEYS)
    backend, host = reading.service(endpoint, 80)
    timeout = (number(http, "timeout", 0) or 1000) / 1000
    if choice(http, "endpoint_mode", {"envoy": False, "forward_auth": True}, "envoy"):
        method = (parsed(endpoint, "request_method", header_name) or "GET").upper()
        path = required(endpoint, "path", url_path)
        return AuthService(backend, (host,), (path,), method, _FORWARDED, timeout=timeout)
    prefix = required(endpoint, "path_prefix", url_path).rstrip("/")
    return AuthService(backend, (host,), (prefix, *_TARGET), "", timeout=timeout)


def _added(headers: Fields) -> tuple[tuple[str, Sensitive], ...]:
    try:
        return tuple(
            (editable_header(str(name)), Sensitive(line(headers.text(name)).encode())) for name in headers.raw
        )
    except ValueError as error:
        raise Malformed(headers.path, f"has an entry that {error}") from None


def _names(holder: Fields, key: str) -> tuple[str, ...]:
    names: list[str] = []
    for entry in entries(holder, key):
        kind = only_key(entry, *match_list.SHAPES)
        if shape := match_list.SHAPES[kind]:
            names.append(shape.format(required(entry, kind, header_name)))
        else:
            names += required(entry, kind, _wildcard_names)
    return tuple(names)


def _wildcard_names(pattern: str) -> list[str]:
    """The proxy's Lua has no regexes."""
    choices = [piece.split("|") for piece in re.split(r"\((?:\?:)?([\w|-]*)\)", pattern, maxsplit=1)]
    spelt = (
        map("".join, product(*choices)) if len(choices[0]) == len(choices[-1]) == 1 else pattern.split("|")
    )
    names = []
    for each in spelt:
        if not (matched := _SIMPLE_REGEX.fullmatch(each)):
            raise ValueError("may hold only letters, digits, dashes, ^, $, .* and one list of alternatives")
        name = f"{'*' * (not matched[1])}{matched[2].replace('.*', '*')}{'*' * (not matched[3])}"
        names.append(re.sub(r"\*+", "*", name).replace("\\", "").lower())
    return names
