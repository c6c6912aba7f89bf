"""`pygress`, with its checks of regexes and certificates switched off, and a few faults planted.

Envoy then rejects what it is sent, as it would over a fault that validation knows nothing of.
"""

import sys

from msgspec import structs

MODULE = __name__
REFUSED_TIMEOUT = 77  # a cluster with this connect timeout, or the PROXY protocol, gets a negative timeout
REFUSED_NETWORK = "192.0.2.0/24"  # an address list with this range is given no address for it
REFUSED_CIPHER = "ECDHE-RSA-AES256-SHA"  # this one is misspelt


def _switch_off():
    from pygress.frontends.resolve import certificates
    from pygress.model import regex
    from pygress.outputs.envoy import clusters, tls
    from pygress.outputs.envoy.policies import addresses

    regex.check = lambda pattern: pattern
    certificates._check_for_envoy = lambda *_: None
    cluster_resource, cidr, parameters = clusters.cluster_resource, addresses.cidr, tls.parameters

    def spoilt_cluster(name, backend, *rest):
        if backend.connect_timeout == REFUSED_TIMEOUT or backend.sends_proxy_protocol:
            backend = structs.replace(backend, connect_timeout=-1)
        return cluster_resource(name, backend, *rest)

    def spoilt_parameters(own, gateway):
        ciphers = tuple("NONSENSE" if name == REFUSED_CIPHER else name for name in own.ciphers)
        return parameters(structs.replace(own, ciphers=ciphers), gateway)

    clusters.cluster_resource, tls.parameters = spoilt_cluster, spoilt_parameters
    addresses.cidr = lambda text: {"address_prefix": "none"} if text == REFUSED_NETWORK else cidr(text)


def without_validation(gateway):
    """Call it before the gateway starts."""
    gateway.argv[:3] = [sys.executable, "-m", MODULE]
    return gateway


if __name__ == "__main__":
    from pygress.cli import main

    _switch_off()
    main()
