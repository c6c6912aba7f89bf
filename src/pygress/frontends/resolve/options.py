"""What the operator decides on the command line."""

from enum import Enum, auto

from msgspec import Struct

from pygress.diagnostics import Ref
from pygress.model.backends import Endpoint
from pygress.model.tls import Certificate
from pygress.objects.clusters import RemoteCluster
from pygress.objects.gateway_api import CONTROLLER_NAME

HIGRESS_CONFIG_MAPS = ("higress-config", "higress-https")
NO_CLASS = ""
FILE_CLASSES = ("pygress", "higress", "nginx", NO_CLASS)
CLUSTER_CLASSES = ("pygress",)
DIALECT_NAMES = ("nginx", "standard", "higress")


class LocalBackend(Struct, frozen=True):
    """Stands in for a Service's endpoints. A namespace or port of None fits any."""

    namespace: str | None
    name: str
    port: int | str | None
    endpoint: Endpoint


class OtherGateways(Enum):
    """What becomes of the Gateways of our class that `--gateway` does not name."""

    ATTACHED = auto()
    PROVISIONED = auto()
    IGNORED = auto()


class Options(Struct, frozen=True):
    # The classes to serve, each with a dialect's name, or None for the one that its name implies.
    classes: dict[str, str | None] = {}
    # Also serve the classes whose IngressClass names this controller.
    controller_class: str = ""
    # Another prefix that stands for nginx.ingress.kubernetes.io.
    annotations_prefix: str = ""
    # Where Higress's resources and `higress-config` count; None is anywhere.
    controller_namespace: str | None = None
    local_backends: tuple[LocalBackend, ...] = ()
    # Served when there is no `default_certificate`: see `certificates.self_signed`.
    fallback_certificate: Certificate | None = None
    default_certificate: Ref | None = None
    default_backend: Ref | None = None
    config_map: Ref | None = None
    tcp_services: Ref | None = None
    udp_services: Ref | None = None
    # Namespaces whose Secrets and ConfigMaps any object may name; "*" is all.
    shared_namespaces: frozenset[str] = frozenset()
    # Ingresses, as namespace/name, that are served without a snippet that cannot be translated.
    snippet_waivers: frozenset[str] = frozenset()
    ssl_passthrough: bool = False
    nginx_metrics: bool = False
    # Whether the proxies' companions have a store for shared limits.
    has_redis: bool = False
    remote_clusters: tuple[RemoteCluster, ...] = ()
    # Only the tenant that owns a host may have paths on it.
    exclusive_hosts: bool = False
    # The Gateway API's controller name. Empty leaves the whole API alone.
    gateway_controller: str = CONTROLLER_NAME
    # Gateways that the proxies for Ingresses serve.
    gateways: frozenset[Ref] = frozenset()
    other_gateways: OtherGateways = OtherGateways.ATTACHED
    # TCP ports that those proxies, or the process beside them, need for themselves.
    reserved_ports: frozenset[int] = frozenset()
    # The Secret in the controller's namespace with the ledger of automatic certificates; empty for none.
    acme_ledger_name: str = ""
    acme_all_hosts: bool = False

    @property
    def acme_ledger(self) -> Ref | None:
        name = self.acme_ledger_name
        return Ref("Secret", self.controller_namespace or "", name) if name else None

    def named_objects(self) -> set[Ref]:
        """The Secrets and ConfigMaps that are read though no object mentions them."""
        named = {self.default_certificate, self.config_map, self.tcp_services, self.udp_services}
        if self.controller_namespace:
            named |= {Ref("ConfigMap", self.controller_namespace, name) for name in HIGRESS_CONFIG_MAPS}
            named.add(self.acme_ledger)
        return {ref for ref in named if ref}
