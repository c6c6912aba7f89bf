"""Certificates that a host gets without bringing one: those shared by domain, and automatic ones."""

from collections.abc import Iterator

from msgspec import Struct

from pygress.diagnostics import Code, Diagnostic, Effect, Ref
from pygress.frontends.ingress.context import HostContext
from pygress.frontends.ingress.ingress import ParsedIngress
from pygress.frontends.resolve.certificates import read_certificate
from pygress.frontends.resolve.lookup import Lookup
from pygress.model.acme import OPT_IN, NameKey, NameRequest, can_be_validated
from pygress.model.gateway import INGRESS_GATEWAY
from pygress.model.tls import Certificate
from pygress.objects.clusters import cluster_of
from pygress.objects.core import Secret

_FIELD = ("metadata", "annotations", OPT_IN)


class WantedCertificate(Struct, frozen=True):
    """A `tls` entry that opts in. The host's aliases may be among its names."""

    secret: Ref
    names: tuple[str, ...]
    request: NameRequest

    def entries(self, name: str) -> Iterator[tuple[NameKey, NameRequest]]:
        if name in self.names and can_be_validated(name):
            yield NameKey(self.secret, name), self.request


def wanted_certificates(own: list[ParsedIngress], context: HostContext) -> tuple[WantedCertificate, ...]:
    """`own` are the Ingresses of the host's owner. Nobody else may get a key for its name."""
    host, every_host = context.host, context.lookup.options.acme_all_hosts
    wanted = []
    for ingress in own:
        written = ingress.source.annotations.get(OPT_IN, "")
        if not (written or every_host) or cluster_of(ingress.ref.namespace):
            continue
        if written in ("", "true"):
            request = NameRequest(ingress.ref, INGRESS_GATEWAY, is_implied=not written)
            entries = list(_entries(ingress, host, request))
            if written and not (entries and can_be_validated(host)):
                lack = (
                    "is not a public name without a wildcard"
                    if entries
                    else "has no `tls` entry with a secretName"
                )
                _report(ingress, f"no certificate is ordered for {host}, which {lack}", context)
            wanted += entries
        elif written != "false":
            _report(ingress, f"{OPT_IN} must be true or false", context)
    if secret := implied_secret(own, host, context.lookup):
        wanted.append(
            WantedCertificate(secret, (host,), NameRequest(own[0].ref, INGRESS_GATEWAY, is_implied=True))
        )
    return tuple(wanted[:1])


def implied_secret(own: list[ParsedIngress], host: str, lookup: Lookup) -> Ref | None:
    """With --acme-all-hosts, where the certificate of a host goes whose Ingresses name no Secret."""
    if not (lookup.options.acme_all_hosts and own and can_be_validated(host)):
        return None
    for ingress in own:
        names_secret = any(entry.secret_name and _lists(entry.hosts, host) for entry in ingress.source.tls)
        if (
            names_secret
            or ingress.source.annotations.get(OPT_IN) == "false"
            or ingress.behaviour.host_tls.passthrough
        ):
            return None
    return Ref("Secret", own[0].ref.namespace, host)


def provided_certificate(own: list[ParsedIngress], context: HostContext) -> Certificate | None:
    """For a host whose own Secrets gave none."""
    shared, lookup = context.defaults.shared_certificates, context.lookup
    ref = implied_secret(own, context.host, lookup)
    if not (ref or shared.entries):
        return None
    entries = [(ingress, entry) for ingress in own for entry in ingress.source.tls] if shared.entries else []
    named = [
        (each.ref.namespace, entry.secret_name)
        for each, entry in entries
        if _lists(entry.hosts, context.host)
    ]
    named = [place for place in named if place[1]]
    are_missing = shared.replace_missing_secrets and not any(lookup.find(Secret, *place) for place in named)
    if entries and (not named or are_missing):
        ref = shared.secret_for(context.host) or ref
    if ref is None:
        return None
    try:
        if (secret := lookup.find(Secret, ref.namespace, ref.name)) is None:
            raise ValueError("does not exist yet")
        certificate = read_certificate(secret)
    except ValueError as error:
        message = f"{ref}, which is to serve {context.host}, {error}"
        code, field = Code.BAD_CERTIFICATE, ("spec", "tls")
        context.diagnostics.append(Diagnostic(code, own[0].ref, field, message, Effect.DEFAULT_CERTIFICATE))
        return None
    # The default certificate is no longer what is served.
    context.diagnostics[:] = [
        each for each in context.diagnostics if each.effect is not Effect.DEFAULT_CERTIFICATE
    ]
    return certificate


def _entries(ingress: ParsedIngress, host: str, request: NameRequest) -> Iterator[WantedCertificate]:
    for entry in ingress.source.tls:
        if entry.secret_name and _lists(entry.hosts, host):
            names = tuple(name.lower() for name in entry.hosts)
            yield WantedCertificate(Ref("Secret", ingress.ref.namespace, entry.secret_name), names, request)


def _lists(hosts: tuple[str, ...], host: str) -> bool:
    return host in (name.lower() for name in hosts)


def _report(ingress: ParsedIngress, message: str, context: HostContext) -> None:
    context.diagnostics.append(Diagnostic(Code.ACME_FAILED, ingress.ref, _FIELD, message, Effect.IGNORED))
