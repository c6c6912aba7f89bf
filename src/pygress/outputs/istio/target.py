"""Which Istio gateway to configure."""

from msgspec import Struct

from pygress.model.gateway import WebListeners

# As the Service of Istio's gateway names them.
ISTIO_LISTENERS = WebListeners.on(80, 443)


class Target(Struct, frozen=True):
    """The defaults fit the ingress gateway that `istioctl install` sets up."""

    namespace: str = "istio-system"  # of the gateway's pods; every object goes here
    selector: tuple[tuple[str, str], ...] = (("istio", "ingressgateway"),)
    cluster_domain: str = "cluster.local"
    companion_socket: str = ""  # where `pygress companion` listens in the gateway's pods, if it does
    copies_secrets: bool = False  # into `namespace`, the only place where istiod looks
    https_target_port: int = 8443  # the pods' own, if it is not the Service's
