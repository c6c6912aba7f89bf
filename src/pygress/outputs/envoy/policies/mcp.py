from pygress.model.policies import McpSession
from pygress.outputs.envoy import filters
from pygress.outputs.envoy.draft import Draft
from pygress.outputs.envoy.wire import named
from pygress.proto.envoy import typed

_ENDPOINT_HEADER = "x-pygress-endpoint"  # as in mcp.lua


def mcp_session(policy: McpSession, draft: Draft) -> None:
    """When the endpoint is gone another answers 404, which tells the client to start a new session."""
    kind = "envoy.extensions.http.stateful_session.header.v3.header.HeaderBasedSessionState"
    session = {
        "session_state": named("envoy.http.stateful_session.header", typed(kind, {"name": _ENDPOINT_HEADER}))
    }
    per_route = filters.HTTP + "stateful_session.v3.stateful_session.StatefulSessionPerRoute"
    draft.filter_configs[filters.SESSION] = typed(per_route, {"stateful_session": session})
    draft.script(filters.PREPARE)["mcp"] = list(policy.parameters)
    draft.fields.setdefault("request_headers_to_remove", []).append(_ENDPOINT_HEADER)
