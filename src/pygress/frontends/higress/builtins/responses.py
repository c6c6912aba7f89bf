"""cors and custom-response."""

import re

import msgspec

from pygress.frontends.annotations.kinds import editable_header, line, words
from pygress.frontends.higress.builtins.effects import Effects
from pygress.frontends.higress.builtins.reading import PluginReading, each_of, entries, number, status
from pygress.model.credentials import Rejection
from pygress.model.headers import HeaderEdit, HeaderEdits, Operation
from pygress.model.routes import Respond
from pygress.model.rule_filters import CrossOrigin
from pygress.model.transforms import StatusPages
from pygress.objects.fields import Fields, Malformed

_METHODS = ("GET", "PUT", "POST", "DELETE", "PATCH", "OPTIONS")
_HEADERS = (
    *("DNT", "X-CustomHeader", "Keep-Alive", "User-Agent", "X-Requested-With", "If-Modified-Since"),
    *("Cache-Control", "Content-Type", "Authorization"),
)
_LISTS = ("allow_methods", "allow_headers", "expose_headers")
_ORIGIN_PATTERN = re.compile(r"([!-Z_-~]{1,253}?)(?::\[(\*|\d+(?:,\d+)*)\])?")
_PAGE_KEYS = ("status_code", "headers", "body", "enable_on_status")


def cors(config: Fields, reading: PluginReading) -> Effects:
    reading.known(config, "allow_origins", "allow_origin_patterns", *_LISTS, "allow_credentials", "max_age")
    credentials = config.flag("allow_credentials")
    origins = each_of(config, "allow_origins", _origin)
    if credentials and "*" in origins:
        problem = "may not hold * with allow_credentials; use allow_origin_patterns"
        raise Malformed((*config.path, "allow_origins"), problem)
    origins += tuple(origin for each in each_of(config, "allow_origin_patterns", _origins) for origin in each)
    methods, headers, exposed = (_listed(config, key) for key in _LISTS)
    policy = CrossOrigin(
        origins or (() if credentials else ("*",)),
        tuple(map(str.upper, methods)) or _METHODS,
        headers or _HEADERS,
        exposed,
        credentials,
        number(config, "max_age", 0) or 86400,
        is_sole_source=True,
    )
    return Effects((policy,))


def custom_response(config: Fields, reading: PluginReading) -> Effects:
    rules = entries(config, "rules")
    reading.known(config, "rules", *(() if rules else _PAGE_KEYS))
    pages = []
    for rule in rules:
        reading.known(rule, *_PAGE_KEYS)
    for rule in rules or (config,):
        pages += [(each, _page(rule)) for each in each_of(rule, "enable_on_status", _status_pattern)]
    if pages:
        return Effects((StatusPages(tuple(sorted(pages, key=lambda page: page[0].count("x")))),))
    page = _page(rules[0] if rules else config)
    edits: list[HeaderEdit] = []
    for name, value in page.headers:
        is_repeated = any(edit.name == name for edit in edits)
        edits.append(HeaderEdit(Operation.APPEND if is_repeated else Operation.SET, name, (value,)))
    return Effects((HeaderEdits(response=tuple(edits)),) if edits else (), Respond(page.status, page.body))


def _origin(text: str) -> str:
    origin = line(text).strip().removesuffix("/").lower()
    if origin != "*" and "*" in origin:
        raise ValueError("has a wildcard, which belongs in allow_origin_patterns")
    return origin


def _origins(pattern: str) -> list[str]:
    if not (matched := _ORIGIN_PATTERN.fullmatch(pattern.strip().removesuffix("/").lower())):
        raise ValueError("must look like https://*.example.com, perhaps with :[8080,9090] or :[*]")
    origin = matched[1] if matched[1] == "*" or "://" in matched[1] else f"*://{matched[1]}"
    ports = matched[2].split(",") if matched[2] else []
    return [f"{origin}:{port}" for port in ports] + [origin] * (ports in ([], ["*"]))


def _listed(config: Fields, key: str) -> tuple[str, ...]:
    items = tuple(word for item in each_of(config, key, line) for word in words(item))
    return ("*",) if "*" in items else items


def _status_pattern(text: str) -> str:
    if not re.fullmatch(r"(?!xxx)[0-9x]{3}", text.lower()):
        raise ValueError("must be a status, or a pattern such as 4xx")
    return text.lower()


def _page(rule: Fields) -> Rejection:
    body = rule.text("body")
    headers = [header for header in each_of(rule, "headers", _header, 64) if header]
    if body and all(name != "content-type" for name, _ in headers):
        headers.append(("content-type", f"{_media_type(body)}; charset=utf-8"))
    return Rejection(status(rule, "status_code", 200), body, tuple(headers))


def _header(text: str) -> tuple[str, str] | None:
    name, sign, value = map(str.strip, text.partition("="))
    if not sign:
        raise ValueError("must be name=value")
    return None if name.lower() == "content-length" else (editable_header(name), line(value))


def _media_type(body: str) -> str:
    try:
        msgspec.json.decode(body)
    except (msgspec.DecodeError, RecursionError):
        return "text/plain"
    return "application/json"
