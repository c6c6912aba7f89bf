"""`spec.dubbo`: which method each HTTP method and path calls."""

import re
from collections.abc import Iterator

import msgspec
from msgspec import Struct

from pygress.diagnostics import Field
from pygress.model import regex
from pygress.model.paths import cleaned, rule_path
from pygress.model.rpc import MAX_METHOD_BYTES, DubboMethod, Parameter, ParameterSource
from pygress.objects.fields import Fields, Malformed

MAX_METHODS = 500

_VERBS = ("GET", "POST", "PUT", "DELETE", "PATCH")
_SOURCES = ("QUERY", "HEADER", "PATH", "BODY")
_JAVA_NAME = re.compile(r"[\w$]+(?:\.[\w$]+)*(?:\[\])*|\[+(?:[ZBCSIJFD]|L[\w$.]+;)")
_PRINTABLE = re.compile(r"[^\x00-\x1f\x7f]*")
_HEADER = re.compile(r"[a-z0-9!#$%&'*+.^_`|~-]+")
_VARIABLE = re.compile(r"\{([\w.-]+)(?:=(\*\*?))?\}")
_ONE, _REST = "*", "**"
_PATTERNS = {_ONE: "[^/]+", _REST: ".*"}


class Mapping(Struct, frozen=True):
    verbs: tuple[str, ...]
    pattern: str  # RE2, for the whole cleaned path
    rank: tuple[int, ...]  # among the mappings that fit a path, the lowest wins
    method: DubboMethod


class DubboService(Struct, frozen=True):
    mappings: tuple[Mapping, ...]  # the most specific first


def read(spec: Fields, unknown: list[tuple[Field, str]]) -> DubboService:
    unknown += spec.strangers("service", "version", "group", "methods")
    target = _java_name(spec, "service"), _line(spec, "version"), _line(spec, "group")
    entries = list(spec.children("methods"))
    if not 0 < len(entries) <= MAX_METHODS:
        raise Malformed((*spec.path, "methods"), f"must list 1 to {MAX_METHODS} methods")
    mappings: list[Mapping] = []
    taken: set[tuple[str, str]] = set()
    for entry in entries:
        mapping = _mapping(entry, target, unknown)
        requests = {(verb, mapping.pattern) for verb in mapping.verbs}
        if requests & taken:
            raise Malformed((*entry.path, "httpPath"), "is already mapped for one of these HTTP methods")
        taken |= requests
        mappings.append(mapping)
    return DubboService(tuple(sorted(mappings, key=lambda mapping: mapping.rank)))


def _mapping(entry: Fields, target: tuple[str, str, str], unknown: list[tuple[Field, str]]) -> Mapping:
    unknown += entry.strangers(
        "serviceMethod", "httpPath", "httpMethods", "headersAttach", "params", "paramFromEntireBody"
    )
    verbs = tuple(dict.fromkeys(verb.upper() for verb in entry.texts("httpMethods")))
    if not verbs or not set(verbs) <= set(_VERBS):
        raise Malformed((*entry.path, "httpMethods"), f"must list some of {', '.join(_VERBS)}")
    segments, variables = _template(entry)
    parameters = tuple(_parameters(entry, segments, variables, unknown))
    method = DubboMethod(*target, _java_name(entry, "serviceMethod"), parameters, _attached(entry))
    if len(msgspec.json.encode(method).replace(b"%", b"%%")) > MAX_METHOD_BYTES:  # as Envoy is sent it
        raise Malformed(entry.path, f"has names and parameters that take more than {MAX_METHOD_BYTES} bytes")
    pattern = "/".join(_PATTERNS.get(segment) or regex.literal(segment) for segment in segments)
    rank = tuple({_ONE: 1, _REST: 2}.get(segment, 0) for segment in segments)
    return Mapping(verbs, pattern, rank, method)


def _template(entry: Fields) -> tuple[list[str], dict[str, int]]:
    """The segments in their cleaned form, and where each variable is among them."""
    text, field = _line(entry, "httpPath"), (*entry.path, "httpPath")
    if len(text.encode()) > 400 or text.count("/") > 32:
        raise Malformed(field, "is longer than 400 bytes or 32 segments")
    segments, variables = text.split("/"), {}
    for index, segment in enumerate(segments):
        if matched := _VARIABLE.fullmatch(segment):
            if matched[1] in variables:
                raise Malformed(field, "names a variable twice")
            segments[index], variables[matched[1]] = matched[2] or _ONE, index
        elif segment not in _PATTERNS:
            segments[index] = rule_path(segment)
            if re.search(r"[{}*?/]", segment + segments[index]):
                raise Malformed(field, "has a segment that is not plain text, *, **, {name} or {name=**}")
    if cleaned(path := "/".join(segments)) != path:
        raise Malformed(field, "must start with a slash, and have no empty or dot segments")
    if _REST in segments[:-1]:
        raise Malformed(field, "may have ** only at its end")
    return segments, variables


def _parameters(
    entry: Fields, segments: list[str], variables: dict[str, int], unknown: list[tuple[Field, str]]
) -> Iterator[Parameter]:
    if body := entry.child("paramFromEntireBody"):
        unknown += body.strangers("paramType")
        yield Parameter(ParameterSource.ENTIRE_BODY, _java_name(body, "paramType"))
        return
    for item in entry.children("params"):
        unknown += item.strangers("paramSource", "paramKey", "paramType")
        source, key = item.text("paramSource").upper(), _line(item, "paramKey")
        if source not in _SOURCES:
            raise Malformed((*item.path, "paramSource"), f"must be one of {', '.join(_SOURCES)}")
        if not key:
            raise Malformed((*item.path, "paramKey"), "is required")
        java_type = _java_name(item, "paramType")
        if source != "PATH":
            yield Parameter(ParameterSource(source), java_type, key.lower() if source == "HEADER" else key)
        elif key in variables:
            is_tail = segments[variables[key]] == _REST
            kind = ParameterSource.PATH_TAIL if is_tail else ParameterSource.PATH
            yield Parameter(kind, java_type, key, variables[key])
        else:
            raise Malformed((*item.path, "paramKey"), "is not a {variable} of httpPath")


def _attached(entry: Fields) -> tuple[str, ...]:
    names = tuple(entry.text("headersAttach").lower().replace(",", " ").split())
    if not all(map(_HEADER.fullmatch, names)):
        raise Malformed((*entry.path, "headersAttach"), "must be * or header names between commas")
    return names


def _java_name(fields: Fields, key: str) -> str:
    if not _JAVA_NAME.fullmatch(name := fields.text(key).strip()):
        raise Malformed((*fields.path, key), "must be a Java name without <type arguments>")
    return name


def _line(fields: Fields, key: str) -> str:
    if not _PRINTABLE.fullmatch(text := fields.text(key)):
        raise Malformed((*fields.path, key), "must not hold control characters")
    return text
