"""Which Istio gateway to configure."""

from msgspec import Struct


class Target(Struct, frozen=True):
    """The defaults fit the ingress gateway that `istioctl install` sets up."""

    namespace: str = "istio-system"  # of the gateway's pods; every object goes here
    selector: tuple[tuple[str, str], ...] = (("istio", "ingressgateway"),)
    http_port: int = 80  # as the gateway's Service names them
    https_port: int = 443
    cluster_domain: str = "cluster.local"
    companion_socket: str = ""  # where `pygress companion` listens in the gateway's pods, if it does
    copies_secrets: bool = False  # into `namespace`, the only place where istiod looks
