"""Where an Envoy gets the resources that other resources name."""

from pygress.outputs.envoy.profile import XDS_CLUSTER, Profile, Transport
from pygress.proto.envoy import Fields
from pygress.xds import subscription_file

_API_TYPES = {Transport.DELTA: "DELTA_GRPC", Transport.GRPC: "GRPC"}


def config_source(profile: Profile, type_url: str, name: str = "") -> Fields:
    """Valid both as message fields and as JSON. `name` is for files, which hold one resource each."""
    # With the default of 15 s a large cold start would give up waiting, and serve with parts missing.
    source: Fields = {"resource_api_version": "V3", "initial_fetch_timeout": {"seconds": 120}}
    if profile.transport in (Transport.ADS, Transport.DELTA_ADS):
        return source | {"ads": {}}
    if profile.transport is Transport.FILE:
        return source | {
            "path_config_source": {"path": f"{profile.directory}/{subscription_file(type_url, name)}"}
        }
    api: Fields = {"transport_api_version": "V3"}
    if profile.transport is Transport.REST:
        api |= {
            "api_type": "REST",
            "cluster_names": [XDS_CLUSTER],
            "refresh_delay": {"seconds": 1},
            "request_timeout": {"seconds": 30},
        }
    else:
        api |= {
            "api_type": _API_TYPES[profile.transport],
            "grpc_services": [{"envoy_grpc": {"cluster_name": XDS_CLUSTER}}],
        }
    return source | {"api_config_source": api}
