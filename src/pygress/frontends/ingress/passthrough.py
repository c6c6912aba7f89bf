"""Hosts whose TLS connections are relayed undecrypted."""

from pygress.diagnostics import Code, Effect
from pygress.frontends.ingress.challenges import is_challenge
from pygress.frontends.ingress.context import HostContext
from pygress.frontends.ingress.destinations import NoBackend, destinations_of
from pygress.frontends.ingress.entries import Entry
from pygress.frontends.ingress.ingress import ParsedIngress
from pygress.frontends.policies.guarding import address_guard
from pygress.model.backends import Backend, Protocol
from pygress.model.gateway import Relay


def passthrough_of(
    ingresses: list[ParsedIngress], entries: list[Entry], context: HostContext
) -> Relay | None:
    asked = next(filter(None, (ingress.behaviour.host_tls.passthrough for ingress in ingresses)), None)
    if asked is None:
        return None

    # Guests' paths and challenges are served over plain HTTP alone, so the relay bypasses nothing of theirs.
    owner = ingresses[0].tenant
    entries = [entry for entry in entries if entry.ingress.tenant == owner and not is_challenge(entry)]
    root = next((entry for entry in entries if entry.path == "/"), None)
    problem = _obstacle(root, entries, context.host) if root else "needs a rule for the path /"
    if problem or root is None:
        effect = Effect.HOST_DENIED if root else Effect.NOT_ENFORCED
        context.diagnostics.append(asked.finding(Code.BAD_VALUE, f"{asked.name} {problem}", effect))
        return None
    behaviour = root.ingress.behaviour
    try:
        first = destinations_of(root, behaviour.upstream, behaviour.balancing.balancer, context)[0].backend
    except NoBackend:
        return None
    if first is None:
        return None
    backend = Backend(first.address, Protocol.RAW, connect_timeout=first.connect_timeout)
    return Relay.to(backend, address_guard(behaviour.access, context.defaults))


def _obstacle(root: Entry, entries: list[Entry], host: str) -> str:
    if host.startswith("*"):
        return "needs a host without a wildcard"
    for entry in entries:
        guards = entry.ingress.behaviour.guards()  # a relay can only check the root's address list
        if entry.ingress.shut or any(guard != root.ingress.behaviour.access for guard in guards):
            return f"would bypass the guards of {entry.ingress.ref}"
    return ""
