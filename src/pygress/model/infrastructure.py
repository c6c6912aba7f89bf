"""What a Gateway asks of the proxies that are provisioned for it. Its ports are its model's listeners."""

from msgspec import Struct

from pygress.diagnostics import Ref

STATUS_PORT = 15021  # of a provisioned proxy, so no listener can have it


class ProxyParameters(Struct, frozen=True):
    """None and the empty ones leave the template's values."""

    replicas: int | None = None
    requests: dict[str, str] = {}  # `cpu` and `memory`, as Kubernetes quantities
    limits: dict[str, str] = {}
    service_type: str = ""


class Infrastructure(Struct, frozen=True):
    """It stays while a Gateway is not accepted, so that a bad edit does not cost the Gateway its address."""

    gateway: Ref
    uid: str
    class_name: str
    labels: dict[str, str]
    annotations: dict[str, str]
    addresses: tuple[str, ...]  # the IP addresses that are asked for
    parameters: ProxyParameters
    accepted: bool  # if not, nothing is created or changed for it
