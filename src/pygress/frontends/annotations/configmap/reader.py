"""Sorts the ConfigMap's keys into settings of the gateway and defaults for annotations."""

from collections.abc import Iterator
from difflib import get_close_matches
from functools import lru_cache
from typing import Any, NamedTuple

from msgspec import structs

from pygress.diagnostics import Code, Diagnostic, Effect, quoted
from pygress.frontends.annotations.catalog import DECLARED
from pygress.frontends.annotations.configmap.catalog import GLOBAL_AUTH, INHERITED, OWN
from pygress.frontends.annotations.declaration import Option
from pygress.frontends.annotations.reader import Entries, looks_like_guard, verdict_diagnostics
from pygress.frontends.annotations.values import Values, Written
from pygress.frontends.resolve.dialects import NGINX
from pygress.frontends.resolve.lookup import Lookup
from pygress.objects.core import ConfigMap, UnreadableConfigMap


class Declared(NamedTuple):
    option: Option[Any]
    on_error: Effect


class ControllerValues(NamedTuple):
    own: Values
    annotation_defaults: Entries
    global_auth: Entries


KNOWN = {
    **{key: Declared(option, option.on_error or Effect.IGNORED) for key, option in OWN.items()},
    **{
        key: Declared(option, family.effect_of(option))
        for key, name in INHERITED.items()
        for family, option in [DECLARED[name]]
    },
}


def read_controller(lookup: Lookup) -> ControllerValues:
    own: Entries = {}
    defaults: Entries = {}
    global_auth: Entries = {}
    diagnostics: list[Diagnostic] = []
    for entry in _entries(lookup, diagnostics):
        if entry.name not in KNOWN:
            diagnostics.append(_unknown(entry))
            continue
        option, on_error = KNOWN[entry.name]
        entries = own if entry.name in OWN else global_auth if entry.name in GLOBAL_AUTH else defaults
        entries.setdefault(option, []).append(entry._replace(on_error=on_error))
    values = Values(own, NGINX, lookup)
    values.diagnostics += [
        *diagnostics,
        *_verdict_diagnostics(own | defaults | global_auth),
        *_disagreements(defaults),
    ]
    return ControllerValues(values, defaults, global_auth)


def _entries(lookup: Lookup, diagnostics: list[Diagnostic]) -> list[Written]:
    if (ref := lookup.options.config_map) is None:
        return []
    if (config_map := lookup.find(ConfigMap, ref.namespace, ref.name)) is None:
        if lookup.find(UnreadableConfigMap, ref.namespace, ref.name):
            message = "its manifest cannot be loaded, and may hold a guard of every route"
            diagnostics.append(Diagnostic(Code.BAD_OBJECT, ref, (), message, Effect.ROUTE_DENIED))
            return []
        message = "--configmap names it, but it does not exist, so any global allow list or auth is missing"
        diagnostics.append(Diagnostic(Code.MISSING_RESOURCE, ref, (), message, Effect.NOT_ENFORCED))
        return []
    data = sorted(config_map.data.items())
    return [
        Written(key, text.strip(), ref, ("data", key), Effect.IGNORED) for key, text in data if text.strip()
    ]


def _verdict_diagnostics(entries: Entries) -> Iterator[Diagnostic]:
    for diagnostic in verdict_diagnostics(entries):
        is_unsupported = diagnostic.code is Code.UNSUPPORTED_ANNOTATION
        yield structs.replace(diagnostic, code=Code.UNSUPPORTED_SETTING) if is_unsupported else diagnostic


def _disagreements(entries: Entries) -> Iterator[Diagnostic]:
    for first, *others in entries.values():
        for other in others:
            if other.text != first.text:
                message = f"{other.name} disagrees with {first.name}"
                yield Diagnostic(Code.INACTIVE_ANNOTATION, other.ref, other.field, message, Effect.SUPERSEDED)


def _unknown(entry: Written) -> Diagnostic:
    meant, effect = _guess(entry.name[:100])
    hint = f" (did you mean {meant}?)" if meant else ""
    message = f"{quoted(entry.name)} is not a setting that pygress has{hint}"
    return Diagnostic(Code.UNKNOWN_SETTING, entry.ref, entry.field, message, effect)


@lru_cache(maxsize=256)
def _guess(name: str) -> tuple[str, Effect]:
    """Shutting every route is drastic, so only a near miss of a guard's name does it."""
    plain = name.lower().replace("_", "-")
    meant = next(iter(get_close_matches(plain, KNOWN, n=1, cutoff=0.8)), "")
    is_slip = bool(meant and get_close_matches(plain, [meant], cutoff=0.9))
    if is_slip and KNOWN[meant].on_error in (Effect.ROUTE_DENIED, Effect.HOST_DENIED):
        return meant, Effect.ROUTE_DENIED
    return meant, Effect.NOT_ENFORCED if looks_like_guard(plain) else Effect.IGNORED
