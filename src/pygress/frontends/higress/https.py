"""The ConfigMap `higress-https`: certificates that hosts share by domain, and automatic ones."""

import re

from pygress.diagnostics import Code, Diagnostic, Effect, Ref, quoted
from pygress.frontends.higress.documents import embedded_document
from pygress.frontends.resolve.lookup import Lookup
from pygress.frontends.resolve.shared_certificates import SharedCertificate, SharedCertificates
from pygress.model.acme import can_be_validated
from pygress.objects.fields import Fields, Malformed

NAME, _KEY = "higress-https", "cert"
_FIELD = ("data", _KEY)
_SECRET = re.compile(r"(?:([a-z0-9-]{1,63})/)?([a-z0-9][a-z0-9.-]{0,252})")
_KNOWN = {
    "automaticHttps",
    "fallbackForInvalidSecret",
    "renewBeforeDays",
    "credentialConfig",
    "acmeIssuer",
    "version",
}


def read_shared_certificates(lookup: Lookup, diagnostics: list[Diagnostic]) -> SharedCertificates:
    if (document := embedded_document(NAME, _KEY, lookup, diagnostics)) is None:
        return SharedCertificates()
    ref, settings = document

    def report(code: Code, message: str) -> None:
        diagnostics.append(Diagnostic(code, ref, _FIELD, message, Effect.IGNORED))

    for name in sorted(map(str, settings.raw.keys() - _KNOWN)):
        report(Code.UNKNOWN_SETTING, f"{quoted(name)} is not a known key")
    try:
        automatic = settings.flag("automaticHttps", default=True)
        fallback = settings.flag("fallbackForInvalidSecret")
        days, listed = settings.text("renewBeforeDays"), list(settings.children("credentialConfig"))
        if days and not (re.fullmatch(r"[0-9]{1,2}", days) and 0 < int(days) < 90):
            raise Malformed((*settings.path, "renewBeforeDays"), "must be from 1 to 89")
    except Malformed as error:
        report(Code.BAD_VALUE, str(error))
        return SharedCertificates()
    entries = []
    for entry in listed:
        try:
            entries.append(_entry(entry, ref.namespace, automatic))
        except Malformed as error:
            report(Code.BAD_VALUE, f"{error}, which voids that entry")
    return SharedCertificates(ref, tuple(entries), fallback, int(days) if days else None)


def _entry(entry: Fields, home: str, automatic: bool) -> SharedCertificate:
    domains, issuer = tuple(domain.lower() for domain in entry.texts("domains")), entry.text("tlsIssuer")
    if not domains:
        raise Malformed((*entry.path, "domains"), "is required")
    if not (secret := _SECRET.fullmatch(entry.text("tlsSecret"))):
        raise Malformed((*entry.path, "tlsSecret"), "must be [NAMESPACE/]NAME")
    if issuer not in ("", "letsencrypt"):
        raise Malformed((*entry.path, "tlsIssuer"), "must be letsencrypt")
    if issuer and automatic and not all(map(can_be_validated, domains)):
        raise Malformed(
            (*entry.path, "domains"), "must be public names without a wildcard, to have an issuer"
        )
    return SharedCertificate(domains, Ref("Secret", secret[1] or home, secret[2]), bool(issuer) and automatic)
