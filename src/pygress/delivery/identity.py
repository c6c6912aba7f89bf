"""Which gateway a proxy belongs to. Only what the connection proves counts, never what its node says."""

import re

from pygress import xds
from pygress.model.gateway import INGRESS_GATEWAY

_SCHEME = "pygress:"
_GATEWAY_URI = re.compile(r"pygress://gateway/([a-z0-9.-]+/[a-z0-9.-]+)")


def gateway_of(credentials: xds.Credentials) -> str:
    """A certificate names its gateway by a URI. Without one, it is that of Ingresses."""
    uris = credentials.certificate.uris if credentials.certificate else ()
    claims = [uri for uri in uris if uri.lower().startswith(_SCHEME)]
    if not claims:
        return INGRESS_GATEWAY
    if len(claims) > 1 or not (claim := _GATEWAY_URI.fullmatch(claims[0])):
        raise xds.Refused("a certificate names one gateway, as pygress://gateway/NAMESPACE/NAME")
    return claim[1]
