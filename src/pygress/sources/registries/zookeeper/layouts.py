"""What Dubbo and Spring Cloud write into ZooKeeper, and the host names that Higress gives it."""

from collections.abc import Iterable
from urllib.parse import parse_qsl, unquote_plus, urlsplit

import msgspec
from msgspec import Struct

from pygress.sources.registries.feed import Hosts
from pygress.sources.registries.services import ListedInstance, protocol_in, weight_in

DUBBO_ROOT = "/dubbo"
SPRING_ROOT = "/services"
_DUBBO_BOOKKEEPING = ("config", "mapping", "metadata")
_DUBBO_PROTOCOLS = {"dubbo": "dubbo", "tri": "grpc", "grpc": "grpc", "rest": "http"}
_DUBBO_DEFAULT_WEIGHT = 100
_UNREADABLE = ListedInstance("", 0)  # the feed reports it, and leaves it out


class _Payload(Struct):
    metadata: dict[str, object] | None = None


class _CuratorInstance(Struct, rename="camel"):
    address: str
    port: int | None = None
    ssl_port: int | None = None
    enabled: bool = True
    payload: object = None


def instances_path(root: str, name: str) -> str | None:
    if root == DUBBO_ROOT:
        return None if name in _DUBBO_BOOKKEEPING else f"{root}/{name}/providers"
    path = f"{root.rstrip('/')}/{name}"
    return None if path in ("/zookeeper", DUBBO_ROOT, SPRING_ROOT) else path


def is_dubbo(path: str) -> bool:
    return path.startswith(f"{DUBBO_ROOT}/") and path.endswith("/providers")


def dubbo_hosts(path: str, names: Iterable[str]) -> Hosts:
    """Each child's name is a provider's URL, escaped."""
    interface = path.split("/")[-2]
    hosts: dict[str, list[ListedInstance]] = {}
    for name in names:
        try:
            url = urlsplit(unquote_plus(name))
            address, port = url.hostname or "", url.port or 0
        except ValueError:
            continue
        if url.scheme in _DUBBO_PROTOCOLS:
            query = dict(parse_qsl(url.query))
            host = f"providers:{interface}:{query.get('version', '0.0.0')}:{query.get('group', '')}.zookeeper"
            enabled = query.get("enabled") != "false" and query.get("disabled") != "true"
            weight = weight_in(query, _DUBBO_DEFAULT_WEIGHT)
            member = ListedInstance(address, port, enabled, weight, _DUBBO_PROTOCOLS[url.scheme])
            hosts.setdefault(host.lower(), []).append(member)
    return hosts


def spring_hosts(path: str, contents: Iterable[bytes]) -> Hosts:
    """Each child holds an instance as JSON. The root is part of the host name, and the usual one optional."""
    root, _, name = path.rpartition("/")
    members = [_spring_member(content) for content in contents if content]
    hosts = {f"{name}.{root[1:].replace('/', '-')}.zookeeper": members} if root else {}
    if root in ("", SPRING_ROOT):
        hosts[f"{name}.zookeeper"] = members
    return hosts


def _spring_member(content: bytes) -> ListedInstance:
    try:
        instance = msgspec.json.decode(content, type=_CuratorInstance, strict=False)
        payload = instance.payload if isinstance(instance.payload, dict) else {}
        metadata = msgspec.convert(payload, _Payload).metadata or {}
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return _UNREADABLE
    healthy = instance.enabled and str(metadata.get("instance_status", "UP")).upper() == "UP"
    port, protocol = instance.port or 0, protocol_in(metadata)
    if instance.ssl_port and instance.port in (None, instance.ssl_port):
        port, protocol = instance.ssl_port, "https"
    return ListedInstance(instance.address, port, healthy, weight_in(metadata), protocol)
