"""Clusters that carry no traffic, and only make Envoy hold the certificates of the on-demand chain.

Envoy shares a secret among all who name it with the same source. So a first handshake finds its certificate
in the proxy, even while the control plane is down.
"""

import zlib
from collections.abc import Iterable

from pygress.outputs.envoy import tls
from pygress.outputs.envoy.profile import Profile
from pygress.outputs.envoy.wire import duration
from pygress.proto.envoy import encode, typed
from pygress.xds import CLUSTER, SECRET, Resource

COUNT = 512  # a change makes Envoy load all of one keeper's certificates again
_NAME = "pygress.keeper"


def keeper_of(hostname: str) -> int:
    return zlib.crc32(hostname.encode()) % COUNT


def keeper_resource(number: int, hostnames: Iterable[str], profile: Profile) -> Resource:
    name, names = f"{_NAME}/{number}", sorted(hostnames)
    selector = tls.on_demand_selector("static_name.v3.StaticName", {"name": names[0]}, profile, names)
    context = typed(tls.TLS + "tls.UpstreamTlsContext", {"common_tls_context": selector})
    fields = {
        "name": name,
        "alt_stat_name": _NAME,
        "connect_timeout": duration(1),
        "transport_socket": tls.transport_socket(context),
    }
    body = encode("envoy.config.cluster.v3.cluster.Cluster", fields)
    return Resource(CLUSTER, name, body, tuple((SECRET, each) for each in names))
