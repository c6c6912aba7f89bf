"""From what a registry lists to the instances that get traffic."""

import ipaddress
import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from pygress.objects.higress import Instance

PROTOCOLS = {
    **{name: name for name in ("http", "https", "http2", "grpc", "grpcs", "tcp", "dubbo")},
    "triple": "grpc",
    "tri": "grpc",
}
_LABEL = r"[a-z0-9_](?:[a-z0-9_-]{0,61}[a-z0-9])?"
_DNS_NAME = re.compile(rf"(?:{_LABEL}\.)*(?![0-9]+\.?$){_LABEL}\.?", re.ASCII | re.IGNORECASE)
_WEIGHT_PRECISION = 1_000_000
_MAX_WEIGHT = 1_000_000
_MAX_WEIGHT_SUM = 1 << 30  # Envoy refuses a sum beyond 32 bits


class ListedInstance(NamedTuple):
    """An instance as its registry describes it. An empty protocol stands for the entry's."""

    address: str
    port: int
    healthy: bool = True
    weight: float = 1
    protocol: str = ""


def protocol_in(metadata: Mapping[str, object] | None) -> str:
    return PROTOCOLS.get(str((metadata or {}).get("protocol")).lower(), "")


def weight_in(metadata: Mapping[str, object] | None, default: float = 1) -> float:
    try:
        return float(str((metadata or {})["weight"]))
    except (KeyError, ValueError):
        return default


def ip_address(text: str) -> str | None:
    """The usual spelling of an address that can be connected to."""
    try:
        address = ipaddress.ip_address(text.removeprefix("[").removesuffix("]"))
    except ValueError:
        return None
    return None if "%" in text or address.is_unspecified else str(address)


def dns_name(text: str) -> str | None:
    return text.lower() if len(text) < 254 and _DNS_NAME.fullmatch(text) else None


def addressable(members: Sequence[ListedInstance]) -> list[ListedInstance]:
    return [
        member._replace(address=address)
        for member in members
        if 0 < member.port < 65536 and (address := ip_address(member.address) or dns_name(member.address))
    ]


def serving(members: Sequence[ListedInstance], default_protocol: str) -> tuple[str, tuple[Instance, ...]]:
    """The service's one protocol, and the healthy instances that speak it.

    A Dubbo provider lists itself once for each of its protocols, so `dubbo` wins over the commonest one.
    """
    healthy = [member for member in members if member.healthy and 0 < member.weight < math.inf]
    counts = Counter(member.protocol or default_protocol for member in healthy or members)
    protocol = max(counts, key=lambda name: (name == "dubbo", counts[name], name), default=default_protocol)
    weights = {
        (member.address, member.port): member.weight
        for member in sorted(healthy)
        if (member.protocol or default_protocol) == protocol
    }
    whole = _whole_numbers(list(weights.values()))
    return protocol, tuple(Instance(*place, weight) for place, weight in zip(weights, whole, strict=True))


def _whole_numbers(weights: list[float]) -> list[int]:
    """The smallest positive integers in the same ratios, as near as the limits allow."""
    scaled = [max(1, round(min(weight, _MAX_WEIGHT_SUM) * _WEIGHT_PRECISION)) for weight in weights]
    excess = max(max(scaled, default=0) / _MAX_WEIGHT, sum(scaled) / _MAX_WEIGHT_SUM)
    divisor = max(1, math.gcd(*scaled), math.ceil(excess))
    return [max(1, weight // divisor) for weight in scaled]
