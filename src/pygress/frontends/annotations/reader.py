"""From the annotations of an Ingress or a route to `Values`, with a report on each one that will not act."""

import re
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from functools import lru_cache
from typing import Any

from pygress.diagnostics import Code, Diagnostic, Effect, quoted
from pygress.frontends.annotations.catalog import DECLARED, declaration_of
from pygress.frontends.annotations.declaration import Option, Verdict
from pygress.frontends.annotations.higress_reading import SHARED, as_higress_reads
from pygress.frontends.annotations.named_captures import number_captures
from pygress.frontends.annotations.values import Values, Written
from pygress.frontends.resolve.dialects import Dialect
from pygress.frontends.resolve.lookup import Lookup
from pygress.objects.gateway_api.routes import RouteResource
from pygress.objects.ingress import Ingress

NGINX_PREFIX = "nginx.ingress.kubernetes.io"
HIGRESS_PREFIX = "higress.io"
MAX_VALUE_BYTES = 256 << 10  # what Kubernetes allows for all annotations of an object

_LOOKS_LIKE_GUARD = re.compile(
    r"(?:^|-)(?:auth|jwt|oidc|waf)(?:-|$)|source-range|snippet|(?:white|black|allow|deny)-?list|modsec"
)
_SWITCHED_OFF = ("false", "f", "0")

Entries = dict[Option[Any], list[Written]]


def written_on(owner: Ingress | RouteResource, lookup: Lookup, diagnostics: list[Diagnostic]) -> Entries:
    """Where a name is written under several prefixes, the nginx one comes first."""
    prefixes = (lookup.options.annotations_prefix.rstrip("/") or NGINX_PREFIX, NGINX_PREFIX, HIGRESS_PREFIX)
    ours = []
    for key, text in owner.annotations.items():
        prefix, _, name = key.partition("/")
        entry = Written(name, text.strip(), owner.ref, ("metadata", "annotations", key), Effect.IGNORED)
        if prefix in prefixes:
            ours.append((prefixes.index(prefix), entry))
        elif _is_guard(name) and looks_like_guard(name):
            message = f"{quoted(key, 160)} has a prefix that pygress does not read (see --annotations-prefix)"
            diagnostics.append(entry.finding(Code.UNKNOWN_ANNOTATION, message, Effect.NOT_ENFORCED))
    entries: Entries = {}
    for _, entry in sorted(ours):
        _add(entries, entry, diagnostics)
    if isinstance(owner, Ingress):
        number_captures(entries, owner)
    return entries


def read_values(
    own: Entries, defaults: Mapping[Option[Any], list[Written]], dialect: Dialect, lookup: Lookup
) -> Values:
    diagnostics: list[Diagnostic] = []
    compared = own
    if dialect.higress_semantics:  # for the names that Higress reads, ingress-nginx is not the measure
        compared = {option: entries for option, entries in own.items() if entries[0].name not in SHARED}
        own = as_higress_reads(own, diagnostics)
    values = Values({**defaults, **own}, dialect, lookup)
    values.diagnostics += (*diagnostics, *verdict_diagnostics(compared))
    return values


def looks_like_guard(name: str) -> bool:
    return bool(_LOOKS_LIKE_GUARD.search(name))


def _is_guard(name: str) -> bool:
    declared = DECLARED.get(name)
    return declared is not None and declared[0].guards(declared[1])


def _add(entries: Entries, entry: Written, diagnostics: list[Diagnostic]) -> None:
    if (declared := declaration_of(entry.name)) is None:
        diagnostics.append(_unknown(entry))
        return
    family, option = declared
    entry = entry._replace(on_error=family.effect_of(option))
    if not entry.text and option.name.endswith("-"):
        diagnostics.append(
            entry.finding(Code.BAD_VALUE, f"{quoted(entry.name)} has no value to compare with")
        )
    elif not entry.text:
        effect = Effect.NOT_ENFORCED if family.guards(option) else Effect.NONE
        diagnostics.append(entry.finding(Code.INACTIVE_ANNOTATION, f"{entry.name} is empty", effect))
    elif len(entry.text) > MAX_VALUE_BYTES:
        message = f"{entry.name} is longer than {MAX_VALUE_BYTES} bytes"
        diagnostics.append(entry.finding(Code.BAD_VALUE, message))
    else:
        rivals = (e for e in entries.get(option, ()) if e.name == entry.name or not option.name.endswith("-"))
        if (first := next(rivals, None)) and first.text != entry.text:
            message = f"{entry.field[-1]} disagrees with {first.field[-1]}"
            diagnostics.append(entry.finding(Code.INACTIVE_ANNOTATION, message, Effect.SUPERSEDED))
        entries.setdefault(option, []).append(entry)


def verdict_diagnostics(entries: Entries) -> Iterator[Diagnostic]:
    for option, (entry, *_) in entries.items():
        if option.verdict is Verdict.NEEDLESS:
            yield entry.finding(
                Code.NEEDLESS_ANNOTATION, f"{entry.name} is not needed: {option.note}", Effect.NONE
            )
        elif option.verdict is Verdict.UNSUPPORTED:
            if entry.text.lower() not in _SWITCHED_OFF and option.differs_if(entry.text):
                message = f"{entry.name} is not supported: {option.note}"
                yield entry.finding(Code.UNSUPPORTED_ANNOTATION, message)
        elif option.note and option.differs_if(entry.text):
            yield entry.finding(Code.DIFFERS, f"{entry.name} differs: {option.note}", Effect.DIFFERS)


def _unknown(entry: Written) -> Diagnostic:
    meant, effect = _guess(entry.name[:100])
    message = f"{quoted(entry.name)} is not a known annotation"
    if meant:
        message += f" (did you mean {meant}?)"
    if effect is not Effect.IGNORED:
        message += ", and it looks like a guard"
    return entry.finding(Code.UNKNOWN_ANNOTATION, message, effect)


@lru_cache(maxsize=1024)
def _guess(name: str) -> tuple[str, Effect]:
    plain = name.lower().replace("_", "-")
    plain = re.sub("bl[ao]ck-?list", "denylist", plain)  # by its letters, the nearest would be the opposite
    meant = next(iter(get_close_matches(plain, DECLARED, n=1, cutoff=0.8)), "")
    is_slip = bool(meant and get_close_matches(plain, [meant], cutoff=0.85))
    is_guard = looks_like_guard(plain) or (is_slip and _is_guard(meant))
    return meant, Effect.ROUTE_DENIED if is_guard else Effect.IGNORED
