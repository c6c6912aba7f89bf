"""The certificates and authorities that objects refer to. These raise `NotUsable`."""

from collections.abc import Sequence

from pygress.diagnostics import Code, Effect, Field
from pygress.frontends.gateway_api.context import ApiContext, NotUsable, Objection, kind_of
from pygress.frontends.resolve.certificates import read_authority, read_certificate
from pygress.model.tls import Authority, Certificate
from pygress.objects.core import ConfigMap, Secret
from pygress.objects.gateway_api.references import LocalReference

NO_AUTHORITY = "NoValidCACertificate"
_BAD_AUTHORITY = "InvalidCACertificateRef"


def certificate_at(reference: LocalReference, reason: str, context: ApiContext) -> Certificate:
    secret = context.fetch(Secret, reference, reason)
    try:
        return read_certificate(secret)
    except ValueError as error:
        raise NotUsable(reason, Code.BAD_CERTIFICATE, f"{secret.ref} {error}") from None


def trusted(
    references: Sequence[LocalReference], at: Field, kind_reason: str, context: ApiContext
) -> tuple[Authority | None, Objection | None]:
    """The usable ones as one authority, and what is wrong with the first of the others."""
    usable, errors = [], []
    for index, reference in enumerate(references):
        try:
            usable.append(_authority_at(reference, kind_reason, context))
        except NotUsable as error:
            errors.append((error, (*at, "caCertificateRefs", index)))
    effect = Effect.IGNORED if usable else Effect.NOT_SERVED
    objections = [context.object_to(error, field, effect) for error, field in errors]
    return _joined(usable) if usable else None, next(iter(objections), None)


def _authority_at(reference: LocalReference, kind_reason: str, context: ApiContext) -> Authority:
    if reference.is_core("Secret"):
        holder = context.fetch(Secret, reference, _BAD_AUTHORITY)
    elif reference.is_core("ConfigMap"):
        plain = context.fetch(ConfigMap, reference, _BAD_AUTHORITY)
        holder = Secret(
            plain.ref, plain.binary_data | {key: text.encode() for key, text in plain.data.items()}
        )
    else:
        raise NotUsable(kind_reason, Code.BAD_VALUE, f"{kind_of(reference)} is not a ConfigMap or a Secret")
    try:
        return read_authority(holder, None)
    except ValueError as error:
        raise NotUsable(_BAD_AUTHORITY, Code.BAD_CERTIFICATE, f"{holder.ref} {error}") from None


def _joined(authorities: list[Authority]) -> Authority:
    return Authority(
        authorities[0].secret,
        b"".join(each.certificates for each in authorities),
        b"".join(each.revocations for each in authorities),
        also_from=tuple(each.secret for each in authorities[1:]),
    )
