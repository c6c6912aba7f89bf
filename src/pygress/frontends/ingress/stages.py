"""The stages from Ingresses to the model's hosts and servers."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from pygress.diagnostics import Diagnostic, Effect, Ref
from pygress.engine.faults import fault
from pygress.engine.memo import Reader, Stage, Stepwise, Untracked, finished, singleton
from pygress.engine.model import Model
from pygress.engine.stages import StageGroup, in_order
from pygress.engine.views import Index, Subset
from pygress.frontends.ingress.handshakes import needs_own_handshake, wide_handshake
from pygress.frontends.ingress.host import BuiltHost, Claim, build_host, names_of
from pygress.frontends.ingress.ingress import ParsedIngress, dialect_of, failed_ingress, parse_ingress
from pygress.frontends.ingress.merging import MergedHost, merge_host, shut_host
from pygress.frontends.ingress.recall import afresh, recalling
from pygress.frontends.ingress.shared_services import Spread
from pygress.frontends.policies.defaults import DefaultsStage
from pygress.frontends.resolve.dialects import NGINX
from pygress.frontends.resolve.stages import Resolver
from pygress.model.gateway import INGRESS_GATEWAY, Attachment, Server, ServerKey, ingress_host
from pygress.model.routes import ANY_HOST, Host
from pygress.model.tls import ServerTls
from pygress.objects.clusters import cluster_of
from pygress.objects.ingress import Ingress
from pygress.objects.tenants import Tenant

MANY_INGRESSES = 50  # of one host, from which remembering each path's routes is worth the memory

_Claims = Mapping[Ref | None, ParsedIngress | None]


class IngressFrontEnd(StageGroup):
    def __init__(self, resolver: Resolver, defaults: DefaultsStage, model: Model) -> None:
        super().__init__()
        self._resolver, self._defaults = resolver, defaults
        parsed = self.add(Stage(resolver.inputs.of_kind(Ingress.__name__), self._parse, self._parse_failed))
        self._claims: Index[str, Any, ParsedIngress | None] = Index(
            parsed, lambda _, ingress: [(host, ingress) for host in ingress.hosts()]
        )
        self._claims.include(singleton(), lambda _, __: [(ANY_HOST, None)])  # it exists with no Ingress too
        self._wildcards = Index(parsed, lambda _, ingress: _wildcards_with_tls(ingress))
        self._sites: Stage[str, MergedHost] = self.add(
            Stage(self._claims, self._build_merged_host, self._site_failed)
        )
        wide_names = Subset(self._sites, lambda name: name.startswith("*"))
        self._handshakes = self.add(
            Stage(wide_names, lambda _, merged, __: wide_handshake(merged, resolver.options))
        )
        names = Index(self._sites, self._names_of)
        hosts = self.add(Stage(names, self._build_host, self._host_failed, eager=True))
        defaults.concern_all(parsed, self._sites)
        Spread(self, parsed, self._claims)
        self.report(parsed)
        self.report(self._sites)
        self.report(hosts)
        model.offered_hosts.include(hosts, lambda name, built: [(ingress_host(name), built.host)])
        model.ingress_hosts.mirror(hosts, lambda name, built: (name, built.host))
        model.servers.include(hosts, self._server_of)
        model.certificate_names.include(hosts, lambda _, built: built.certificate_names)
        model.attachments.mirror(parsed, lambda ref, _: (ref, (Attachment(ref, INGRESS_GATEWAY),)))

    def review(self, ingress: Ingress) -> list[Diagnostic]:
        """What this Ingress would get if it were applied now."""
        reader = Untracked()
        if (parsed := self._parse(ingress.ref, ingress, reader)) is None:
            return []
        diagnostics = list(parsed.diagnostics)
        for host in parsed.hosts():
            claims = {**self._claims.values.get(host, {}), ingress.ref: parsed}
            diagnostics += finished(self._build_merged_host(host, claims, reader)).diagnostics
        return in_order(diagnostic for diagnostic in diagnostics if diagnostic.ref == ingress.ref)

    def _parse(self, _: Ref, ingress: Ingress, reader: Reader) -> ParsedIngress | None:
        lookup = self._resolver.lookup(reader)
        if (dialect := dialect_of(ingress, lookup)) is None:
            return None
        defaults, plain, _diagnostics = self._defaults.current(Untracked())
        return parse_ingress(ingress, dialect, defaults, plain[dialect.name], lookup)

    def _parse_failed(self, ref: Ref, ingress: Ingress, error: Exception, reader: Reader) -> ParsedIngress:
        plain = self._defaults.current(reader).plain[NGINX.name]
        return failed_ingress(ingress, NGINX, plain, fault(ref, "reading it", error, Effect.ROUTE_DENIED))

    def _build_merged_host(self, name: str, claims: _Claims, reader: Reader) -> Stepwise[MergedHost]:
        defaults, plain, _ = self._defaults.current(Untracked())
        ingresses = filter(None, claims.values())
        return merge_host(
            name,
            ingresses,
            plain[NGINX.name],
            defaults,
            self._resolver.lookup(reader),
            lambda tenant: bool(reader.get(self._wildcards, (tenant, name.partition(".")[2]))),
            recalling(reader) if len(claims) > MANY_INGRESSES else afresh,
        )

    def _site_failed(self, name: str, claims: _Claims, error: Exception, _: Reader) -> MergedHost:
        refs: list[Ref | None] = [*sorted(filter(None, claims))] or [None]
        faults = tuple(fault(ref, f"building {name}", error, Effect.HOST_DENIED) for ref in refs)
        return shut_host(NGINX, faults[0].message, faults)

    def _names_of(self, name: str, merged: MergedHost) -> Iterable[tuple[str, Claim]]:
        """A remote cluster's aliases stay within its domains, as its rules do."""
        if not (merged.oldest and (home := cluster_of(merged.oldest.namespace))):
            return names_of(name, merged)
        limits = [each for each in self._resolver.options.remote_clusters if each.name == home]
        return [
            (other, claim)
            for other, claim in names_of(name, merged)
            if claim is Claim.OWN or all(each.allows(other) for each in limits)
        ]

    def _build_host(self, name: str, claims: Mapping[str, Claim], reader: Reader) -> BuiltHost:
        built = build_host(
            name,
            claims,
            lambda other: reader.get(self._sites, other),
            lambda: self._defaults.current(reader).defaults.redirect_status,
        )
        if built.server is None and needs_own_handshake(
            name, lambda: reader.get(self._sites, name), lambda wide: reader.get(self._handshakes, wide)
        ):
            return built._replace(server=Server(name, ServerTls()))
        return built

    def _host_failed(self, name: str, _: object, error: Exception, reader: Reader) -> BuiltHost:
        merged = self._site_failed(name, reader.get(self._claims, name) or {}, error, reader)
        return BuiltHost(Host(name, merged.routes), None, merged.diagnostics)

    def _server_of(self, name: str, built: BuiltHost) -> Iterator[tuple[ServerKey, Server]]:
        if server := built.server or (Server(name, ServerTls()) if name == ANY_HOST else None):
            yield ServerKey(INGRESS_GATEWAY, self._resolver.listeners.https.port, name), server


def _wildcards_with_tls(ingress: ParsedIngress) -> Iterator[tuple[tuple[Tenant, str], bool]]:
    """Each by the domain below it, whose hosts are served its certificate."""
    for host in ingress.hosts() if ingress.source.tls and not ingress.behaviour.canary else ():
        if host.startswith("*."):
            yield (ingress.tenant, host[2:]), True
