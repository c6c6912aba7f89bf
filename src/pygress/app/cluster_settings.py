"""What the command line decided about a cluster."""

from pathlib import Path

from msgspec import Struct

from pygress.diagnostics import Ref


class ClusterSettings(Struct, frozen=True):
    kube_context: str = ""
    watch_namespaces: tuple[str, ...] = ()
    watch_namespace_selector: str = ""
    ingress_selector: str = ""
    allow_loopback_backends: bool = False
    gateway_api: bool = False
    gateway_service: Ref | None = None
    proxy_template: Path | None = None
    proxy_authority: Path | None = None  # by which provisioned proxies know the xDS server
    publish_service: Ref | None = None
    publish_addresses: tuple[str, ...] = ()
    election_id: str = "pygress-leader"
    events: bool = True
    validating_webhook_port: int | None = None
    validating_webhook_certificate: Path | None = None
    validating_webhook_key: Path | None = None
