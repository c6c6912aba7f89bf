"""What to believe from a proxy in front of the gateway."""

from pygress.diagnostics import Code, Effect
from pygress.frontends.annotations import kinds
from pygress.frontends.annotations.declaration import Option
from pygress.frontends.annotations.values import Values
from pygress.model.settings import Forwarding

_EVERYONE = ("0.0.0.0/0", "::/0")

FORWARDED = Option(
    "use-forwarded-headers",
    kinds.BOOLEAN,
    "Believe the client address from trusted proxies, and X-Forwarded-Proto, -Host and -Port from any peer.",
    note="the backend's Host and redirects keep the request's Host, and not X-Forwarded-Host",
    differs_if=lambda text: text.lower() in ("true", "t", "1"),
)
REAL_IP = Option("enable-real-ip", kinds.BOOLEAN, "Believe the client address alone.")
ADDRESS_HEADER = Option(
    "forwarded-for-header",
    kinds.matching("header name", r"[\w-]{1,256}"),
    "The header with the client address; X-Forwarded-For by default.",
    on_error=Effect.ROUTE_DENIED,
)
FULL_CHAIN = Option(
    "compute-full-forwarded-for",
    kinds.BOOLEAN,
    "Append the peer to X-Forwarded-For, in place of replacing it.",
)
PROXY_PROTOCOL = Option("use-proxy-protocol", kinds.BOOLEAN, "Expect the PROXY protocol on HTTP and HTTPS.")
TRUSTED = Option(
    "proxy-real-ip-cidr",
    kinds.ADDRESS_RANGES,
    "The proxies to believe; all by default. With the PROXY protocol, other peers are refused.",
    on_error=Effect.ROUTE_DENIED,
)
KEYS = (FORWARDED, REAL_IP, ADDRESS_HEADER, FULL_CHAIN, PROXY_PROTOCOL, TRUSTED)


def build(values: Values) -> Forwarding:
    believes_all = values.get(FORWARDED, False)
    if not believes_all and values.get(FULL_CHAIN):
        values.report_inactive((FULL_CHAIN,), FORWARDED.name)
    proxy_protocol = values.get(PROXY_PROTOCOL, False)
    return Forwarding(
        _protocol_peers(values) if proxy_protocol else _header_peers(values),
        values.get(ADDRESS_HEADER, "x-forwarded-for").lower(),
        believes_all,
        values.get(FULL_CHAIN, False),
        proxy_protocol,
    )


def _protocol_peers(values: Values) -> tuple[str, ...]:
    if trusted := values.get(TRUSTED, ()):
        problem = "differs: a peer outside it is refused, and not served under its own address"
        values.report(TRUSTED, Code.DIFFERS, problem, Effect.DIFFERS)
    return trusted


def _header_peers(values: Values) -> tuple[str, ...]:
    switch = next((option for option in (FORWARDED, REAL_IP) if values.get(option)), None)
    if switch is None:
        values.report_inactive((TRUSTED, ADDRESS_HEADER), f"{FORWARDED.name} or {REAL_IP.name}")
        return ()
    trusted = values.get(TRUSTED, () if values.has(TRUSTED) else _EVERYONE)
    if not set(_EVERYONE).isdisjoint(trusted):
        problem = f"trusts every peer, so clients can choose their address; narrow {TRUSTED.name}"
        values.report(switch, Code.DIFFERS, problem, Effect.SERVED)
    return trusted
