"""transformer, for headers and queries."""

import re
from collections.abc import Iterator

from pygress.diagnostics import Code, Effect
from pygress.frontends.annotations.kinds import editable_header, header_name, line
from pygress.frontends.higress.builtins.effects import Effects
from pygress.frontends.higress.builtins.reading import (
    MOST_ITEMS,
    PluginReading,
    choice,
    entries,
    parsed,
    required,
)
from pygress.model import regex
from pygress.model.credentials import Carrier, RequestField
from pygress.model.text import Sensitive
from pygress.model.transforms import Change, Extraction, Step, Transformation
from pygress.objects.fields import Fields, Malformed

# The change, and the keys of its field and of its value or source.
_OPERATIONS = {
    "remove": (Change.REMOVE, "key", ""),
    "rename": (Change.MOVE, "newKey", "oldKey"),
    "replace": (Change.SET, "key", "newValue"),
    "add": (Change.SET_IF_ABSENT, "key", "value"),
    "append": (Change.APPEND, "key", "appendValue"),
    "map": (Change.COPY, "toKey", "fromKey"),
    "dedupe": (Change.KEEP_FIRST, "key", "strategy"),
}
_STRATEGIES = {
    "RETAIN_FIRST": Change.KEEP_FIRST,
    "RETAIN_LAST": Change.KEEP_LAST,
    "RETAIN_UNIQUE": Change.KEEP_UNIQUE,
    "SPLIT_AND_RETAIN_FIRST": Change.KEEP_FIRST_ITEM,
    "SPLIT_AND_RETAIN_LAST": Change.KEEP_LAST_ITEM,
}
_REQUEST_PARTS = {"headers": Carrier.HEADER, "querys": Carrier.PARAMETER}
_RESPONSE_PARTS = {"headers": Carrier.HEADER}
_PATTERNS = {"host_pattern": ":authority", "path_pattern": ":path"}
_GO_REFERENCE = re.compile(r"\$(?:(\w+)|\{(\w+)\}|\$?)", re.ASCII)


def transformer(config: Fields, reading: PluginReading) -> Effects:
    reading.known(config, "reqRules", "respRules", "reroute")
    if not (config.raw.get("reqRules") or config.raw.get("respRules")):
        raise Malformed(config.path, "needs reqRules or respRules")
    if config.flag("reroute"):
        reading.note((*config.path, "reroute"), "is unsupported: a request keeps its route", Effect.IGNORED)
    request = tuple(_steps(config, "reqRules", _REQUEST_PARTS, reading))
    response = tuple(_steps(config, "respRules", _RESPONSE_PARTS, reading))
    if len(request + response) > MOST_ITEMS:
        raise Malformed(config.path, f"has more than {MOST_ITEMS} changes")
    return Effects((Transformation(late=request, response=response),) if request or response else ())


def _steps(config: Fields, key: str, parts: dict[str, Carrier], reading: PluginReading) -> Iterator[Step]:
    """As in Higress, all changes to headers come before those to the query."""
    rules = entries(config, key)
    for rule in rules:
        reading.known(rule, "operate", "mapSource", "body", *parts)
        if rule.raw.get("body") or rule.text("mapSource") == "body":
            field = (*rule.path, "body" if rule.raw.get("body") else "mapSource")
            reading.note(field, "is unsupported: bodies are not read or changed", Effect.IGNORED)
    for part in parts:
        for rule in (rule for rule in rules if rule.text("mapSource") != "body"):
            source = choice(rule, "mapSource", parts | {"self": parts[part]}, "self")
            for entry in entries(rule, part):
                try:
                    yield _step(entry, rule.text("operate").lower(), parts[part], source, reading)
                except Malformed as error:
                    reading.fault(error, Effect.IGNORED, Code.BAD_VALUE)


def _step(entry: Fields, operation: str, carrier: Carrier, source: Carrier, reading: PluginReading) -> Step:
    if operation not in _OPERATIONS:
        raise Malformed((*entry.path[:-2], "operate"), f"must be one of {', '.join(_OPERATIONS)}")
    change, field_key, other_key = _OPERATIONS[operation]
    reading.known(entry, field_key, other_key, "value_type", *_PATTERNS)
    field = _field(entry, field_key, carrier)
    match change:
        case Change.REMOVE:
            return Step(change, field)
        case Change.MOVE:
            return Step(change, field, source=_field(entry, other_key, carrier))
        case Change.COPY:
            name = required(entry, other_key, _readable_header if source is Carrier.HEADER else line)
            return Step(change, field, source=RequestField(source, name))
        case Change.KEEP_FIRST:
            return Step(choice(entry, other_key, _STRATEGIES, "RETAIN_FIRST"), field)
    value = parsed(entry, other_key, line) or ""
    for key, header in _PATTERNS.items():
        if pattern := parsed(entry, key, regex.check):
            template = required(entry, other_key, _template)
            return Step(change, field, Sensitive(template.encode()), extraction=Extraction(header, pattern))
    return Step(change, field, Sensitive(value.encode()))


def _field(entry: Fields, key: str, carrier: Carrier) -> RequestField:
    return RequestField(carrier, required(entry, key, editable_header if carrier is Carrier.HEADER else line))


def _readable_header(name: str) -> str:
    return ":" * name.startswith(":") + header_name(name.removeprefix(":"))


def _template(value: str) -> str:
    """From Go's spelling of groups."""

    def spelt(reference: re.Match[str]) -> str:
        group = reference[1] or reference[2]
        if group and not (len(group) == 1 and group.isdigit()):
            raise ValueError("may name only the groups 0 to 9; write ${1} before a letter or digit")
        return f"${group or '$'}"

    return _GO_REFERENCE.sub(spelt, value)
