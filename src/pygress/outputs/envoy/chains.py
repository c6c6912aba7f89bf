"""The filter chains of a TLS listener.

A chain does not list its hosts: a matcher maps names to chains. So a host can come, go or change its
certificate, and no chain changes, which would drain the connections of other hosts.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from msgspec import Struct

from pygress.model.gateway import Listener, Relay, Server
from pygress.model.settings import GatewaySettings
from pygress.model.tls import Authority, Certificate, ServerTls, TlsParameters
from pygress.outputs.envoy import misdirection, tls
from pygress.outputs.envoy.manager import connection_manager, peer_rules
from pygress.outputs.envoy.profile import Profile, Transport
from pygress.outputs.envoy.relays import NETWORK, relay_clusters, relay_filters, relay_name
from pygress.outputs.envoy.sources import config_source
from pygress.outputs.envoy.wire import digest, named, wrapped
from pygress.proto.envoy import Fields, encode, typed
from pygress.proto.wire import framed
from pygress.xds import EXTENSION_CONFIG, SECRET, Key, Resource

_FILTER_CHAINS_FIELD = 3
_ON_DEMAND = "on-demand"
_NO_RESUMPTION = {"disable_stateless_session_resumption": True, "disable_stateful_session_resumption": True}


class Terminating(Struct, frozen=True):
    secret: str
    parameters: TlsParameters = TlsParameters()
    authority: Authority | None = None
    demands_certificate: bool = False
    other_secrets: tuple[str, ...] = ()
    relay: Relay | None = None  # in place of HTTP
    wildcard: str = ""  # the name of its only server, where hosts must tell that from the chain's name


Chain = Terminating | Relay
_DEFAULT_CHAIN = Terminating(tls.DEFAULT_SECRET)
ON_DEMAND_CHAIN = Terminating(_ON_DEMAND)


class RenderedChain(NamedTuple):
    body: bytes  # as a field of a listener
    references: tuple[Key, ...]
    manager: Resource | None = None  # its connection manager, where that is sent apart


def chain_of(server: Server) -> Chain:
    if server.relay and not server.tls:
        return server.relay
    own = server.tls or ServerTls()
    secret = tls.secret_name(own.certificate) if own.certificate else tls.DEFAULT_SECRET
    others = tuple(map(tls.secret_name, own.other_certificates))
    wildcard = server.hostname if server.is_told_apart and server.hostname.startswith("*") else ""
    return Terminating(
        secret, own.parameters, own.client_authority, own.demands_certificate, others, server.relay, wildcard
    )


def secrets_of(server: Server) -> Iterator[tuple[str, Certificate | Authority]]:
    if server.tls:
        yield from tls.named_secrets(server.tls.certificate, *server.tls.other_certificates)
        if authority := server.tls.client_authority:
            yield tls.client_secret_name(authority), authority


def chain_name(chain: Chain) -> str:
    if isinstance(chain, Relay):
        return relay_name(chain)
    if chain == Terminating(chain.secret):
        return chain.secret
    settings: tuple[object, ...] = (chain.parameters, chain.authority and tls.authority_id(chain.authority))
    if chain.demands_certificate or chain.other_secrets or chain.relay:
        settings += (chain.demands_certificate, chain.other_secrets, chain.relay and relay_name(chain.relay))
    return f"{chain.secret}/{digest(settings)}{misdirection.chain_suffix(chain.wildcard)}"


def render_chain(
    name: str, chain: Chain, listener: Listener, gateway: GatewaySettings, profile: Profile
) -> RenderedChain:
    references: list[Key]
    shared = None
    if isinstance(chain, Relay):
        fields: Fields = {"filters": _peer_filters(gateway) + relay_filters(chain)}
        references = relay_clusters(chain)
    else:
        authority = tls.authority_id(chain.authority) if chain.authority else ""
        references = []
        if chain.relay:
            network, references = (
                _peer_filters(gateway) + relay_filters(chain.relay),
                relay_clusters(chain.relay),
            )
        else:
            manager, shared = _manager_filter(listener, gateway, profile, authority, chain == _DEFAULT_CHAIN)
            network = [manager]
        fields = {
            "filters": network,
            "transport_socket": tls.transport_socket(tls_context(chain, gateway, profile)),
            "transport_socket_connect_timeout": {"seconds": 60},
        }
        references += ((SECRET, each) for each in (chain.secret, *chain.other_secrets) if each != _ON_DEMAND)
        references += [(SECRET, tls.client_secret_name(chain.authority))] if chain.authority else []
        references += [shared.key] if shared else []
    body = encode("envoy.config.listener.v3.listener_components.FilterChain", {"name": name, **fields})
    return RenderedChain(framed(_FILTER_CHAINS_FIELD, body), tuple(references), shared)


@lru_cache(maxsize=32)
def _manager_filter(
    listener: Listener, gateway: GatewaySettings, profile: Profile, authority: str, inline: bool
) -> tuple[Fields, Resource | None]:
    """Envoy walks every chain when one is added, which takes a tenth of the time if they only name this.

    Envoy can crash when a manager that connections are using is replaced, so the name is a hash of the
    content, and new settings make new chains. The listener does not wait for what such a manager asks for
    in turn, so it must need nothing that the HTTP listener lacks: no new plugin chain or single table.

    One chain has it `inline`. Envoy then rejects the listener along with a bad manager and keeps the old
    one, where it would otherwise start a listener that closes every connection.
    """
    manager = connection_manager(listener, gateway, profile, authority)
    if inline or profile.transport is not Transport.DELTA_ADS or not profile.scoped or gateway.runs_plugins:
        return manager, None
    config = manager["typed_config"]
    name = f"pygress.https/{digest(config)}"
    body = encode("envoy.config.core.v3.extension.TypedExtensionConfig", named(name, config))
    discovery = {"config_source": config_source(profile, EXTENSION_CONFIG), "type_urls": [config["type_url"]]}
    return {"name": name, "config_discovery": discovery}, Resource(EXTENSION_CONFIG, name, body)


def _peer_filters(gateway: GatewaySettings) -> list[Fields]:
    """With the PROXY protocol, a peer that is not trusted could name any client address."""
    if not (trusted := peer_rules(gateway.forwarding)):
        return []
    guard = typed(NETWORK + "rbac.v3.rbac.RBAC", {"stat_prefix": "peers", "rules": trusted})
    return [named("pygress.peers", guard)]


def tls_context(chain: Terminating, gateway: GatewaySettings, profile: Profile) -> Fields:
    common: Fields = {
        "alpn_protocols": []
        if chain.relay
        else ["h2", "http/1.1"]
        if gateway.clients.http2
        else ["http/1.1"],
        "tls_params": tls.parameters(chain.parameters, gateway.tls),
    }
    if chain.secret == _ON_DEMAND:
        return _on_demand_context(common, profile)
    common["tls_certificate_sds_secret_configs"] = [
        tls.sds(each, profile) for each in (chain.secret, *chain.other_secrets)
    ]
    fields: Fields = {
        "common_tls_context": common,
        "prefer_client_ciphers": chain.parameters.client_chooses_cipher,
    }
    if chain.authority:
        lenient = {} if chain.demands_certificate else {"trust_chain_verification": "ACCEPT_UNTRUSTED"}
        common |= tls.validation(chain.authority, tls.client_secret_name(chain.authority), profile, lenient)
        # A resumed session does not remember whether its certificate was valid.
        fields |= _NO_RESUMPTION | {"require_client_certificate": wrapped(chain.demands_certificate)}
    return typed(tls.TLS + "tls.DownstreamTlsContext", fields)


def _on_demand_context(common: Fields, profile: Profile) -> Fields:
    selector = tls.on_demand_selector("sni.v3.SNI", {"default_value": tls.DEFAULT_SECRET}, profile)
    fields = {"common_tls_context": common | selector, **_NO_RESUMPTION}
    return typed(tls.TLS + "tls.DownstreamTlsContext", fields)
