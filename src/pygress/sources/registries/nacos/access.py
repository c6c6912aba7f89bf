"""The credentials that go with each request to Nacos, over either transport."""

import base64
import hmac
import time

from msgspec import Struct

from pygress.sources.registries import http
from pygress.sources.registries.entry import RegistryLogin
from pygress.sources.registries.errors import RegistryError

_LOGIN_PATHS = ("/nacos/v1/auth/login", "/nacos/v1/auth/users/login", "/nacos/v3/auth/user/login")
_LOGIN_RETRY_SECONDS = 60.0


class _LoginReply(Struct, rename="camel"):
    access_token: str
    token_ttl: float = 18_000


class Access:
    def __init__(self, client: http.RegistryClient, login: RegistryLogin, access_key: RegistryLogin) -> None:
        self._client = client
        self._login = login
        self._access_key = access_key
        self._token = ""
        self._renew_at = 0.0

    async def _log_in(self) -> None:
        """Only when it is due. A failure is no error yet: a server without authentication has no login."""
        if not self._login.user or time.monotonic() < self._renew_at:
            return
        self._renew_at = time.monotonic() + _LOGIN_RETRY_SECONDS
        form = {"username": self._login.user, "password": self._login.password}
        for path in _LOGIN_PATHS:
            try:
                token = http.decode((await self._client.ask(path, form=form)).body, _LoginReply)
            except RegistryError:
                continue
            self._token = token.access_token
            self._renew_at = time.monotonic() + token.token_ttl / 2
            return

    async def parameters(self, resource: str) -> dict[str, str]:
        """For a request about `GROUP@@SERVICE`, or about no service."""
        await self._log_in()
        credentials = {"accessToken": self._token} if self._token else {}
        if self._access_key.user:
            now = str(time.time_ns() // 1_000_000)
            data = f"{now}@@{resource}" if resource else now
            signature = hmac.digest(self._access_key.password.encode(), data.encode(), "sha1")
            credentials |= {
                "ak": self._access_key.user,
                "data": data,
                "signature": base64.b64encode(signature).decode(),
            }
        return credentials
