"""Which Secret istiod should serve. It looks only in the gateway's namespace, and only in one Secret."""

import base64

from msgspec import Struct

from pygress.diagnostics import Ref
from pygress.model.tls import Authority, Certificate
from pygress.outputs.istio import names
from pygress.outputs.istio.objects import LABELS, Json
from pygress.outputs.istio.target import Target

# istiod takes a Secret of such a name for a bare authority.
_RESERVED_SUFFIX = "-cacert"
COPY_LABEL = "pygress.io/copy-for"


class Credential(Struct, frozen=True):
    """One or both of a certificate to show and an authority to trust."""

    certificate: Certificate | None
    authority: Authority | None

    @property
    def sources(self) -> list[Ref]:
        return list(dict.fromkeys(part.secret for part in (self.certificate, self.authority) if part))

    def needs_copy(self, target: Target) -> bool:
        first, *others = self.sources
        return bool(others) or first.namespace != target.namespace or first.name.endswith(_RESERVED_SUFFIX)

    def is_reachable(self, target: Target) -> bool:
        return target.copies_secrets or not self.needs_copy(target)

    def name(self, target: Target) -> str:
        """A copy never has its original's name, or any Ingress could claim the gateway's own Secrets."""
        first = self.sources[0]
        if not self.needs_copy(target):
            return first.name
        parts = (part and part.secret.qualified_name for part in (self.certificate, self.authority))
        return names.label(first.qualified_name, owner(target), *parts)

    def copy(self, target: Target) -> Json:
        data: dict[str, bytes] = {}
        if self.certificate:
            data |= {"tls.crt": self.certificate.chain, "tls.key": self.certificate.key.reveal()}
        if self.authority:
            data |= {"ca.crt": self.authority.certificates, "ca.crl": self.authority.revocations}
        return {
            "apiVersion": "v1",
            "kind": "Secret",
            "metadata": {
                "name": self.name(target),
                "namespace": target.namespace,
                "labels": LABELS | {COPY_LABEL: owner(target)},
                "annotations": {
                    "pygress.io/copied-from": ",".join(ref.qualified_name for ref in self.sources)
                },
            },
            "data": {key: base64.b64encode(value).decode() for key, value in data.items() if value},
        }


def owner(target: Target) -> str:
    """Tells apart what is made for two gateways of one namespace."""
    return names.digest(target.selector)
