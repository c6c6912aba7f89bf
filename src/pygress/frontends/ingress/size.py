"""Bounds on what one Ingress may cost, as all tenants wait for it and every proxy has to hold it."""

from itertools import takewhile

from msgspec import msgpack, structs

from pygress.frontends.annotations.behaviour import Behaviour
from pygress.frontends.annotations.catalog import DECLARED
from pygress.frontends.resolve.patterns import has_regex_syntax
from pygress.model.text import Sensitive
from pygress.objects.ingress import Ingress, IngressPath, IngressRule

MAX_ROUTES = 20_000
MAX_PATHS_OF_HOST = 2_000
MAX_ANNOTATIONS = 500
MAX_REGEX_CHARACTERS = 64 << 10
MAX_SETTINGS_BYTES = 16 << 20
MAX_CERTIFICATE_CHOICES = 250_000
SHARED_HOST_COPIES = 64  # a wildcard or default host stands in every route table

_FEW_ROUTES = 4  # whose settings are bounded well enough by the size of an object
_LITERAL = frozenset("/-_0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ")


def excess(ingress: Ingress, behaviour: Behaviour, plain: Behaviour) -> str:
    """What is beyond a limit, or nothing. `plain` is what the gateway's own settings amount to."""
    counts: dict[str, int] = {}
    for rule in ingress.rules:
        counts[rule.host] = counts.get(rule.host, 0) + max(len(rule.paths), 1)
    longest = max(counts.values(), default=0)
    routes = sum(count * _copies(host) for host, count in counts.items())
    routes += longest * sum(map(_copies, behaviour.names.aliases))
    paths = (path.path for rule in ingress.rules for path in rule.paths)
    if longest > MAX_PATHS_OF_HOST:
        return f"it has more than {MAX_PATHS_OF_HOST:,} paths for one host"
    if routes > MAX_ROUTES:
        return f"its hosts, aliases and paths make more than {MAX_ROUTES:,} routes"
    if sum(len(path) for path in paths if has_regex_syntax(path)) > MAX_REGEX_CHARACTERS:
        return f"its regex paths have more than {MAX_REGEX_CHARACTERS:,} characters"
    if len(counts) * len(ingress.tls) > MAX_CERTIFICATE_CHOICES:
        return f"its hosts times its TLS entries are more than {MAX_CERTIFICATE_CHOICES:,}"
    has_settings = routes > _FEW_ROUTES and behaviour is not plain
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
        if (room := room - _copies(host)) >= 0:
            rules.append(IngressRule(host, (_covering(own),) if own else ()))
    tls = ingress.tls[: MAX_CERTIFICATE_CHOICES // max(len(rules), 1)]
    return structs.replace(ingress, rules=tuple(rules), tls=tls)


def with_few_annotations(ingress: Ingress) -> Ingress:
    """The declared ones are kept first, as they say which names and paths have to be shut."""
    keys = sorted(ingress.annotations, key=lambda key: key.partition("/")[2] not in DECLARED)
    return structs.replace(
        ingress, annotations={key: ingress.annotations[key] for key in keys[:MAX_ANNOTATIONS]}
    )


def _covering(paths: list[IngressPath]) -> IngressPath:
    columns = zip(min(each.path for each in paths), max(each.path for each in paths), strict=False)
    lead = "".join(a for a, _ in takewhile(lambda pair: pair[0] == pair[1] in _LITERAL, columns))
    return IngressPath(lead.rpartition("/")[0] or "/", "Prefix", paths[0].backend)


def _copies(host: str) -> int:
    return SHARED_HOST_COPIES if host[:1] in ("", "*") else 1


def _size(behaviour: Behaviour) -> int:
    settings = structs.replace(behaviour, diagnostics=())
    return len(
        msgpack.encode(settings, enc_hook=lambda v: v.reveal() if isinstance(v, Sensitive) else str(v))
    )
