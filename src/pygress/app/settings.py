"""What the command line decided."""

from pathlib import Path
from typing import NamedTuple

from msgspec import Struct, structs

from pygress.app.cluster_settings import ClusterSettings
from pygress.frontends.resolve.options import Options
from pygress.model.gateway import DEFAULT_LISTENERS, WebListeners
from pygress.model.text import Sensitive
from pygress.objects.pem import PemFiles
from pygress.outputs.envoy.profile import RESUMABLE_CERTIFICATES, Profile
from pygress.outputs.istio.target import ISTIO_LISTENERS, Target


class StartupError(Exception):
    """Something that the operator must put right. The message is one line, shown without a traceback."""


class AcmeSettings(Struct, frozen=True):
    """Automatic certificates, which an email address switches on."""

    acme_email: str = ""
    acme_directory: str = "https://acme-v02.api.letsencrypt.org/directory"
    acme_ca: Path | None = None
    acme_orders_per_hour: int = 20
    state_dir: Path | None = None


class Settings(Struct, frozen=True):
    """Where objects come from, and how they are translated."""

    paths: tuple[str, ...] = ()
    tls_secrets: tuple[PemFiles, ...] = ()
    redis: Sensitive | None = None  # a URL, for the companion
    kubernetes: bool = False
    kubeconfig: Path | None = None
    cluster: ClusterSettings = ClusterSettings()
    options: Options = Options()
    listeners: WebListeners = DEFAULT_LISTENERS
    acme: AcmeSettings = AcmeSettings()
    bind: str = "127.0.0.1"
    admin_bind: str | None = None
    admin_port: int = 15014
    log_level: str = "info"
    access_log: str = "/dev/stdout"  # empty for none
    on_demand_certificates: bool = False
    resumable_certificates: int = RESUMABLE_CERTIFICATES

    def for_istio(self) -> "Settings":
        """istiod serves the Gateway API itself."""
        return self.without_gateway_api()

    def without_gateway_api(self) -> "Settings":
        return structs.replace(self, options=structs.replace(self.options, gateway_controller=""))

    def reserving(self, *ports: int) -> "Settings":
        """No Gateway's listener can have these, nor the admin port."""
        reserved = frozenset((self.admin_port, *ports))
        return structs.replace(self, options=structs.replace(self.options, reserved_ports=reserved))

    @property
    def admin_address(self) -> tuple[str, int]:
        return self.admin_bind or self.bind, self.admin_port

    @property
    def profile(self) -> Profile:
        """For an Envoy that says nothing about itself."""
        return Profile(
            bind=self.bind,
            access_log=self.access_log,
            resumable_certificates=0 if self.on_demand_certificates else self.resumable_certificates,
        )


class EnvoySettings(Struct, frozen=True):
    """The Envoy that `run` starts."""

    envoy: Path | None = None
    concurrency: int | None = None
    envoy_log_level: str = "warning"
    layout: str = "scoped"
    drain_delay: float = 0
    drain_timeout: float = 25


class IstioSettings(NamedTuple):
    """The Istio gateway that is configured, and its ports."""

    target: Target = Target()
    listeners: WebListeners = ISTIO_LISTENERS


class XdsSettings(Struct, frozen=True):
    """How `serve` is reached."""

    xds_port: int = 15010
    xds_dir: Path | None = None
    xds_cert: Path | None = None
    xds_key: Path | None = None
    xds_ca: Path | None = None
    mcp_port: int | None = None
    grpc_clients: bool = False
    certificate_seed: Path | None = None
    mcp_cert: Path | None = None
    mcp_key: Path | None = None
