"""Which guard refused a request, for the access log.

A route that only refuses says so in its metadata, a Lua script notes it, and Envoy's own filters are known
by the details that they give their answers.
"""

from pygress.outputs.envoy import route_labels
from pygress.outputs.envoy.draft import METADATA

GUARDS_BY_DETAIL = {
    "rbac_access_denied": "address-list",
    "oauth.missing_credentials": "login",
    "local_rate_limited": "rate-limit",
    "request_payload_too_large": "body-size",
    "body_size_limit": "body-size",
}

_NOTES = f"metadata.filter_metadata['{METADATA}']"
_NOTED = f"'{METADATA}' in metadata.filter_metadata && '{route_labels.REFUSAL}' in {_NOTES}"

# Without a refusal the last term fails, which Envoy logs as an absent value.
REFUSAL = " : ".join(
    (
        f"{_NOTED} ? {_NOTES}['{route_labels.REFUSAL}']",
        *(
            f"response.code_details.startsWith('{text}') ? '{guard}'"
            for text, guard in GUARDS_BY_DETAIL.items()
        ),
        f"xds.route_metadata.filter_metadata['{route_labels.NAMESPACE}']['{route_labels.REFUSAL}']",
    )
)
REFUSAL_FORMAT = f"%CEL({REFUSAL})%"
