from msgspec import Struct

from pygress.frontends.annotations import kinds
from pygress.frontends.annotations.declaration import Option
from pygress.frontends.annotations.family import Family
from pygress.frontends.annotations.values import Values
from pygress.model.backends import Balancer
from pygress.model.policies import Affinity, Hashing, McpSession

_BALANCERS = {
    "round_robin": Balancer.ROUND_ROBIN,
    "least_conn": Balancer.LEAST_REQUEST,
    "least_request": Balancer.LEAST_REQUEST,
    "ewma": Balancer.LEAST_REQUEST,
    "random": Balancer.RANDOM,
    "mcp-sse": Balancer.ROUND_ROBIN,
}
_ATTRIBUTE = kinds.matching("cookie attribute", r"[!#-+\--:<-~]+")

ALGORITHM = Option(
    "load-balance",
    kinds.one_of(*_BALANCERS),
    "How to pick an endpoint. `mcp-sse` keeps Model Context Protocol sessions on theirs.",
    note="`ewma` picks by fewest active requests",
    differs_if=lambda text: text.lower() == "ewma",
)
MCP_PARAMETER = Option(
    "mcp-sse-stateful-param-name",
    kinds.matching("parameter name", r"[A-Za-z0-9._~-]{1,100}"),
    "The query parameter of an SSE session's id; by default `sessionId` or `session_id`.",
    higress_only=True,
)
HASH_BY = Option(
    "upstream-hash-by",
    kinds.TEMPLATE,
    "Send requests with the same value of this to one endpoint.",
    note="keys lead to other pods than under ingress-nginx, and a request without the key to any",
)
SUBSET = Option(
    "upstream-hash-by-subset",
    kinds.BOOLEAN,
    "Spread each value over a few endpoints.",
    note="the groups of different values overlap, and one may be smaller than asked",
)
SUBSET_SIZE = Option("upstream-hash-by-subset-size", kinds.integer(1, 1000), "How many; 3 by default.")
AFFINITY = Option(
    "affinity",
    kinds.one_of("cookie"),
    "Keep a client on one endpoint, by a cookie.",
    note="cookies that ingress-nginx issued lead to another pod, once, and unless the mode is `persistent`, "
    "scaling also moves some clients between pods that stay",
)
MODE = Option(
    "affinity-mode",
    kinds.one_of("balanced", "persistent"),
    "With `persistent`, nobody moves when endpoints are added.",
    note="a persistent cookie holds the endpoint's address, encoded",
    differs_if=lambda text: text == "persistent",
)
CANARY = Option(
    "affinity-canary-behavior",
    kinds.one_of("sticky", "legacy"),
    "`sticky`, the default, keeps a client on its side of a weighted canary, by a second cookie.",
    note="the side is kept in a second cookie, `NAME-canary`",
    differs_if=lambda text: text == "sticky",
)
NAME = Option("session-cookie-name", kinds.TOKEN, "The cookie's name; `INGRESSCOOKIE` by default.")
PATH = Option(
    "session-cookie-path", _ATTRIBUTE, "Its Path; by default the rule's in the nginx dialect, else `/`."
)
DOMAIN = Option("session-cookie-domain", _ATTRIBUTE, "Its Domain.")
MAX_AGE = Option("session-cookie-max-age", kinds.SECONDS, "Its lifetime.")
EXPIRES = Option("session-cookie-expires", kinds.SECONDS, "The same.", note="it is sent as Max-Age")
SECURE = Option("session-cookie-secure", kinds.BOOLEAN, "Mark it Secure over plain HTTP too.")
SAME_SITE = Option("session-cookie-samesite", kinds.one_of("None", "Lax", "Strict"), "Its SameSite.")
CONDITIONAL = Option(
    "session-cookie-conditional-samesite-none",
    kinds.BOOLEAN,
    "Leave `SameSite=None` out for browsers that mishandle it.",
)
CHANGE_ON_FAILURE = Option(
    "session-cookie-change-on-failure",
    kinds.BOOLEAN,
    "After a failed attempt, stay with the endpoint that answered.",
    note="it also implies `affinity-mode: persistent`",
)
_COOKIE = (NAME, PATH, DOMAIN, MAX_AGE, EXPIRES, SECURE, SAME_SITE, CONDITIONAL, CHANGE_ON_FAILURE)


class Balancing(Struct, frozen=True):
    balancer: Balancer
    hashing: Hashing | None = None
    affinity: Affinity | None = None  # an empty path stands for the rule's
    sticks_to_canary: bool = False
    mcp_session: McpSession | None = None


def build(values: Values) -> Balancing:
    balancer = _BALANCERS[values.get(ALGORITHM, "round_robin")]
    if values.get(ALGORITHM) == "mcp-sse":
        values.report_inactive((AFFINITY, HASH_BY, MODE, *_COOKIE), "another load-balance than mcp-sse")
        name = values.get(MCP_PARAMETER)
        return Balancing(balancer, mcp_session=McpSession((name,) if name else ("sessionId", "session_id")))
    values.report_inactive((MCP_PARAMETER,), "load-balance: mcp-sse")
    implied = not values.dialect.nginx_semantics and (values.has(NAME) or values.has(PATH))
    if values.get(AFFINITY) or implied:
        affinity = _affinity(values)
        return Balancing(
            balancer if affinity.pinned else Balancer.HASH, None, affinity, values.get(CANARY) != "legacy"
        )
    values.report_inactive((MODE, *_COOKIE), "affinity: cookie")
    if key := values.get(HASH_BY):
        return Balancing(Balancer.HASH, Hashing(key, values.get(SUBSET_SIZE, 3) if values.get(SUBSET) else 1))
    return Balancing(balancer)


def _affinity(values: Values) -> Affinity:
    return Affinity(
        values.get(NAME, "INGRESSCOOKIE"),
        values.get(PATH, "" if values.dialect.nginx_semantics else "/"),
        values.get(MAX_AGE) or values.get(EXPIRES) or None,
        values.get(DOMAIN, ""),
        values.get(SAME_SITE, ""),
        values.get(SECURE, False),
        pinned=values.get(MODE) == "persistent" or values.get(CHANGE_ON_FAILURE, False),
        spare_old_browsers=values.get(CONDITIONAL, False) and values.get(SAME_SITE) == "None",
    )


FAMILY = Family(
    "Load balancing",
    (ALGORITHM, MCP_PARAMETER, HASH_BY, SUBSET, SUBSET_SIZE, AFFINITY, MODE, CANARY, *_COOKIE),
    build,
    produces=(Hashing, Affinity, McpSession),
)
