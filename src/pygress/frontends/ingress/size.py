"""Bounds on what one Ingress may cost, as all tenants wait for it and every proxy has to hold it."""

from itertools import takewhile

from msgspec import structs

from pygress.frontends.annotations.behaviour import Behaviour
from pygress.frontends.annotations.catalog import DECLARED
from pygress.frontends.policies.bounds import (
    FEW_ROUTES,
    MAX_REGEX_CHARACTERS,
    MAX_ROUTES,
    MAX_SETTINGS_BYTES,
    copies,
    size_of,
)
from pygress.frontends.policies.bounds import MAX_ANNOTATIONS as MAX_ANNOTATIONS
from pygress.frontends.resolve.patterns import has_regex_syntax
from pygress.objects.ingress import Ingress, IngressPath, IngressRule

MAX_PATHS_OF_HOST = 2_000
MAX_CERTIFICATE_CHOICES = 250_000

_LITERAL = frozenset("/-_0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ")


def excess(ingress: Ingress, behaviour: Behaviour, plain: Behaviour) -> str:
    """What is beyond a limit, or nothing. `plain` is what the gateway's own settings amount to."""
    if _is_minimal(ingress) and not behaviour.names.aliases:
        return ""
    counts: dict[str, int] = {}
    for rule in ingress.rules:
        counts[rule.host] = counts.get(rule.host, 0) + max(len(rule.paths), 1)
    longest = max(counts.values(), default=0)
    routes = sum(count * copies(host) for host, count in counts.items())
    routes += longest * sum(map(copies, behaviour.names.aliases))
    paths = (path.path for rule in ingress.rules for path in rule.paths)
    if longest > MAX_PATHS_OF_HOST:
        return f"it has more than {MAX_PATHS_OF_HOST:,} paths for one host"
    if routes > MAX_ROUTES:
        return f"its hosts, aliases and paths make more than {MAX_ROUTES:,} routes"
    if sum(len(path) for path in paths if has_regex_syntax(path)) > MAX_REGEX_CHARACTERS:
        return f"its regex paths have more than {MAX_REGEX_CHARACTERS:,} characters"
    if len(counts) * len(ingress.tls) > MAX_CERTIFICATE_CHOICES:
        return f"its hosts times its TLS entries are more than {MAX_CERTIFICATE_CHOICES:,}"
    has_settings = routes > FEW_ROUTES and behaviour is not plain
    if has_settings and routes * (_size(behaviour) - _size(plain)) > MAX_SETTINGS_BYTES:
        return f"its settings, repeated on every route, take more than {MAX_SETTINGS_BYTES >> 20} MiB"
    return ""


def outline(ingress: Ingress) -> Ingress:
    """A small Ingress to shut in its place: for each host, one path that covers all of its own."""
    paths: dict[str, list[IngressPath]] = {}
    for rule in ingress.rules:
        paths.setdefault(rule.host, []).extend(rule.paths)
    rules, room = [], MAX_ROUTES
    for host, own in paths.items():
        if (room := room - copies(host)) >= 0:
            rules.append(IngressRule(host, (_covering(own),) if own else ()))
    tls = ingress.tls[: MAX_CERTIFICATE_CHOICES // max(len(rules), 1)]
    return structs.replace(ingress, rules=tuple(rules), tls=tls)


def with_few_annotations(ingress: Ingress) -> Ingress:
    """The declared ones are kept first, as they say which names and paths have to be shut."""
    keys = sorted(ingress.annotations, key=lambda key: key.partition("/")[2] not in DECLARED)
    return structs.replace(
        ingress, annotations={key: ingress.annotations[key] for key in keys[:MAX_ANNOTATIONS]}
    )


def _is_minimal(ingress: Ingress) -> bool:
    """Most are, and then no limit but those on annotations can be near."""
    if len(ingress.rules) != 1 or len(ingress.tls) > 1 or ingress.rules[0].host[:1] in ("", "*"):
        return False
    paths = ingress.rules[0].paths
    return len(paths) == 1 and len(paths[0].path) <= MAX_REGEX_CHARACTERS


def _covering(paths: list[IngressPath]) -> IngressPath:
    columns = zip(min(each.path for each in paths), max(each.path for each in paths), strict=False)
    lead = "".join(a for a, _ in takewhile(lambda pair: pair[0] == pair[1] in _LITERAL, columns))
    return IngressPath(lead.rpartition("/")[0] or "/", "Prefix", paths[0].backend)


def _size(behaviour: Behaviour) -> int:
    return size_of(structs.replace(behaviour, diagnostics=()))
