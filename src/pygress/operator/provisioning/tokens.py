"""Which Gateway a ServiceAccount's token stands for. The API server is asked on every new stream."""

import asyncio
import logging
from collections.abc import Callable

from msgspec import Struct

from pygress import xds
from pygress.kube.client import KubeClient
from pygress.kube.documents import decode
from pygress.kube.errors import KubeError
from pygress.kube.resources import TOKEN_REVIEW

log = logging.getLogger(__name__)

AUDIENCE = "xds.pygress.io"
MAX_TOKEN_LENGTH = 8192
# Anyone who reaches the port can ask for a review. A proxy that is turned away tries again.
MAX_REVIEWS = 16
_ACCOUNT = "system:serviceaccount:"


class _TokenUser(Struct):
    username: str = ""


class _TokenVerdict(Struct):
    authenticated: bool = False
    audiences: list[str] = []
    user: _TokenUser | None = None


class _TokenReview(Struct):
    status: _TokenVerdict


class TokenReviewer:
    def __init__(self, client: KubeClient, gateway_named: Callable[[str, str], str | None]) -> None:
        self._client = client
        self._gateway_named = gateway_named
        self._slots = asyncio.Semaphore(MAX_REVIEWS)
        self._is_failing = False

    async def gateway_of(self, token: str) -> str:
        verdict = await self._review(token) if len(token) <= MAX_TOKEN_LENGTH else _TokenVerdict()
        user = verdict.user.username if verdict.user else ""
        if not (verdict.authenticated and AUDIENCE in verdict.audiences and user.startswith(_ACCOUNT)):
            raise xds.Refused(f"this is no ServiceAccount's token for {AUDIENCE}", "UNAUTHENTICATED")
        namespace, _, name = user.removeprefix(_ACCOUNT).partition(":")
        if gateway := self._gateway_named(namespace, name):
            return gateway
        raise xds.Refused(f"the ServiceAccount {namespace}/{name} belongs to no provisioned Gateway")

    async def _review(self, token: str) -> _TokenVerdict:
        if self._slots.locked():
            raise xds.Refused("too many tokens are being checked", "UNAVAILABLE")
        try:
            async with self._slots:
                review = {"spec": {"token": token, "audiences": [AUDIENCE]}}
                verdict = decode(await self._client.send("POST", TOKEN_REVIEW.path(), review), _TokenReview)
        except KubeError as error:
            if not self._is_failing:
                log.warning("cannot check the tokens of proxies: %s", error)
            self._is_failing = True
            raise xds.Refused("the token cannot be checked now", "UNAVAILABLE") from None
        self._is_failing = False
        return verdict.status
