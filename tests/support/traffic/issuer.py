"""A stand-in for an OpenID provider, for the answers that a real one does not give."""

import base64
import json

from aiohttp import web
from cryptography.hazmat.primitives.asymmetric import ed25519

from tests.support.traffic.echo import Echo


def encoded(value):
    data = value if isinstance(value, bytes) else json.dumps(value).encode()
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()


class Issuer(Echo):
    """Its token endpoint answers with `grant`, whatever it is asked."""

    def __init__(self, **details):
        super().__init__(handler=self._publish, **details)
        self.keys = {"first": ed25519.Ed25519PrivateKey.generate()}
        self.grant = {}

    @property
    def url(self):
        return f"http{'s' if self._tls else ''}://{self.address}"

    def token(self, key="first", **claims):
        claims = {"iss": self.url, "aud": "shop", "sub": "ada", "groups": ["staff"]} | claims
        signed = f"{encoded({'alg': 'EdDSA', 'kid': key})}.{encoded(claims)}"
        return f"{signed}.{encoded(self.keys[key].sign(signed.encode()))}"

    def bearer(self, key="first", **claims):
        return {"authorization": f"Bearer {self.token(key, **claims)}"}

    async def _publish(self, request):
        self.seen.append(request.headers)
        keys = [
            {"kty": "OKP", "crv": "Ed25519", "kid": name, "x": encoded(key.public_key().public_bytes_raw())}
            for name, key in self.keys.items()
        ]
        paths = {
            "issuer": "",
            "jwks_uri": "/keys",
            "token_endpoint": "/token",
            "authorization_endpoint": "/in",
        }
        discovery = {name: self.url + path for name, path in paths.items()}
        return web.json_response({"/keys": {"keys": keys}, "/token": self.grant}.get(request.path, discovery))
