"""Requests from an nginx access log: the combined format, ingress-nginx's extension of it, or JSON."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple
from urllib.parse import quote

from pygress.diagnostics import Ref
from pygress.migrate.compare.probes import TrialRequest, sample_host
from pygress.objects.ingress import Ingress, ServiceBackend

MAX_LINE_BYTES = 64 << 10

_REQUEST = re.compile(r"([A-Z]{1,20}) (?:(https?)://([^/\s]+))?(/\S*)(?: HTTP/[0-9.]+)?")
_QUOTED_REQUEST = re.compile(r'"([A-Z]{1,20} \S+ HTTP/[0-9.]+)" [0-9]{3} ')
_UPSTREAM = re.compile(r'" [0-9]+ [0-9.]+ \[([^\]\s]*)\]')
_ESCAPED_BYTE = re.compile(r"\\x([0-9A-Fa-f]{2})")
_HOST = re.compile(r"([A-Za-z0-9_][A-Za-z0-9._-]{0,252})(?::[0-9]+)?")
_WIRE_CHARACTERS = "".join(map(chr, range(0x21, 0x7F)))
_DEFAULT_UPSTREAM = "upstream-default-backend"


class LoggedRequest(NamedTuple):
    method: str
    target: str
    host: str = ""
    scheme: str = ""
    upstream: str = ""


def parse_line(line: str) -> LoggedRequest | None:
    if (start := line.find('{"')) >= 0 and not _QUOTED_REQUEST.search(line, 0, start):
        try:
            return _from_json(json.loads(line[start:]))
        except (ValueError, RecursionError):
            pass
    request = _QUOTED_REQUEST.search(line)
    if not request:
        return None
    upstream = _UPSTREAM.search(line, request.end())
    return _entry(_ESCAPED_BYTE.sub(r"%\1", request[1]), upstream=upstream[1] if upstream else "")


def _from_json(record: dict[str, object]) -> LoggedRequest | None:
    def first(*names: str) -> str:
        values = (record.get(name) for name in names)
        return next((value for value in values if isinstance(value, str) and value not in ("", "-")), "")

    target, query = first("request_uri", "path", "uri"), first("args", "query_string", "request_query")
    target += f"?{query}" if query and "?" not in target else ""
    request = first("request") or f"{first('request_method', 'method')} {target.replace(' ', '%20')}"
    return _entry(request, first("host", "http_host", "vhost"), first("scheme"), first("proxy_upstream_name"))


def _entry(request: str, host: str = "", scheme: str = "", upstream: str = "") -> LoggedRequest | None:
    parts = _REQUEST.fullmatch(request)
    if not parts:
        return None
    name = _HOST.fullmatch(parts[3] or host)
    target = quote(parts[4], safe=_WIRE_CHARACTERS, errors="replace")
    return LoggedRequest(parts[1], target, name[1].lower() if name else "", parts[2] or scheme, upstream)


class Replay:
    """Turns entries into probes. `skipped` counts the lines that gave none, by reason."""

    def __init__(
        self,
        ingresses: Iterable[Ingress],
        owner: Callable[[TrialRequest], Ref | None],
        schemes: Sequence[str],
        assumed_hosts: Sequence[str],
    ) -> None:
        self.skipped: Counter[str] = Counter()
        self._owner, self._schemes, self._assumed_hosts = owner, schemes, assumed_hosts
        self._tls_hosts: set[str] = set()
        self._upstreams: dict[str, dict[str, set[Ref]]] = {_DEFAULT_UPSTREAM: {sample_host("*"): set()}}
        for ingress in ingresses:
            self._tls_hosts.update(rule.host.lower() for rule in ingress.rules if ingress.tls)
            for upstream, host in _upstreams(ingress):
                self._upstreams.setdefault(upstream, {}).setdefault(sample_host(host), set()).add(ingress.ref)

    def probes(self, lines: Iterable[str]) -> Iterator[TrialRequest]:
        for line in lines:
            if entry := parse_line(line):
                yield from self._probes(entry)
            elif line.strip():
                self.skipped["log lines that are not requests"] += 1

    def _probes(self, entry: LoggedRequest) -> Iterator[TrialRequest]:
        if entry.scheme in ("http", "https") and entry.scheme not in self._schemes:
            self.skipped[f"log lines over {entry.scheme}, for which no URLs were given"] += 1
            return
        hosts = [entry.host] if entry.host else self._hosts_behind(entry) or self._assumed_hosts
        if not hosts:
            self.skipped["log lines without a host or a known upstream (see --host)"] += 1
        for host in hosts:
            scheme = entry.scheme if entry.scheme in self._schemes else self._likely_scheme(host)
            yield TrialRequest(scheme, host, entry.target, entry.method)

    def _hosts_behind(self, entry: LoggedRequest) -> list[str]:
        """Where several hosts share the Service, those that route this path to it are the likely ones."""
        if entry.upstream == _DEFAULT_UPSTREAM and self._assumed_hosts:
            return []
        candidates = self._upstreams.get(entry.upstream, {})
        if len(candidates) < 2:
            return list(candidates)
        probes = (
            TrialRequest(self._likely_scheme(host), host, entry.target, entry.method) for host in candidates
        )
        return [probe.host for probe in probes if self._owner(probe) in candidates[probe.host]] or [
            *candidates
        ]

    def _likely_scheme(self, name: str) -> str:
        wanted = "http" if self._tls_hosts.isdisjoint((name, f"*.{name.partition('.')[2]}")) else "https"
        return wanted if wanted in self._schemes else self._schemes[0]


def _upstreams(ingress: Ingress) -> Iterator[tuple[str, str]]:
    """ingress-nginx logs no host, but it names each upstream `namespace-service-port`."""
    backends = [(entry.backend, rule.host) for rule in ingress.rules for entry in rule.paths]
    for backend, host in [*backends, *((ingress.default_backend, rule.host) for rule in ingress.rules)]:
        if isinstance(backend, ServiceBackend):
            yield f"{ingress.ref.namespace}-{backend.name}-{backend.port}", host.lower()
