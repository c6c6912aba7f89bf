"""What differs between Envoys that serve the same model."""

from enum import StrEnum

from msgspec import Struct

# Static clusters that the bootstrap defines.
XDS_CLUSTER = "pygress-xds"
COMPANION_CLUSTER = "pygress-companion"
RESUMABLE_CERTIFICATES = 50


class Transport(StrEnum):
    DELTA_ADS = "delta-ads"
    ADS = "ads"
    DELTA = "delta"
    GRPC = "grpc"
    REST = "rest"
    FILE = "file"


class Profile(Struct, frozen=True):
    """The defaults suit an Envoy whose bootstrap says nothing about pygress."""

    transport: Transport = Transport.ADS
    scoped: bool = False  # hosts are spread over many route tables
    directory: str = ""  # of the subscription files, as Envoy sees it
    bind: str = "127.0.0.1"
    access_log: str = "/dev/stdout"  # empty for none
    resumable_certificates: int = RESUMABLE_CERTIFICATES  # with a filter chain; the others are on demand
    derives_errors: bool = False  # we serve its statistics, and add each backend's count of 5xx
