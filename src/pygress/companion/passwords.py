"""`GET /verify`: does the client's Basic password match this htpasswd hash?"""

import asyncio
import base64
import hashlib
import ipaddress
import logging
import secrets
from collections import OrderedDict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import lru_cache
from http import HTTPStatus

from pygress.companion.hashes import MAX_PASSWORD_BYTES, Scheme, UnusableHash, scheme_of
from pygress.http_server import ServerRequest, ServerResponse

REMEMBERED_PASSWORDS = 10_000
MAX_WAITING_PER_CLIENT = 32
MAX_WAITING_PER_HASH = 1024
_THREADS = 4

log = logging.getLogger(__name__)


class Busy(Exception):
    """Too many different passwords wait to be checked against one hash."""


@dataclass(slots=True)
class _Client:
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    waiting: int = 0


@dataclass(slots=True)
class _Queue:
    """Checks against one hash take turns, so that guessing at one account leaves threads for others.

    A client has one check at a time in line for that turn, so its guesses delay others by one check.
    """

    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    checks: dict[bytes, asyncio.Task[bool]] = field(default_factory=dict)
    clients: dict[str, _Client] = field(default_factory=dict)


class PasswordVerifier:
    def __init__(self, capacity: int = REMEMBERED_PASSWORDS) -> None:
        self._capacity = capacity
        self._key = secrets.token_bytes(32)
        self._verified: OrderedDict[bytes, None] = OrderedDict()
        self._queues: dict[bytes, _Queue] = {}
        self._threads = ThreadPoolExecutor(_THREADS, thread_name_prefix="password")

    async def handle(self, request: ServerRequest) -> ServerResponse:
        password = _basic_password(request.headers.get(b"authorization", b""))
        stored = request.headers.get(b"x-password-hash", b"")
        client = _client(request.headers.get(b"x-client-address", b""))
        try:
            accepted = password is not None and await self.verify(password, stored, client)
        except Busy:
            return ServerResponse(HTTPStatus.SERVICE_UNAVAILABLE)
        return ServerResponse(HTTPStatus.NO_CONTENT if accepted else HTTPStatus.UNAUTHORIZED)

    async def verify(self, password: bytes, stored: bytes, client: str = "") -> bool:
        if len(password) > MAX_PASSWORD_BYTES or b"\0" in password:
            return False
        digest = hashlib.blake2b(password + b"\0" + stored, key=self._key, digest_size=32).digest()
        if digest in self._verified:
            self._verified.move_to_end(digest)
            return True
        try:
            scheme = scheme_of(stored)
            if not scheme.slow:
                return scheme.matches(password, stored)
            return await asyncio.shield(self._shared_check(scheme, password, stored, digest, client))
        except UnusableHash as problem:
            _warn_once(str(problem))
        except ValueError:
            _warn_once("it is damaged")
        return False

    def _shared_check(
        self, scheme: Scheme, password: bytes, stored: bytes, digest: bytes, client: str
    ) -> asyncio.Task[bool]:
        queue = self._queues.setdefault(stored, _Queue())
        if digest not in queue.checks:
            own = queue.clients.get(client, _Client())
            if own.waiting >= MAX_WAITING_PER_CLIENT or len(queue.checks) >= MAX_WAITING_PER_HASH:
                raise Busy
            own.waiting += 1
            queue.clients[client] = own
            queue.checks[digest] = asyncio.create_task(self._check(scheme, password, stored, digest, client))
        return queue.checks[digest]

    async def _check(
        self, scheme: Scheme, password: bytes, stored: bytes, digest: bytes, client: str
    ) -> bool:
        queue = self._queues[stored]
        own = queue.clients[client]
        try:
            async with own.turn, queue.turn:
                loop = asyncio.get_running_loop()
                matches = await loop.run_in_executor(self._threads, scheme.matches, password, stored)
        finally:
            del queue.checks[digest]
            own.waiting -= 1
            if not own.waiting:
                del queue.clients[client]
            if not queue.checks:
                del self._queues[stored]
        if matches:
            self._verified[digest] = None
            if len(self._verified) > self._capacity:
                self._verified.popitem(last=False)
        return matches


def _client(address: bytes) -> str:
    """From `ADDRESS:PORT`. One subscriber has a whole /64 of IPv6."""
    try:
        parsed = ipaddress.ip_address(address.decode().rpartition(":")[0].strip("[]"))
    except ValueError:
        return ""
    return str(ipaddress.ip_network((parsed, 64), strict=False) if parsed.version == 6 else parsed)


def _basic_password(authorization: bytes) -> bytes | None:
    scheme, _, credentials = authorization.strip().partition(b" ")
    if scheme.lower() != b"basic":
        return None
    try:
        # Like nginx, accept missing padding.
        unpadded = credentials.strip().rstrip(b"=")
        decoded = base64.b64decode(unpadded + b"=" * (-len(unpadded) % 4), validate=True)
    except ValueError:
        return None
    _, colon, password = decoded.partition(b":")
    return password if colon else None


@lru_cache
def _warn_once(problem: str) -> None:
    log.warning("a password hash admits nobody: %s", problem)
