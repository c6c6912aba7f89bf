"""The ConfigMaps of TCP and UDP services: `PORT: namespace/service:port[:PROXY[:PROXY]]`."""

import re
from collections.abc import Iterator

from pygress.diagnostics import Code, Diagnostic, Effect, Ref, quoted
from pygress.frontends.resolve.lookup import Lookup
from pygress.frontends.resolve.services import ServiceName, resolve
from pygress.model.backends import Backend, Protocol
from pygress.model.gateway import Listener, ListenerProtocol, Relay
from pygress.objects.core import ConfigMap
from pygress.objects.fields import is_number

_TARGET = re.compile(
    r"(?P<namespace>[a-z0-9-]{1,63})/(?P<service>[a-z0-9.-]{1,253}):(?P<port>[a-z0-9-]{1,15})"
    r"(?::(?P<expects>PROXY)?(?::(?P<sends>PROXY)?)?)?",
    re.IGNORECASE | re.ASCII,
)


def relay_listeners(lookup: Lookup, diagnostics: list[Diagnostic]) -> tuple[Listener, ...]:
    options = lookup.options
    return (
        *_forwards(options.tcp_services, False, lookup, diagnostics),
        *_forwards(options.udp_services, True, lookup, diagnostics),
    )


def _forwards(
    ref: Ref | None, udp: bool, lookup: Lookup, diagnostics: list[Diagnostic]
) -> Iterator[Listener]:
    if ref is None:
        return
    if (config_map := lookup.find(ConfigMap, ref.namespace, ref.name)) is None:
        message = "a flag names it, but it does not exist"
        diagnostics.append(Diagnostic(Code.MISSING_RESOURCE, ref, (), message, Effect.IGNORED))
        return
    taken = set() if udp else {listener.port for listener in lookup.listeners}
    for key, text in sorted(config_map.data.items()):
        try:
            if (port := _port(key)) in taken:
                raise ValueError(f"the gateway already listens on port {port}")
            target = _target(text, udp)
            wanted = _port(target["port"]) if is_number(target["port"]) else target["port"]
        except ValueError as error:
            diagnostics.append(Diagnostic(Code.BAD_VALUE, ref, ("data", key), str(error), Effect.NOT_SERVED))
            continue
        taken.add(port)
        name = ServiceName(target["namespace"], target["service"], wanted, ref, ("data", key), udp)
        address = resolve(name, lookup, diagnostics, Effect.NO_BACKEND)
        backend = Backend(address, Protocol.RAW, sends_proxy_protocol=bool(target["sends"]))
        protocol = ListenerProtocol.UDP if udp else ListenerProtocol.TCP
        yield Listener(
            f"{protocol}-{port}",
            port,
            port,
            protocol,
            relay=Relay.to(backend),
            expects_proxy_protocol=bool(target["expects"]),
            origin=ref,
        )


def _port(text: str) -> int:
    if not (is_number(text) and 0 < int(text) < 65536):
        raise ValueError(f"{quoted(text)} is not a port number from 1 to 65535")
    return int(text)


def _target(text: str, udp: bool) -> re.Match[str]:
    if not (target := _TARGET.fullmatch(text.strip())):
        raise ValueError(f"{quoted(text)} is not namespace/service:port")
    if udp and (target["expects"] or target["sends"]):
        raise ValueError(f"{quoted(text)} asks for the PROXY protocol, which is for TCP only")
    return target
