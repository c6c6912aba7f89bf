"""`match_type` and `match_list`, by which ext-auth and oidc spare some requests."""

from collections.abc import Iterable

from pygress.frontends.higress.builtins.effects import RequestSelection
from pygress.frontends.higress.builtins.reading import PluginReading, choice, each_of, entries, parsed
from pygress.model import regex
from pygress.model.headers import HeaderEdit, HeaderEdits, Operation
from pygress.model.matching import METHOD, Comparison, Condition, Subject
from pygress.model.paths import rule_path
from pygress.objects.fields import Fields, Malformed

KEYS = ("match_type", "match_list")
SHAPES = {"exact": "{}", "prefix": "{}*", "suffix": "*{}", "contains": "*{}*", "regex": ""}


def selection(config: Fields, reading: PluginReading, identity_headers: Iterable[str]) -> RequestSelection:
    """A request that is spared loses the headers that a backend would take for the guard's."""
    is_spared = choice(config, "match_type", {"whitelist": True, "blacklist": False}, "whitelist")
    listed = tuple(_conditions(entry, reading) for entry in entries(config, "match_list"))
    removals = tuple(HeaderEdit(Operation.REMOVE, name) for name in identity_headers)
    return RequestSelection(listed, is_spared, (HeaderEdits(removals),) if removals else ())


def host_condition(domain: str) -> Condition:
    """A `*` stands for any text."""
    pattern = rf"(?i){_wildcards(domain)}\.?(?::[0-9]*)?"
    return Condition(Subject.HEADER, ":authority", Comparison.REGEX, regex.check(pattern))


def _conditions(entry: Fields, reading: PluginReading) -> tuple[Condition, ...]:
    reading.known(entry, "match_rule_domain", "match_rule_method", "match_rule_path", "match_rule_type")
    methods = "|".join(each_of(entry, "match_rule_method", lambda text: regex.literal(text.upper()), 16))
    conditions = (
        parsed(entry, "match_rule_domain", host_condition),
        Condition(Subject.HEADER, METHOD, Comparison.REGEX, methods) if methods else None,
        parsed(entry, "match_rule_path", lambda path: _path(path, choice(entry, "match_rule_type", SHAPES))),
    )
    if not any(conditions):
        raise Malformed(entry.path, "names no domain, method or path")
    return tuple(filter(None, conditions))


def _path(text: str, shape: str) -> Condition:
    if shape:
        pattern = shape.replace("*", ".*").format(regex.literal(rule_path(text)))
    else:
        pattern = regex.containing(regex.check(text))
    regex.check(regex.with_query(pattern))
    return Condition(Subject.PATH, "", Comparison.REGEX, pattern)


def _wildcards(text: str) -> str:
    return ".*".join(map(regex.literal, text.split("*")))
