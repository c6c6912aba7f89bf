"""Route matches."""

from pygress.model import regex
from pygress.model.matching import Comparison, Condition, Match, PathKind, Subject
from pygress.outputs.envoy.wire import safe_regex, wrapped
from pygress.proto.envoy import Fields

_PATH_FIELDS = {PathKind.EXACT: "path", PathKind.SEGMENTS: "path_separated_prefix", PathKind.PREFIX: "prefix"}


def route_match(match: Match) -> Fields:
    path = match.path
    fields: Fields
    if path.kind is PathKind.REGEX:
        fields = {"safe_regex": safe_regex(path.value)}
    else:
        fields = {_PATH_FIELDS[path.kind]: path.value}
    if path.ignore_case:
        fields["case_sensitive"] = wrapped(False)
    for condition in match.conditions:
        if condition.subject is Subject.QUERY:
            query = {"name": condition.name, "string_match": _string_match(condition)}
            fields.setdefault("query_parameters", []).append(query)
        else:
            fields.setdefault("headers", []).append(header_match(condition))
    return fields


def with_headers(match: Fields, *headers: Fields) -> Fields:
    return match | {"headers": [*match.get("headers", ()), *headers]}


def header_match(condition: Condition) -> Fields:
    if condition.subject is Subject.PATH:
        name, string = ":path", {"safe_regex": safe_regex(regex.with_query(condition.value))}
    else:
        name, string = condition.name, _string_match(condition)
    return {
        "name": name,
        "string_match": string,
        "invert_match": condition.negate,
        "treat_missing_header_as_empty": True,
    }


def _string_match(condition: Condition) -> Fields:
    if condition.comparison is Comparison.REGEX:
        return {"safe_regex": safe_regex(condition.value)}
    return {condition.comparison.value: condition.value}
