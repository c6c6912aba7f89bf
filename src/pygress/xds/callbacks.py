"""Hooks into the life of a client."""

from collections.abc import Awaitable, Sequence

from pygress.xds.credentials import Credentials
from pygress.xds.protocol.client import Client
from pygress.xds.protocol.values import Rejection, Request, Response

Done = Awaitable[None] | None


class Callbacks:
    """Override what you need, with `def` or `async def`. The hooks run on the event loop, and may publish.

    A stream is sent nothing until `on_connect`, `on_request` and `on_subscribe` have returned. An exception
    in one of them ends the stream; raise `Refused` to choose its status. The other hooks delay no response,
    and their exceptions are logged.
    """

    def on_connect(self, client: Client) -> Done:
        """A client has sent its first request. Its further per-type streams do not count."""

    def on_disconnect(self, client: Client) -> Done:
        """An admitted client's last stream has ended, or it has stopped polling."""

    def on_request(self, client: Client, request: Request) -> Done:
        """A request has arrived, and has had no effect yet. ACKs and NACKs are requests too."""

    def on_response(self, client: Client, response: Response) -> Done:
        """A response is about to be written. Do not change it."""

    def on_subscribe(self, client: Client, type_url: str, names: Sequence[str]) -> Done:
        """Runs before the answer is built, so it can supply what was asked for. `*` is the wildcard."""

    def on_unsubscribe(self, client: Client, type_url: str, names: Sequence[str]) -> Done:
        """A client has dropped these names, or has closed the stream that held them."""

    def on_ack(self, client: Client, type_url: str, latency_seconds: float) -> Done:
        """A client has accepted a response, this long after it was sent."""

    def on_nack(self, client: Client, rejection: Rejection) -> Done:
        """A client has rejected a response."""

    def may_inspect(self, credentials: Credentials, client: Client) -> Awaitable[bool] | bool:
        """Whether a caller of CSDS may see this client, and what it was sent apart from secrets."""
        return True
