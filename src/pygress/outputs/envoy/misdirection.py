"""421 for a request whose connection chose another server than its host belongs to.

A header holds the connection's server name and the name of its chain. An exact server is known by the
first, so it can share a chain. A wildcard is known by the second, as narrower servers take names from it.
"""

from pygress.model.gateway import INGRESS_TABLE, Listener, ListenerProtocol
from pygress.model.matching import SERVER
from pygress.proto.envoy import Fields


def server_header(listener: Listener) -> dict[str, str]:
    if listener.protocol is not ListenerProtocol.TLS:
        return {}
    return {
        SERVER: "tls" if listener.table == INGRESS_TABLE else "%REQUESTED_SERVER_NAME% %FILTER_CHAIN_NAME%"
    }


def chain_suffix(wildcard: str) -> str:
    return wildcard and f"/for/{wildcard}"


def refusal(server: str) -> Fields:
    """The route that goes first in a host of this server."""
    own: Fields = {"prefix": f"{server} ", "ignore_case": True}
    if server.startswith("*"):
        own = {"suffix": chain_suffix(server)}
    match = {"prefix": "/", "headers": [{"name": SERVER, "string_match": own, "invert_match": True}]}
    return {"name": "-", "match": match, "direct_response": {"status": 421}}
