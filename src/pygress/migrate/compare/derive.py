"""Requests that reach each route, and requests that just miss it."""

from collections.abc import Iterable, Iterator, Sequence
from urllib.parse import quote, urlencode

from pygress.diagnostics import Ref
from pygress.migrate.compare.probes import TrialRequest, sample_host
from pygress.migrate.compare.samples import samples
from pygress.model.matching import METHOD, SCHEME, Comparison, Condition, Match, PathKind, Subject
from pygress.model.policies import Cors
from pygress.model.routes import Host, Route
from pygress.objects.core import Service, ServicePort
from pygress.objects.ingress import Ingress, ServiceBackend

_PATH_CHARACTERS = "/!$&'()*+,;=:@"
_REGEX_SIGNS = frozenset("()[]{}*+?|^$\\")
_OTHER_ORIGIN = "https://pygress-probe.invalid"


def derive(
    hosts: Iterable[Host], ingresses: Iterable[Ingress], schemes: Sequence[str]
) -> dict[TrialRequest, Ref | None]:
    """Each request with the Ingress it was made for.

    The rules as written count too: a path that pygress has dropped is in no host, and matters most.
    """
    meant: dict[TrialRequest, Ref | None] = {}
    for host in sorted(hosts, key=lambda host: host.name):
        for route in host.routes:
            for probe in _for_route(TrialRequest("", sample_host(host.name), "/"), route):
                meant[probe] = meant.get(probe) or route.origin.ref
    for ingress in ingresses:
        for probe in _for_rules(ingress):
            meant[probe] = meant.get(probe) or ingress.ref
    for probe, ref in list(meant.items()):
        for near in _near_misses(probe):
            meant.setdefault(near, ref)
    return {probe._replace(scheme=scheme): ref for probe, ref in meant.items() for scheme in schemes}


def stand_in_services(ingresses: Iterable[Ingress]) -> dict[Ref, Service]:
    """Services that are always up and never called. Without endpoints a canary has no route to probe."""
    ports: dict[Ref, list[ServicePort]] = {}
    for ingress in ingresses:
        for backend in (entry.backend for rule in ingress.rules for entry in rule.paths):
            if isinstance(backend, ServiceBackend):
                name, number = (backend.port, 1) if isinstance(backend.port, str) else ("", backend.port)
                ref = Ref("Service", ingress.ref.namespace, backend.name)
                ports.setdefault(ref, []).append(ServicePort(name, number, number, "TCP"))
    return {ref: Service(ref, tuple(used), external_name=sample_host("*")) for ref, used in ports.items()}


def _for_route(base: TrialRequest, route: Route) -> Iterator[TrialRequest]:
    for match in route.matches:
        paths = samples(match.path.value) if match.path.kind is PathKind.REGEX else [match.path.value]
        for path in paths:
            probe = _meeting(base._replace(target=_target(path)), match)
            yield probe
            if (cors := route.policy(Cors)) and not match.conditions:
                yield from _cross_origin(probe, cors)


def _for_rules(ingress: Ingress) -> Iterator[TrialRequest]:
    for rule in ingress.rules:
        host = sample_host(rule.host.lower())
        if not (host.isascii() and host.replace(".", "").replace("-", "").replace("_", "").isalnum()):
            continue
        if rule.host.startswith("*."):
            yield TrialRequest("", f"deeper.{host}", "/")
        for entry in rule.paths:
            literal = _REGEX_SIGNS.isdisjoint(entry.path)
            for path in [entry.path] if literal else samples(entry.path) or [entry.path]:
                yield TrialRequest("", host, _target(path))


def _near_misses(probe: TrialRequest) -> Iterator[TrialRequest]:
    if probe.headers or probe.method != "GET" or "?" in probe.target:
        return
    stem = probe.target.rstrip("/")
    yield from (probe._replace(target=target) for target in ("/", stem or "/", f"{stem}/", f"{stem}/probe"))
    if stem:
        yield from (probe._replace(target=target) for target in (f"{stem}probe", stem.swapcase()))


def _meeting(probe: TrialRequest, match: Match) -> TrialRequest:
    """The probe with whatever else the match asks for. A negated condition is met by sending nothing."""
    headers: dict[str, str] = {}
    query: dict[str, str] = {}
    for condition in match.conditions:
        value = None if condition.negate else _value(condition)
        if value is None or condition.subject is Subject.PATH:
            continue
        if condition.subject is Subject.QUERY:
            query[condition.name] = value
        elif condition.name == METHOD:
            probe = probe._replace(method=value if value.isascii() and value.isalpha() else probe.method)
        elif condition.name not in (SCHEME, "host") and not condition.name.startswith(":"):
            headers[condition.name] = value
    target = f"{probe.target}?{urlencode(query)}" if query else probe.target
    return probe._replace(target=target, headers=tuple(headers.items()))


def _value(condition: Condition) -> str | None:
    values = samples(condition.value) if condition.comparison is Comparison.REGEX else [condition.value]
    return next((value for value in values if value and value.isprintable()), None)


def _cross_origin(probe: TrialRequest, cors: Cors) -> Iterator[TrialRequest]:
    allowed = (sample_host(origin) for origin in cors.origins[:1] if origin != "*")
    for origin in (*allowed, _OTHER_ORIGIN):
        yield probe._replace(headers=(("origin", origin),))
        preflight = (("origin", origin), ("access-control-request-method", "GET"))
        yield probe._replace(method="OPTIONS", headers=preflight)


def _target(path: str) -> str:
    return quote(path if path.startswith("/") else f"/{path}", safe=_PATH_CHARACTERS, errors="replace")
