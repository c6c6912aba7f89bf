"""Listeners that ask for an automatic certificate."""

from collections.abc import Iterator
from typing import NamedTuple

from pygress.diagnostics import Code, Diagnostic, Effect, Ref
from pygress.engine.memo import Reader, Stage
from pygress.engine.model import Model
from pygress.engine.stages import StageGroup
from pygress.frontends.gateway_api.listener_stages import ListenerStages
from pygress.frontends.gateway_api.listeners import Declaration, DeclaredListener
from pygress.frontends.resolve.options import Options
from pygress.model.acme import OPT_IN, NameKey, NameRequest, can_be_validated
from pygress.model.gateway import INGRESS_GATEWAY, ingress_host

_HTTPS_PORT = 443


class _Wishes(NamedTuple):
    names: tuple[tuple[NameKey, NameRequest], ...]
    diagnostics: tuple[Diagnostic, ...]


class AutomaticTlsStages(StageGroup):
    def __init__(self, options: Options, model: Model, listeners: ListenerStages) -> None:
        super().__init__()
        self._options, self._model, self._listeners = options, model, listeners
        wishes = self.add(Stage(listeners.declarations, self._wishes))
        self.report(wishes)
        model.certificate_names.include(wishes, lambda _, each: each.names, rank=1)

    def _wishes(self, owner: Ref, declaration: Declaration, reader: Reader) -> _Wishes | None:
        names, diagnostics = [], []
        for index, listener in enumerate(declaration.listeners):
            tls = listener.spec.tls
            written = tls.options.get(OPT_IN, "") if tls else "false"
            if not tls or written == "false" or not (written or self._options.acme_all_hosts):
                continue
            if not (obstacle := next(self._obstacles(declaration, listener, written, reader), "")):
                secret = tls.certificate_refs[0].target(owner.namespace)
                request = NameRequest(owner, declaration.proxies, is_implied=not written)
                names.append((NameKey(secret, listener.spec.hostname), request))
            elif written:
                message = f"no certificate is ordered for the listener {listener.spec.name}: {obstacle}"
                field = ("spec", "listeners", index, "tls", "options")
                diagnostics.append(Diagnostic(Code.ACME_FAILED, owner, field, message, Effect.IGNORED))
        return _Wishes(tuple(names), tuple(diagnostics)) if names or diagnostics else None

    def _obstacles(
        self, declaration: Declaration, listener: DeclaredListener, written: str, reader: Reader
    ) -> Iterator[str]:
        """The key lets its holder pose as the host anywhere, so the name must be the listener's alone."""
        owner, spec = declaration.ref, listener.spec
        references = spec.tls.certificate_refs if spec.tls else ()
        if written not in ("", "true"):
            yield f"{OPT_IN} must be true or false"
        if not can_be_validated(spec.hostname):
            yield "its hostname must be a public name without a wildcard"
        if spec.port != _HTTPS_PORT and not (listener.port and listener.port.name == "https"):
            yield f"its port must be {_HTTPS_PORT}"
        first = references[0].target(owner.namespace) if references else None
        if not (first and references[0].is_core("Secret") and first.namespace == owner.namespace):
            yield "its first certificateRef must be a Secret of its own namespace"
        slot = reader.get(self._listeners.slots, listener.slot) if listener.slot else None
        if not (slot and {holder.namespace for holder, _ in slot.holders} == {owner.namespace}):
            yield "another namespace holds its hostname"
        is_attached = declaration.proxies == INGRESS_GATEWAY
        host = reader.get(self._model.hosts, ingress_host(spec.hostname)) if is_attached else None
        origins = (route.origin.ref for route in host.routes) if host else ()
        if any(ref and ref.kind == "Ingress" and ref.namespace != owner.namespace for ref in origins):
            yield "an Ingress of another namespace serves its hostname"
