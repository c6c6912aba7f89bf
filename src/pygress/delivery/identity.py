"""Which gateway a proxy belongs to. Only what the connection proves counts, never what its node says."""

import re
from collections.abc import Awaitable, Callable

from pygress import xds
from pygress.model.gateway import INGRESS_GATEWAY

_SCHEME = "pygress:"
_GATEWAY_URI = re.compile(r"pygress://gateway/([a-z0-9.-]+/[a-z0-9.-]+)")


class Identities:
    """Once `by_token` is set, a caller without a certificate is nobody until its token names a Gateway."""

    def __init__(self) -> None:
        self.by_token: Callable[[str], Awaitable[str]] | None = None

    async def gateway_of(self, credentials: xds.Credentials) -> str:
        if credentials.certificate or not self.by_token:
            return _certified_gateway(credentials)
        scheme, _, token = credentials.metadata.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not token:
            raise xds.Refused("this port takes the token of a Gateway's ServiceAccount", "UNAUTHENTICATED")
        return await self.by_token(token)

    def may_inspect(self, credentials: xds.Credentials, gateway: str) -> bool:
        """A token is for fetching configuration, and shows no client."""
        return (
            bool(credentials.certificate or not self.by_token) and _certified_gateway(credentials) == gateway
        )


def _certified_gateway(credentials: xds.Credentials) -> str:
    """A certificate names its gateway by a URI. Without one, it is that of Ingresses."""
    uris = credentials.certificate.uris if credentials.certificate else ()
    claims = [uri for uri in uris if uri.lower().startswith(_SCHEME)]
    if not claims:
        return INGRESS_GATEWAY
    if len(claims) > 1 or not (claim := _GATEWAY_URI.fullmatch(claims[0])):
        raise xds.Refused("a certificate names one gateway, as pygress://gateway/NAMESPACE/NAME")
    return claim[1]
