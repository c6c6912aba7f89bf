"""Objects in, model out, at a cost that follows the change. It has no I/O, clock or log."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from msgspec import structs

from pygress.diagnostics import Diagnostic, Effect, Ref
from pygress.engine.faults import fault
from pygress.engine.inputs import InputLookup, Inputs
from pygress.engine.memo import Index, Reader, Stage, Table, Untracked, singleton
from pygress.frontends.annotations.behaviour import Behaviour, read_behaviour
from pygress.frontends.annotations.configmap.defaults import Defaults, read_defaults
from pygress.frontends.annotations.configmap.gateway import read_gateway
from pygress.frontends.higress.config import with_higress_config, with_route_timeout
from pygress.frontends.higress.plugins.plugin import ParsedPlugin, parse_plugin
from pygress.frontends.ingress.host import Claim, build_host, names_of
from pygress.frontends.ingress.ingress import ParsedIngress, dialect_of, failed_ingress, parse_ingress
from pygress.frontends.ingress.site import Site, build_site, shut_site
from pygress.frontends.resolve import services
from pygress.frontends.resolve.dialects import DIALECTS, NGINX
from pygress.frontends.resolve.options import Options
from pygress.model.backends import Address, Backend, Endpoint, RegistryAddress, ServiceAddress
from pygress.model.gateway import Gateway
from pygress.model.plugins import Plugin, Rule, Scope
from pygress.model.routes import ANY_HOST, Host
from pygress.model.tls import Certificate
from pygress.objects import Object
from pygress.objects.higress import WasmPlugin, discovered_ref
from pygress.objects.ingress import Ingress


class _Settings(NamedTuple):
    defaults: Defaults
    plain: dict[str, Behaviour]  # without annotations, for each dialect
    diagnostics: tuple[Diagnostic, ...]


class _GatewayResult(NamedTuple):
    gateway: Gateway
    diagnostics: tuple[Diagnostic, ...]


class Engine:
    def __init__(self, options: Options) -> None:
        self.options = options
        self._inputs = inputs = Inputs(options)
        self.objects = inputs.objects
        self.findings: Table[Hashable, tuple[Diagnostic, ...]] = Table()

        parsed_plugins = Stage(
            inputs.plugins,
            lambda _, source, reader: parse_plugin(source, InputLookup(inputs, reader)),
            _plugin_failed,
        )
        self.plugins = Stage(parsed_plugins, lambda _, parsed, __: parsed.plugin)
        self._any_plugin = Index(self.plugins, lambda _, __: [(None, True)])

        self._settings = Stage(
            singleton(), lambda _, __, reader: self._read_settings(reader), self._settings_failed
        )
        self._gateway = Stage(
            singleton(), lambda _, __, reader: self._read_gateway(reader), self._gateway_failed
        )
        self.gateways = Stage(self._gateway, self._complete_gateway)
        self.ingresses = Stage(inputs.ingresses, self._parse, self._parse_failed)

        self._claims = Index(self.ingresses, lambda _, ingress: ((host, ingress) for host in ingress.hosts()))
        site_names: Table[str, bool] = Table()
        site_names.put(ANY_HOST, True)
        self._claims.watch(
            lambda name, _, claims: site_names.put(name, bool(claims) or name == ANY_HOST or None)
        )
        self._sites = Stage(
            site_names, lambda name, _, reader: self._build_site(name, reader), self._site_failed
        )
        self.hosts = Stage(Index(self._sites, names_of), self._build_host, self._host_failed)
        self.hosts.watch(self._forget_fault)

        users: Table[str | None, Host | Gateway] = Table()
        self.hosts.watch(lambda name, _, host: users.put(name, host))
        self.gateways.watch(lambda _, __, gateway: users.put(None, gateway))
        self.backends = Index(users, lambda _, user: ((backend, True) for backend in user.backends()))
        self.certificates = Index(users, _certificate_of)
        self.endpoints = Stage(Index(self.backends, _discovered_address), self.find_endpoints)

        for stage in (parsed_plugins, self._settings, self._gateway, self.ingresses, self._sites):
            self._collect_findings(stage)
        self._stages: list[Stage[Any, Any]] = [
            *(inputs.available_ports, inputs.registry_entries, parsed_plugins, self.plugins),
            *(self._settings, self._gateway, self.gateways),
            *(self.ingresses, self._sites, self.hosts, self.endpoints),
        ]

    @property
    def gateway(self) -> Gateway:
        return self.gateways.values.get(None) or Gateway()

    def apply(self, changes: Mapping[Ref, Object | None]) -> None:
        for ref, obj in changes.items():
            self._inputs.put(ref, obj)

    def steps(self) -> Iterator[None]:
        """Bring every stage up to date, yielding after each unit of work. Call `apply` only between runs."""
        for stage in tuple(self._stages):
            yield from stage.refresh()

    def settle(self) -> None:
        for _ in self.steps():
            pass

    def attach(self, *stages: Stage[Any, Any]) -> None:
        self._stages += stages

    def detach(self, *stages: Stage[Any, Any]) -> None:
        self._stages = [stage for stage in self._stages if stage not in stages]
        for stage in stages:
            stage.close()

    def diagnostics(self) -> list[Diagnostic]:
        return in_order(found for group in self.findings.values.values() for found in group)

    def review(self, ingress: Ingress) -> list[Diagnostic]:
        """What this Ingress would get if it were applied now."""
        reader = Untracked()
        if (parsed := self._parse(ingress.ref, ingress, reader)) is None:
            return []
        found = list(parsed.diagnostics)
        for host in parsed.hosts():
            claims = {**self._claims.values.get(host, {}), ingress.ref: parsed}
            found += self._site_of(host, claims.values(), reader).diagnostics
        return in_order(diagnostic for diagnostic in found if diagnostic.ref == ingress.ref)

    def _collect_findings(self, stage: Stage[Any, Any]) -> None:
        stage.watch(
            lambda key, _, new: self.findings.put((stage, key), new.diagnostics or None if new else None)
        )

    def _current(self, reader: Reader) -> _Settings:
        return reader.get(self._settings, None) or self._read_settings(reader)

    def _read_settings(self, reader: Reader) -> _Settings:
        lookup = InputLookup(self._inputs, reader)
        defaults = with_route_timeout(read_defaults(lookup), lookup)
        plain = {name: read_behaviour({}, dialect, defaults, lookup) for name, dialect in DIALECTS.items()}
        return _Settings(defaults, plain, defaults.diagnostics + plain[NGINX.name].diagnostics)

    def _settings_failed(self, _: None, __: bool, error: Exception) -> _Settings:
        """They may hold a guard of every route."""
        found = (fault(self.options.config_map, "reading the settings", error, Effect.ROUTE_DENIED),)
        defaults, plain, _unused = Engine(Options())._read_settings(Untracked())
        return _Settings(structs.replace(defaults, diagnostics=found), plain, found)

    def _read_gateway(self, reader: Reader) -> _GatewayResult:
        found: list[Diagnostic] = []
        lookup = InputLookup(self._inputs, reader)
        return _GatewayResult(with_higress_config(read_gateway(lookup, found), lookup, found), tuple(found))

    def _complete_gateway(self, _: None, result: _GatewayResult, reader: Reader) -> Gateway:
        return structs.replace(result.gateway, runs_plugins=bool(reader.get(self._any_plugin, None)))

    def _gateway_failed(self, _: None, __: bool, error: Exception) -> _GatewayResult:
        found = fault(self.options.config_map, "reading the gateway's settings", error, Effect.IGNORED)
        return _GatewayResult(Gateway(self.options.fallback_certificate), (found,))

    def _parse(self, _: Ref, ingress: Ingress, reader: Reader) -> ParsedIngress | None:
        lookup = InputLookup(self._inputs, reader)
        if (dialect := dialect_of(ingress, lookup)) is None:
            return None
        defaults, plain, _diagnostics = self._current(reader)
        return parse_ingress(ingress, dialect, defaults, plain[dialect.name], lookup)

    def _parse_failed(self, ref: Ref, ingress: Ingress, error: Exception) -> ParsedIngress:
        plain = self._current(Untracked()).plain[NGINX.name]
        return failed_ingress(ingress, NGINX, plain, fault(ref, "reading it", error, Effect.ROUTE_DENIED))

    def _build_site(self, name: str, reader: Reader) -> Site:
        return self._site_of(name, (reader.get(self._claims, name) or {}).values(), reader)

    def _site_of(self, name: str, claims: Iterable[ParsedIngress], reader: Reader) -> Site:
        defaults, plain, _ = self._current(reader)
        return build_site(name, claims, plain[NGINX.name], defaults, InputLookup(self._inputs, reader))

    def _site_failed(self, name: str, _: bool, error: Exception) -> Site:
        refs: list[Ref | None] = [*sorted(self._claims.values.get(name, ()))] or [None]
        faults = tuple(fault(ref, f"building {name}", error, Effect.HOST_DENIED) for ref in refs)
        return shut_site(NGINX, faults[0].message, faults)

    def _build_host(self, name: str, claims: Mapping[str, Claim], reader: Reader) -> Host:
        self.findings.put((self.hosts, name), None)
        return build_host(
            name,
            claims,
            lambda other: reader.get(self._sites, other),
            lambda: self._current(reader).defaults.redirect_status,
        )

    def _host_failed(self, name: str, _: object, error: Exception) -> Host:
        site = self._site_failed(name, True, error)
        self.findings.put((self.hosts, name), site.diagnostics)
        return Host(name, site.routes)

    def _forget_fault(self, name: str, _: Host | None, host: Host | None) -> None:
        if host is None:
            self.findings.put((self.hosts, name), None)

    def find_endpoints(self, address: Address, _: object, reader: Reader) -> tuple[Endpoint, ...]:
        if isinstance(address, ServiceAddress):
            sets = (
                reader.get(self._inputs.endpoint_sets, Ref("Service", address.namespace, address.name)) or {}
            )
            return services.service_endpoints(address, sets.values(), InputLookup(self._inputs, reader))
        found = (
            reader.get(self._inputs.discovered, discovered_ref(address.host))
            if isinstance(address, RegistryAddress)
            else None
        )
        return services.registry_endpoints(found) if found else ()


def in_order(diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
    return sorted(
        set(diagnostics), key=lambda found: (found.ref or (), list(map(str, found.field)), str(found))
    )


def _plugin_failed(ref: Ref, _: WasmPlugin, error: Exception) -> ParsedPlugin:
    """What it covers is unknown, so it covers everything."""
    return ParsedPlugin(
        Plugin(ref, (Rule(Scope(), None),)), (fault(ref, "reading it", error, Effect.ROUTE_DENIED),)
    )


def _certificate_of(_: str | None, user: Host | Gateway) -> Iterator[tuple[Ref, Certificate]]:
    certificate = user.default_certificate if isinstance(user, Gateway) else user.tls and user.tls.certificate
    if certificate:
        yield certificate.secret, certificate


def _discovered_address(backend: Backend, _: object) -> Iterator[tuple[Address, bool]]:
    if isinstance(backend.address, ServiceAddress | RegistryAddress):
        yield backend.address, True
