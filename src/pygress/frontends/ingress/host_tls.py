"""The host-wide settings of TLS, each taken from the oldest Ingress that has it."""

from collections.abc import Callable, Iterator
from typing import TypeVar

from pygress.diagnostics import Code, Diagnostic, Effect, Ref, quoted
from pygress.frontends.annotations.behaviour import Behaviour
from pygress.frontends.ingress.context import HostContext
from pygress.frontends.ingress.ingress import ParsedIngress
from pygress.frontends.resolve.certificates import covers, read_certificate
from pygress.model.routes import ANY_HOST
from pygress.model.tls import Certificate
from pygress.objects.core import Secret

T = TypeVar("T")


def oldest_setting(
    ingresses: list[ParsedIngress], read: Callable[[Behaviour], T | None], what: str, context: HostContext
) -> T | None:
    if len(ingresses) == 1:
        return read(ingresses[0].behaviour) or None
    having = [(ingress, value) for ingress in ingresses if (value := read(ingress.behaviour))]
    for ingress, value in having[1:]:
        if value != having[0][1]:
            message = f"{having[0][0].ref} has already set the {what} of {context.host}"
            context.diagnostics.append(
                Diagnostic(
                    Code.HOST_CONFLICT, ingress.ref, ("metadata", "annotations"), message, Effect.SUPERSEDED
                )
            )
    return having[0][1] if having else None


def host_certificate(
    ingresses: list[ParsedIngress], context: HostContext, guests_count: bool
) -> Certificate | None:
    if context.host == ANY_HOST and context.dialect.checks_certificate_name:
        return None
    with_tls = (ingress for ingress in ingresses if ingress.source.tls)
    offers = [(ingress, *offer) for ingress in with_tls if (offer := next(_offers(ingress, context), None))]
    if not offers:
        return None
    guests = [] if guests_count else [offer for offer in offers if offer[0].tenant != ingresses[0].tenant]
    offers = [offer for offer in offers if guests_count or offer[0].tenant == ingresses[0].tenant]
    for ingress, index, certificate in guests:
        if not offers or certificate.chain != offers[0][2].chain:
            message = f"the namespace {ingresses[0].tenant} owns {context.host}, and decides its certificate"
            context.diagnostics.append(
                Diagnostic(Code.FOREIGN_HOST, ingress.ref, ("spec", "tls", index), message, Effect.SUPERSEDED)
            )
    for ingress, index, certificate in offers[1:]:
        if certificate.chain != offers[0][2].chain:
            message = f"{offers[0][0].ref} has already given {context.host} a certificate"
            context.diagnostics.append(
                Diagnostic(
                    Code.HOST_CONFLICT, ingress.ref, ("spec", "tls", index), message, Effect.SUPERSEDED
                )
            )
    return offers[0][2] if offers else None


def _offers(ingress: ParsedIngress, context: HostContext) -> Iterator[tuple[int, Certificate]]:
    """Entries that list the host come first; any other counts only if its certificate covers the host."""
    host = context.host
    entries = [
        (host not in [name.lower() for name in entry.hosts or (ANY_HOST,)], index, entry.secret_name)
        for index, entry in enumerate(ingress.source.tls)
        if entry.secret_name
    ]
    for unlisted, index, name in sorted(entries):
        diagnostics = [] if unlisted else context.diagnostics
        certificate = _read(ingress, index, name, context, diagnostics)
        if certificate is None:
            continue
        if covers(certificate.names, host) or not (unlisted or context.dialect.checks_certificate_name):
            yield index, certificate
        else:
            message = f"the certificate in {certificate.secret} is not for {host}"
            diagnostics.append(
                Diagnostic(
                    Code.BAD_CERTIFICATE,
                    ingress.ref,
                    ("spec", "tls", index),
                    message,
                    Effect.DEFAULT_CERTIFICATE,
                )
            )


def _read(
    ingress: ParsedIngress, index: int, name: str, context: HostContext, diagnostics: list[Diagnostic]
) -> Certificate | None:
    field, effect = ("spec", "tls", index, "secretName"), Effect.DEFAULT_CERTIFICATE
    ref = Ref("Secret", ingress.ref.namespace, name)
    if (secret := context.lookup.find(Secret, ref.namespace, name)) is None:
        message = f"Secret {quoted(ref.qualified_name, 320)} does not exist"
        diagnostics.append(Diagnostic(Code.MISSING_SECRET, ingress.ref, field, message, effect, about=ref))
        return None
    try:
        return read_certificate(secret)
    except ValueError as error:
        diagnostics.append(Diagnostic(Code.BAD_CERTIFICATE, ingress.ref, field, f"{ref} {error}", effect))
        return None
