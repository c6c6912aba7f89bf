"""`POST /count`: counts one request against its limits.

Each line of the body has an escaped value and then, after tabs, rules of which the first that fits counts.
The answer's `x-count` is of the line with the least left: its index, what is left, the limit, and the
seconds until its window ends.
"""

import hashlib
import ipaddress
import math
import time
from functools import lru_cache
from http import HTTPStatus
from typing import TYPE_CHECKING
from urllib.parse import unquote_to_bytes

import msgspec

from pygress.companion.counting.windows import LocalWindows, Window
from pygress.http_server import ServerRequest, ServerResponse

if TYPE_CHECKING:
    from pygress.companion.counting.shared import SharedWindows


class CountingRule(msgspec.Struct, frozen=True):
    counter: str
    shared: bool
    requests: int
    seconds: int
    pattern: str = ""
    network: str = ""

    def client(self, value: bytes) -> bytes | None:
        """Whose count the value is, if the rule fits it."""
        if self.pattern:
            import re2

            return value if re2.search(self.pattern.encode(), value) else None
        if not self.network:
            return value
        try:
            address = ipaddress.ip_address(value.partition(b",")[0].strip().decode())
        except ValueError:
            return None
        return address.packed if address in ipaddress.ip_network(self.network) else None


class RequestCounter:
    def __init__(self, store: "SharedWindows | None" = None) -> None:
        self._local = LocalWindows()
        self._store = store

    async def handle(self, request: ServerRequest) -> ServerResponse:
        counts = []
        for index, line in enumerate(request.body.split(b"\n")):
            escaped, *rules = line.split(b"\t")
            for rule in map(_rule, rules):
                if (client := rule.client(unquote_to_bytes(escaped))) is not None:
                    window = await self._count(rule, client)
                    counts.append((max(rule.requests - window.used, -1), -window.ends, index, rule.requests))
                    break
        if not counts:
            return ServerResponse(HTTPStatus.NO_CONTENT)
        left, negated_end, index, limit = min(counts)
        seconds = max(math.ceil(-negated_end - time.monotonic()), 1)
        answer = f"{index} {left} {limit} {seconds}"
        return ServerResponse(HTTPStatus.NO_CONTENT, headers=(("x-count", answer),))

    async def _count(self, rule: CountingRule, client: bytes) -> Window:
        """A shared limit is counted here too, so that losing the store does not start it afresh."""
        digest = hashlib.blake2b(client, digest_size=16).digest()  # the value may be long, or a key
        own = self._local.count(rule.counter, digest, rule.seconds)
        if not (rule.shared and self._store):
            return own
        return await self._store.count(f"pygress:{rule.counter}:{digest.hex()}", rule.seconds) or own


@lru_cache(maxsize=4096)
def _rule(text: bytes) -> CountingRule:
    return msgspec.json.decode(text, type=CountingRule)
