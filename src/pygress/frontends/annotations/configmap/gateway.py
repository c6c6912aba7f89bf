"""What the controller's ConfigMap and flags mean for listeners and connections."""

from msgspec import structs

from pygress.diagnostics import Code, Diagnostic, Effect
from pygress.frontends.annotations.configmap import compression, connections, log_format, proxies, telemetry
from pygress.frontends.annotations.configmap.reader import read_controller
from pygress.frontends.resolve.certificates import read_certificate
from pygress.frontends.resolve.lookup import Lookup
from pygress.model.settings import GatewaySettings
from pygress.model.tls import Certificate
from pygress.objects.core import Secret


def read_settings(lookup: Lookup, diagnostics: list[Diagnostic]) -> GatewaySettings:
    values = read_controller(lookup).own
    settings = GatewaySettings(
        default_certificate=_default_certificate(lookup, diagnostics),
        tls=connections.tls(values),
        forwarding=proxies.build(values),
        clients=connections.clients(values),
        upstreams=structs.replace(
            connections.backends(values), fails_over=bool(lookup.options.remote_clusters)
        ),
        compression=compression.build(values),
        tracing=telemetry.tracing(values),
        generates_request_id=values.get(telemetry.REQUEST_ID, True),
        access_log=not values.get(telemetry.NO_ACCESS_LOG),
        log_format=log_format.build(values),
        nginx_metrics=lookup.options.nginx_metrics,
    )
    diagnostics += values.diagnostics
    return settings


def _default_certificate(lookup: Lookup, diagnostics: list[Diagnostic]) -> Certificate | None:
    if ref := lookup.options.default_certificate:
        secret = lookup.find(Secret, ref.namespace, ref.name)
        try:
            if secret is None:
                raise ValueError("does not exist")
            return read_certificate(secret)
        except ValueError as error:
            message = f"--default-ssl-certificate names it, but it {error}, so a self-signed one stands in"
            diagnostics.append(Diagnostic(Code.BAD_CERTIFICATE, ref, (), message, Effect.DEFAULT_CERTIFICATE))
    return lookup.options.fallback_certificate
