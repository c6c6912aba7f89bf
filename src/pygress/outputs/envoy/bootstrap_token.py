"""How an Envoy shows a token to the xDS server. A secret in the bootstrap itself would never be renewed."""

from pygress.outputs.envoy.bootstrap_parts import Json, typed_json

_SECRET = "pygress-xds-token"


def token_secret(token_path: str) -> Json:
    """A subscription file. Envoy reads the token again whenever something moves into its folder."""
    secret = typed_json(
        "extensions.transport_sockets.tls.v3.Secret",
        name=_SECRET,
        generic_secret={"secret": {"filename": token_path}},
    )
    return {"resources": [secret]}


def token_filters(secret_path: str) -> list[Json]:
    source = {"path_config_source": {"path": secret_path}, "resource_api_version": "V3"}
    credential = typed_json(
        "extensions.http.injected_credentials.generic.v3.Generic",
        credential={"name": _SECRET, "sds_config": source},
        header_value_prefix="Bearer ",
    )
    injector = typed_json(
        "extensions.filters.http.credential_injector.v3.CredentialInjector",
        credential={"name": "envoy.http.injected_credentials.generic", "typed_config": credential},
    )
    codec = typed_json("extensions.filters.http.upstream_codec.v3.UpstreamCodec")
    return [
        {"name": "envoy.filters.http.credential_injector", "typed_config": injector},
        {"name": "envoy.filters.http.upstream_codec", "typed_config": codec},
    ]
