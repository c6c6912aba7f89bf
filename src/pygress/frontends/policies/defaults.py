"""The controller's ConfigMap, as the defaults of every route's annotations."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from msgspec import structs

from pygress.diagnostics import Diagnostic, Effect
from pygress.engine.faults import fault
from pygress.engine.inputs import Inputs
from pygress.engine.memo import Reader, Stage, Untracked, singleton
from pygress.engine.model import Model
from pygress.engine.stages import StageGroup
from pygress.frontends.annotations.behaviour import Behaviour, read_behaviour
from pygress.frontends.annotations.configmap.defaults import Defaults, read_defaults
from pygress.frontends.higress.config import with_route_timeout
from pygress.frontends.higress.https import read_shared_certificates
from pygress.frontends.resolve.dialects import DIALECTS, NGINX
from pygress.frontends.resolve.lookup import Lookup
from pygress.frontends.resolve.options import Options
from pygress.frontends.resolve.stages import Resolver
from pygress.model.acme import NameKey, NameRequest
from pygress.model.gateway import INGRESS_GATEWAY


class RouteDefaults(NamedTuple):
    defaults: Defaults
    plain: dict[str, Behaviour]  # without annotations, for each dialect
    diagnostics: tuple[Diagnostic, ...]


class DefaultsStage(StageGroup):
    def __init__(self, resolver: Resolver, model: Model) -> None:
        super().__init__()
        self._resolver = resolver
        self._stage = self.add(
            Stage(singleton(), lambda _, __, reader: _read(resolver.lookup(reader)), self._failed)
        )
        self.report(self._stage)
        model.certificate_names.include(self._stage, _automatic_names)

    def current(self, reader: Reader) -> RouteDefaults:
        return reader.get(self._stage, None) or _read(self._resolver.lookup(reader))

    def concern_all(self, *stages: Stage[Any, Any]) -> None:
        """Every key of these reads the defaults, so they need not record it."""
        for stage in stages:
            stage.depend_on(self._stage)

    def _failed(self, _: None, __: bool, error: Exception, ___: Reader) -> RouteDefaults:
        """They may hold a guard of every route."""
        config_map = self._resolver.options.config_map
        faults = (fault(config_map, "reading the settings", error, Effect.ROUTE_DENIED),)
        built_in = _read(Resolver(Inputs(), Model(), Options(), self._resolver.listeners).lookup(Untracked()))
        return RouteDefaults(structs.replace(built_in.defaults, diagnostics=faults), built_in.plain, faults)


def _automatic_names(_: None, read: RouteDefaults) -> Iterator[tuple[NameKey, NameRequest]]:
    shared = read.defaults.shared_certificates
    for entry in shared.entries:
        if entry.is_automatic and shared.origin:
            request = NameRequest(shared.origin, INGRESS_GATEWAY, shared.renew_before_days)
            yield from ((NameKey(entry.secret, name), request) for name in entry.domains)


def _read(lookup: Lookup) -> RouteDefaults:
    defaults = with_route_timeout(read_defaults(lookup), lookup)
    about_sharing: list[Diagnostic] = []
    defaults = structs.replace(defaults, shared_certificates=read_shared_certificates(lookup, about_sharing))
    plain = {name: read_behaviour({}, dialect, defaults, lookup) for name, dialect in DIALECTS.items()}
    return RouteDefaults(
        defaults, plain, (*defaults.diagnostics, *plain[NGINX.name].diagnostics, *about_sharing)
    )
