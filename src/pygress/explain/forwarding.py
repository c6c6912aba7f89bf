"""The client that a gateway believes in, behind a proxy that it trusts."""

import ipaddress
import re
from collections.abc import Iterable

IpAddress = ipaddress.IPv4Address | ipaddress.IPv6Address

_ENTRIES_READ = 16
_WITH_PORT = re.compile(r"([\d.]+):\d+|\[(.*)\](?::\d+)?")


def address_of(text: str) -> IpAddress:
    """Raises ValueError."""
    address = ipaddress.ip_address(text)
    return (address.version == 6 and address.ipv4_mapped) or address


def entry_address(entry: str) -> IpAddress:
    """Of an entry in a list of addresses, which may have a port. Raises ValueError."""
    parts = _WITH_PORT.fullmatch(entry)
    return address_of((parts[1] or parts[2]) if parts else entry)


def is_within(address: IpAddress, ranges: Iterable[str]) -> bool:
    return any(address in ipaddress.ip_network(text) for text in ranges)


def client_behind(peer: IpAddress, chain: str, trusted: tuple[str, ...]) -> IpAddress:
    """The last entry that is no trusted proxy. If that is no address, the peer stays the client."""
    client = peer
    for entry in map(str.strip, reversed(chain.split(",")[-_ENTRIES_READ:])):
        if not is_within(client, trusted):
            break
        try:
            client = entry_address(entry)
        except ValueError:
            return peer
    return client
