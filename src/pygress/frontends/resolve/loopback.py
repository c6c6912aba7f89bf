"""Targets that would lead to the proxy itself, which a cluster's objects may not name."""

import ipaddress
import re

from pygress.model.backends import Endpoint, FixedAddress, is_ip

# Linux also delivers the unspecified address to itself, and an IPv6 socket reaches IPv4 by a mapped one.
_RANGES = ("127.0.0.0/8", "0.0.0.0/8", "::/127", "::ffff:127.0.0.0/104", "::ffff:0.0.0.0/104")
_NETWORKS = tuple(map(ipaddress.ip_network, _RANGES))
_PLAINLY_REMOTE = re.compile(
    r"(?:10|100|172|192)(?:\.[0-9]{1,3}){3}"
)  # saves parsing the address of each pod
# No DNS name ends in a number. Some resolvers take one for an address: 127.1, 0x7f000001, 2130706433.
_NAME = re.compile(
    r"(?:.*\.)?(?:localhost|[0-9]+|0x[0-9a-f]*)"
    r"|localhost[46]?(?:\.localdomain[46]?)?|ip6-(?:localhost|loopback)"
)


class LoopbackRefused(ValueError):
    def __init__(self) -> None:
        super().__init__("leads to the proxy's own loopback, which needs --allow-loopback-backends")


def is_loopback(host: str) -> bool:
    if _PLAINLY_REMOTE.fullmatch(host):
        return False
    if not is_ip(host):
        return bool(_NAME.fullmatch(host.lower().removesuffix(".")))
    address = ipaddress.ip_address(host)
    return any(address in network for network in _NETWORKS)


def fixed_address(label: str, endpoints: tuple[Endpoint, ...], may_use_loopback: bool) -> FixedAddress:
    """Raises `LoopbackRefused`. What a name resolves to, only the proxy can check."""
    if may_use_loopback:
        return FixedAddress(label, endpoints)
    if any(is_loopback(endpoint.address) for endpoint in endpoints):
        raise LoopbackRefused
    return FixedAddress(label, endpoints, avoids_loopback=not all(is_ip(each.address) for each in endpoints))
