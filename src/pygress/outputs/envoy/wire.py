"""Small shapes that recur in Envoy's API."""

import hashlib
import ipaddress

from pygress.outputs.envoy.identity import identity
from pygress.proto.envoy import Fields

ALWAYS = {"default_value": {"numerator": 100}}


def duration(seconds: float) -> Fields:
    whole, nanos = divmod(round(seconds * 1e9), 10**9)
    return {"seconds": whole, "nanos": nanos}


def wrapped(value: object) -> Fields:
    return {"value": value}


def safe_regex(pattern: str) -> Fields:
    return {"regex": pattern}


def cidr(text: str) -> Fields:
    network = ipaddress.ip_network(text)
    return {"address_prefix": str(network.network_address), "prefix_len": wrapped(network.prefixlen)}


def socket_address(address: str, port: int, udp: bool = False) -> Fields:
    return {"socket_address": {"address": address, "port_value": port, "protocol": "UDP" if udp else "TCP"}}


def named(name: str, config: Fields) -> Fields:
    return {"name": name, "typed_config": config}


def header_value(name: str, value: str, append: bool = False) -> Fields:
    """`value` is a format string."""
    action = "APPEND_IF_EXISTS_OR_ADD" if append else "OVERWRITE_IF_EXISTS_OR_ADD"
    return {"header": {"key": name, "value": value}, "append_action": action}


def plain_format(text: str) -> str:
    return text.replace("%", "%%")


def digest(value: object) -> str:
    """A short, stable name for a value."""
    return text_digest(identity(value))


def text_digest(text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=8).hexdigest()
