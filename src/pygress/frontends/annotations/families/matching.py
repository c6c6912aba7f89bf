from msgspec import Struct

from pygress.diagnostics import Code, Effect, quoted
from pygress.frontends.annotations import kinds
from pygress.frontends.annotations.declaration import Option, reported_apart
from pygress.frontends.annotations.family import Family
from pygress.frontends.annotations.values import Values
from pygress.frontends.resolve.patterns import with_presence
from pygress.model.matching import METHOD, Comparison, Condition, Subject

_METHOD = kinds.one_of("GET", "HEAD", "POST", "PUT", "DELETE", "CONNECT", "OPTIONS", "TRACE", "PATCH")
_VERBS = {Comparison.EXACT: "equals", Comparison.PREFIX: "starts with", Comparison.REGEX: "wholly matches"}
_SUBJECTS = {"header": "header", "pseudo-header": "header `:NAME`", "query": "query parameter"}

USE_REGEX = Option(
    "use-regex",
    kinds.BOOLEAN,
    "Paths are regexes, anchored at the start: for the whole host and in any case in the nginx dialect. "
    "A regex that cannot be used shuts the paths that it would take.",
    note="the syntax is RE2's, plus a negative lookahead such as `/api/(?!private).*`",
    differs_if=reported_apart,
)
FULL_REGEX = Option(
    "full-path-regex", kinds.BOOLEAN, "Paths are regexes for the whole path.", higress_only=True
)
IGNORE_CASE = Option("ignore-path-case", kinds.BOOLEAN, "Match paths in any case.", higress_only=True)
METHODS = Option(
    "match-method",
    kinds.list_of("methods", _METHOD.parse),
    "Take only these.",
    higress_only=True,
    selects=True,
)
_CONDITIONS = {
    (comparison, subject): Option(
        f"{comparison}-match-{subject}-",
        kinds.WHOLE_PATTERN if comparison is Comparison.REGEX else kinds.LINE,
        f"Take only requests whose {noun} {verb} this.",
        higress_only=True,
        selects=True,
    )
    for subject, noun in _SUBJECTS.items()
    for comparison, verb in _VERBS.items()
}


class Matching(Struct, frozen=True):
    regex: bool
    whole_regex: bool
    ignore_case: bool
    conditions: tuple[Condition, ...]


def build(values: Values) -> Matching:
    conditions = []
    if methods := values.get(METHODS):
        conditions.append(Condition(Subject.HEADER, METHOD, Comparison.REGEX, "|".join(sorted(methods))))
    for (comparison, subject), stem in _CONDITIONS.items():
        if not values.has(stem):
            continue
        for name, value in values.completions(stem).items():
            try:
                conditions += with_presence(_condition(subject, name, comparison, value))
            except ValueError as error:
                values.report(stem, Code.BAD_VALUE, f"ends in {quoted(name)}, which {error}")
    return Matching(
        values.get(USE_REGEX, False),
        values.get(FULL_REGEX, False),
        values.get(IGNORE_CASE, False),
        tuple(sorted(conditions)),
    )


def _condition(subject: str, name: str, comparison: Comparison, value: str) -> Condition:
    if subject == "query":
        return Condition(Subject.QUERY, kinds.TOKEN.parse(name), comparison, value)
    header = (":" if subject == "pseudo-header" else "") + kinds.header_name(name)
    return Condition(Subject.HEADER, ":authority" if header == "host" else header, comparison, value)


# Without its condition a route would take requests that were never meant for its backend.
FAMILY = Family(
    "Matching",
    (USE_REGEX, FULL_REGEX, IGNORE_CASE, METHODS, *_CONDITIONS.values()),
    build,
    produces=(Condition,),
    on_error=Effect.ROUTE_DENIED,
)
